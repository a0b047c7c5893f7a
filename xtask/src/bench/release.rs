//! Times `--release` programs against their twins in C.

use std::fs;
use std::path::Path;
use std::time::Duration;

use super::Result;
use super::process::{Folder, cost_of};

const ROUNDS: usize = 5;
const PROGRAMS: [&str; 2] = ["ours", "theirs"];

/// A Markdown table, with a row for each program in `benches/release`.
pub fn table(chiba: &Path) -> Result<String> {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../benches/release"))?;
    let mut sources: Vec<_> = folder.map(|entry| Ok(entry?.path())).collect::<Result<_>>()?;
    sources.retain(|path| path.extension().is_some_and(|ending| ending == "chiba"));
    sources.sort();
    let (mut text, mut product) =
        (String::from("| Program | `--release` | `gcc -O2` | Ratio |\n|---|---|---|---|\n"), 1.0);
    for source in &sources {
        let [ours, theirs] = fastest(chiba, source)?.map(|time| time.as_secs_f64());
        let name = source.file_stem().unwrap_or_default().display();
        text += &format!("| {name} | {ours:.2} s | {theirs:.2} s | {:.2} |\n", ours / theirs);
        product *= ours / theirs;
    }
    Ok(text + &format!("| Geometric mean | | | {:.2} |\n", product.powf(1.0 / sources.len() as f64)))
}

/// The two take turns, and must print the same.
fn fastest(chiba: &Path, source: &Path) -> Result<[Duration; 2]> {
    let folder = Folder::with(std::iter::empty())?;
    cost_of(folder.command(chiba, &["build", "--release", "--out", PROGRAMS[0]]).arg(source))?;
    cost_of(folder.command("gcc", &["-O2", "-o", PROGRAMS[1]]).arg(source.with_extension("c")))?;
    let (mut times, outputs) = ([Duration::MAX; 2], PROGRAMS.map(|name| folder.path(&format!("{name}.out"))));
    for side in (0..2 * ROUNDS).map(|turn| turn % 2) {
        let mut program = folder.command(folder.path(PROGRAMS[side]), &[]);
        times[side] = times[side].min(cost_of(program.stdout(fs::File::create(&outputs[side])?))?.time);
    }
    if fs::read(&outputs[0])? != fs::read(&outputs[1])? {
        return Err(format!("{} and its twin print different things", source.display()).into());
    }
    Ok(times)
}
