//! Having the system's linker turn the object into an executable.

use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use super::LinkError;
use super::image::CFunction;
use super::replace::replace;

pub fn link(object: &[u8], others: &[&[u8]], c_functions: &[CFunction<'_>], out: &Path) -> Result<(), LinkError> {
    replace(out, |folder, executable| {
        let mut inputs = Vec::new();
        for (number, bytes) in [object].iter().chain(others).enumerate() {
            let input = folder.join(format!("{number}.o"));
            fs::write(&input, bytes).map_err(|error| LinkError::Io { path: out.to_owned(), error })?;
            inputs.push(input);
        }
        run_linker(&inputs, executable, c_functions)
    })
}

/// Writes a program that was linked elsewhere. `out` is replaced in one step, or not at all.
pub fn write_program(bytes: &[u8], out: &Path) -> Result<(), LinkError> {
    replace(out, |_, executable| {
        let mut options = fs::File::options();
        let written = options
            .write(true)
            .create_new(true)
            .mode(0o777)
            .open(executable)
            .and_then(|mut file| file.write_all(bytes));
        written.map_err(|error| LinkError::Io { path: out.to_owned(), error })
    })
}

fn run_linker(inputs: &[PathBuf], executable: &Path, c_functions: &[CFunction<'_>]) -> Result<(), LinkError> {
    let mut command = c_compiler();
    let program = command.get_program().to_string_lossy().into_owned();
    command.args(inputs).arg("-o").arg(executable).args(["-Wl,--build-id=none,--no-demangle,--as-needed", "-lm"]);
    let finished = match command.env("LC_ALL", "C").stdin(Stdio::null()).output() {
        Ok(finished) if finished.status.success() => return Ok(()),
        Ok(finished) => finished,
        Err(error) => return Err(LinkError::LinkerNotFound { program, error }),
    };
    let output = String::from_utf8_lossy(&[finished.stdout, finished.stderr].concat()).into_owned();
    let undefined = output.lines().filter_map(undefined_name);
    Err(match undefined.filter_map(|name| c_functions.iter().find(|function| function.name == name)).next() {
        Some(function) => LinkError::UndefinedForeign { name: function.name.to_owned(), unit: function.unit },
        None => LinkError::LinkerFailed { program, status: finished.status, output },
    })
}

/// `CC` is a path, or else a program and its arguments, such as `ccache gcc`.
fn c_compiler() -> Command {
    let setting = env::var_os("CC").unwrap_or_default();
    if Path::new(&setting).is_file() {
        return Command::new(setting);
    }
    let setting = setting.to_string_lossy();
    let mut words = setting.split_whitespace();
    let mut command = Command::new(words.next().unwrap_or("cc"));
    command.args(words);
    command
}

/// Reads the complaint of GNU ld, gold, lld or mold.
fn undefined_name(line: &str) -> Option<&str> {
    match line.split_once("undefined reference to ") {
        Some((_, quoted)) => quoted.strip_prefix(['`', '\''])?.strip_suffix('\''),
        None => line.split_once("undefined symbol: ").map(|(_, name)| name),
    }
}

#[cfg(test)]
mod tests {
    use super::undefined_name;

    #[test]
    fn each_linker_names_the_undefined_symbol() {
        for line in [
            "chiba:(.text+0x10): undefined reference to `nope'",
            "program.o:chiba:function f: error: undefined reference to 'nope'",
            "ld.lld: error: undefined symbol: nope",
        ] {
            assert_eq!(undefined_name(line), Some("nope"));
        }
        assert_eq!(undefined_name("collect2: error: ld returned 1 exit status"), None);
    }
}
