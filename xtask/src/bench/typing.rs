//! Times the language server while code is typed into a program, one character at a time.

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::Result;
use super::client::{Client, Position};
use super::figures::{Answer, Figure, Measure, Row};
use super::process::Folder;
use super::program::Program;
use super::trial::PAUSE;
use crate::workload::{Module, STAGES};

const GUARD: &str = "    if fuel == 0 { return value }";
/// Typing one of these declares a name or is a keyword, so completion need not offer it.
const UNCOMPLETED: [&str; 5] = ["let", "def", "probe", "typed", "x"];

struct Keystroke {
    at: Position,
    key: char,
    /// Whether the file is free of errors after it.
    is_whole: bool,
    /// As much as has been typed of a name that completion must know.
    prefix: Option<String>,
}

/// What is typed into one module.
struct Script {
    keystrokes: Vec<Keystroke>,
    /// A use of an `i64` above all that is typed, in the same function.
    hovered: Position,
}

pub fn measure(chiba: &Path, jobs: &str, program: &Program, keystrokes: usize) -> Result<Row> {
    let (folder, mut rng, mut figures) = (Folder::with(program.files())?, fastrand::Rng::with_seed(1), Row::new());
    let started = Instant::now();
    let mut client = Client::start(&mut folder.command(chiba, &["lsp", "-j", jobs]), &folder.path(""))?;
    for answer in [Answer::Diagnostics, Answer::Hover, Answer::Completion] {
        let mut times = Vec::new();
        while times.len() < keystrokes {
            let module = &program.modules[rng.usize(..program.modules.len())];
            let (name, text) = module.file();
            client.open(&folder.path(&name), &text)?;
            let (_, opened) = client.diagnostics()?;
            figures.entry(Measure::ServerLoad).or_insert(Figure::Time(opened - started));
            let script = Script::new(module, &text, rng.usize(..STAGES - 1));
            for keystroke in &script.keystrokes {
                thread::sleep(PAUSE);
                let time = script.press(&mut client, keystroke, answer);
                let Position { line, character } = keystroke.at;
                times.extend(time.map_err(|cause| format!("{name}:{}:{}: {cause}", line + 1, character + 1))?);
            }
        }
        times.sort();
        for percentile in [50, 95] {
            let time = times[(times.len() * percentile).div_ceil(100) - 1];
            figures.insert(Measure::Keystroke(answer, percentile), Figure::Time(time));
        }
    }
    figures.insert(Measure::ServerMemory, Figure::Memory(client.peak_kb()?));
    Ok(figures)
}

impl Script {
    /// A statement after the guard of a stage, then a function after that stage.
    fn new(module: &Module, text: &str, stage: usize) -> Self {
        let lines = || text.lines().enumerate();
        let (guard, _) = lines().filter(|(_, line)| *line == GUARD).nth(stage).expect("each stage has a guard");
        let (end, _) = lines().skip(guard).find(|(_, line)| *line == "}").expect("each stage ends");
        let call = format!(" + part{}.stage0(value, fuel)", module.neighbour());
        let statement =
            line_after(Position { line: guard, character: GUARD.len() }, &["    let probe = value", " * fuel", &call]);
        let function = line_after(Position { line: end + 1, character: 1 }, &["def typed(x: i64): i64 = x", " * 2"]);
        let hovered = Position { line: guard, character: GUARD.find("fuel").expect("it is there") };
        Self { keystrokes: statement.into_iter().chain(function).collect(), hovered }
    }

    /// Gives the time to `answer`, unless there is nothing to complete.
    fn press(&self, client: &mut Client, keystroke: &Keystroke, answer: Answer) -> Result<Option<Duration>> {
        let pressed = Instant::now();
        client.insert(keystroke.at, keystroke.key)?;
        let answered = match (answer, &keystroke.prefix) {
            (Answer::Hover, _) => {
                let (hover, time) = client.ask("textDocument/hover", self.hovered)?;
                expect(hover["contents"].to_string().contains("i64"), "hover", &hover)?;
                Some(time)
            }
            (Answer::Completion, Some(prefix)) => {
                let cursor = Position { character: keystroke.at.character + 1, ..keystroke.at };
                let (list, time) = client.ask("textDocument/completion", cursor)?;
                let mut labels = items(list.get("items").unwrap_or(&list)).filter_map(|item| item["label"].as_str());
                expect(labels.any(|label| label.starts_with(prefix)), "completion", &list)?;
                Some(time)
            }
            (Answer::Completion | Answer::Diagnostics, _) => None,
        };
        let (diagnostics, published) = client.diagnostics()?;
        let has_errors = items(&diagnostics).any(|diagnostic| diagnostic["severity"] == 1);
        expect(has_errors != keystroke.is_whole, "diagnostics", &diagnostics)?;
        Ok((if answer == Answer::Diagnostics { Some(published) } else { answered }).map(|time| time - pressed))
    }
}

/// A line end, then `pieces`. The line is right where a piece ends, and wrong after any other character but a space.
fn line_after(end: Position, pieces: &[&str]) -> Vec<Keystroke> {
    let line = pieces.concat();
    let is_in_name = |c: char| c.is_ascii_alphanumeric();
    let keystroke = |(character, key): (usize, char)| {
        let (typed, rest) = line.split_at(character + 1);
        let start = typed.trim_end_matches(is_in_name).len();
        let name = &line[start..line.len() - rest.trim_start_matches(is_in_name).len()];
        let is_known = name.starts_with(char::is_alphabetic) && !UNCOMPLETED.contains(&name);
        Keystroke {
            at: Position { line: end.line + 1, character },
            key,
            is_whole: (0..=pieces.len()).any(|count| pieces[..count].concat() == typed.trim_end()),
            prefix: (is_known && (is_in_name(key) || key == '.')).then(|| typed[start..].to_owned()),
        }
    };
    let line_end = Keystroke { at: end, key: '\n', is_whole: true, prefix: None };
    [line_end].into_iter().chain(line.char_indices().map(keystroke)).collect()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn expect(is_right: bool, what: &str, answer: &Value) -> Result<()> {
    if is_right { Ok(()) } else { Err(format!("wrong {what}: {:.300}", answer.to_string()).into()) }
}
