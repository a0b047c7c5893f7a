//! The language server under a real client, which is set up by the lines that the manual gives.

use std::path::Path;
use std::process::Command;
use std::{env, iter};

use crate::sandbox::{MANIFEST, Ran, Sandbox, skip};

const MANUAL: &str = include_str!("../../docs/editors.md");
const SHAPES: &str = "\
namespace shapes

type Square = { side: i64 }

/// The room inside.
def area(square: Square): i64 = square.side * square.side
";
const MAIN: &str = "\
use shapes

def main(): i64 = {
    let square = Square { side: 3 }
    area(square)
}
";

fn neovim() -> Command {
    let mut command = Command::new(env::var_os("CHIBA_NVIM").unwrap_or("nvim".into()));
    command.args(["--clean", "--headless", "-n"]);
    command
}

fn has_neovim() -> bool {
    let ran = neovim().args(["-c", "execute has('nvim-0.11') ? 'quit' : 'cquit'"]).output();
    ran.is_ok_and(|ran| ran.status.success())
}

#[test]
fn neovim_works_with_the_documented_lines() {
    if !has_neovim() {
        return skip("it needs Neovim 0.11 or later, on PATH or in CHIBA_NVIM");
    }
    let (set_up, _) = MANUAL.split_once("```lua\n").and_then(|(_, rest)| rest.split_once("```")).unwrap();
    let sandbox = Sandbox::new(&[
        ("my app (测试)/chiba.toml", MANIFEST),
        ("my app (测试)/src/shapes.chiba", SHAPES),
        ("my app (测试)/src/main.chiba", MAIN),
        ("init.lua", set_up),
        ("user.lua", include_str!("neovim.lua")),
    ]);
    let binaries = Path::new(env!("CARGO_BIN_EXE_chiba")).parent().unwrap().to_owned();
    let path = env::var_os("PATH").unwrap_or_default();
    let mut command = neovim();
    command.args(["-u", "init.lua", "-l", "user.lua", "my app (测试)/src/main.chiba"]).current_dir(sandbox.path(""));
    command.env("PATH", env::join_paths(iter::once(binaries).chain(env::split_paths(&path))).unwrap());
    for variable in ["CHIBA_CACHE_DIR", "XDG_CACHE_HOME", "XDG_STATE_HOME"] {
        command.env(variable, sandbox.path("../cache"));
    }
    assert_eq!(Ran::expect(command.output().unwrap(), 0).stdout, "the server exited with 0\n");
}
