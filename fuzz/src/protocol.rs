//! Any lines are read both as what a plugin sends the compiler, and as what the compiler sends a plugin.
//!
//! A response counts for the unit of `subject.chiba` that its `id` names, as in `main.add@before-bir`. IR in it that
//! the compiler accepts goes on to machine code.

use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use chiba_ir::{Declarations, Path, Type, bir, cir};
use chiba_pipeline::{ChainEntry, Config, Goal};
use chiba_plugin::wire::{
    self, Answer, Answers, Hello, IrFormat, Json, Link, LinkAnswer, Message, Offered, Run, RunAll, method,
};
use chiba_plugin::{Args, Artifact, Context, Error, Hook, LinkRequest, LinkUnit, Metadata, Outcome, Plugin, Scope};
use serde_json::{Value, json};

use crate::sessions::{self, FILE, Lasting, enabled, judge};
use crate::{Seeds, Verdict, samples};

const SUBJECT: &str = include_str!("subject.chiba");
const HOOKS: [Hook; 2] = [Hook::BeforeBir, Hook::BeforeLir];
/// The argument that holds the lines, so that new lines make new calls.
const LINES: &str = "lines";

pub fn run(input: &[u8]) -> Verdict {
    let mut output = Vec::new();
    chiba_plugin::serve_on(&Curious, input, &mut output).unwrap();
    assert!(output.split_inclusive(|&byte| byte == b'\n').all(|line| Message::parse(line).is_some()));

    let mut hooks = Vec::new();
    for message in input.split(|&byte| byte == b'\n').filter_map(Message::parse) {
        match message {
            Message::Response { id, result: Ok(result) } => {
                _ = wire::from_json::<Hello>(&result);
                _ = wire::from_json::<Answers>(&result);
                _ = wire::from_json(&result).and_then(LinkAnswer::read);
                let is_answer = wire::from_json::<Answer>(&result).is_ok();
                hooks.extend(
                    HOOKS.into_iter().find(|it| is_answer && id.as_str().is_some_and(|id| id.ends_with(it.name()))),
                );
            }
            Message::Request { method, .. } if !method.starts_with(method::RUN) => hooks.push(Hook::BeforeBir),
            _ => {}
        }
    }
    if hooks.is_empty() { Verdict::Refused } else { build(&String::from_utf8_lossy(input), &hooks) }
}

fn build(lines: &str, hooks: &[Hook]) -> Verdict {
    static SESSIONS: [Lasting; 2] = [Lasting::new(Config::default), Lasting::new(sessions::release)];
    static PLUGIN: LazyLock<ChainEntry> = LazyLock::new(|| enabled(Scripted));
    let entry = ChainEntry { args: Args::from_iter([(LINES.into(), lines.into())]), ..PLUGIN.clone() };
    let chain = |hook| Vec::from_iter(hooks.contains(&hook).then(|| entry.clone()));
    let which = lines.len() % SESSIONS.len();
    let config = [Config::default, sessions::release][which]();
    SESSIONS[which].with(|session| {
        session.configure(Config { before_bir: chain(Hook::BeforeBir), before_lir: chain(Hook::BeforeLir), ..config });
        session.set_file(FILE, SUBJECT.into());
        judge(&session.build(Goal::Code))
    })
}

fn id_of<U: Offered>(unit: &U) -> Value {
    format!("{}@{}", unit.members()[0], U::HOOK.name()).into()
}

macro_rules! at_both_hooks {
    ($plugin:ty) => {
        impl Plugin for $plugin {
            fn metadata(&self) -> Metadata {
                Metadata::new("fuzzed", "1.0.0", &HOOKS)
            }

            fn before_bir(&self, unit: &cir::Unit, context: &Context<'_>) -> Outcome<cir::Unit> {
                self.answer(unit, context)
            }

            fn before_lir(&self, unit: &bir::Unit, context: &Context<'_>) -> Outcome<bir::Unit> {
                self.answer(unit, context)
            }
        }
    };
}

/// Stands in for a process that writes the lines.
struct Scripted;
at_both_hooks!(Scripted);

impl Scripted {
    fn answer<U: Offered>(&self, unit: &U, context: &Context<'_>) -> Outcome<U> {
        let (lines, own_id) = (context.args()[LINES].as_str().unwrap(), id_of(unit));
        if !lines.contains(own_id.as_str().unwrap()) {
            return Outcome::Decline;
        }
        for message in lines.lines().filter_map(|line| Message::parse(line.as_bytes())) {
            match message {
                Message::Request { method, params, .. } => {
                    _ = wire::answer_question(&method, &params, context, IrFormat::Text);
                }
                Message::Response { id, result: Ok(result) } if id == own_id => {
                    return match wire::from_json(&result).and_then(|answer: Answer| answer.read(unit)) {
                        Ok((outcome, remarks)) => {
                            remarks.warnings.into_iter().for_each(|warning| context.warn(warning));
                            outcome
                        }
                        Err(problem) => Outcome::Error(Error::new(problem)),
                    };
                }
                _ => {}
            }
        }
        Outcome::Decline
    }
}

/// Asks each kind of question, so that `serve` reads the answers.
struct Curious;
at_both_hooks!(Curious);

impl Curious {
    fn answer<U: Offered + Clone>(&self, unit: &U, context: &Context<'_>) -> Outcome<U> {
        let (Some(member), Ok(Type::Named(point))) = (unit.members().pop(), "main.Point".parse()) else {
            return Outcome::Decline;
        };
        _ = (context.signature(&member), context.static_type(&Path::new("main.BASE")), context.layout(&point));
        _ = (context.callee(&member), context.compile("def f() = 1", &[]));
        Outcome::Rewrite(unit.clone())
    }
}

/// Writes down what might be said about each unit, in both directions.
#[derive(Default)]
struct Scribe(Arc<Mutex<Vec<String>>>);
at_both_hooks!(Scribe);

impl Scribe {
    fn answer<U: Offered>(&self, unit: &U, context: &Context<'_>) -> Outcome<U> {
        let (member, build, args) = (unit.members().remove(0), context.build(), context.args());
        if !member.path.as_str().starts_with("main.") {
            return Outcome::Decline;
        }
        let name = member.to_string();
        let reply = |result: Value| wire::response_line(&id_of(unit), &Ok(wire::to_json(&result)));
        let questions = [
            ("signature", json!({"function": name})),
            ("static-type", json!({"path": "main.BASE"})),
            ("layout", json!({"type": "main.Point"})),
            ("callee", json!({"function": name})),
            (
                "compile",
                json!({"definition": "def f[T](x: T): Vec[T] = Vec.new()", "type_args": ["(i64, main.Shape)"]}),
            ),
        ];
        let (mut seeds, mut answers) = (self.0.lock().unwrap(), String::new());
        for ((method, params), id) in questions.into_iter().zip(1..) {
            let params = wire::to_json(&params);
            answers +=
                &wire::response_line(&id.into(), &wire::answer_question(method, &params, context, IrFormat::Text));
            seeds.push(wire::request_line(id, method, &params) + &reply(json!({"outcome": "decline", "reason": "no"})));
        }
        let report = json!({"outcome": "error", "message": "no", "function": name, "origin": 1, "notes": ["a"]});
        seeds.extend([reply(json!({"outcome": "decline", "warnings": ["a", report]})), reply(report)]);
        let artifacts = json!([{"name": "a/b.o", "base64": "AAEC"}]);
        seeds
            .push(reply(json!({"outcome": "take-over", "artifacts": artifacts, "object": "a/b.o", "program": "AA=="})));
        let request = |method, params: Json| wire::request_line(1, method, &params);
        for format in [IrFormat::Text, IrFormat::Json] {
            let ir = unit.ir(format);
            seeds.extend([
                reply(json!({"outcome": "rewrite", "ir": ir})),
                reply(json!({"outcome": "take-over", "artifacts": artifacts, "calls": ["main.add"], "host": ir})),
                request(method::RUN, wire::to_json(&Run::new(unit, build, args, format))) + &answers,
                request(method::RUN_ALL, wire::to_json(&RunAll::new(&[(unit, build)], Scope::Package, args, format))),
            ]);
        }
        let taken = Arc::new(LinkUnit::new(unit.members(), vec![Artifact::new("a", vec![1])]));
        let link = LinkRequest::new(build.clone(), args.clone(), Duration::from_secs(1), vec![taken], Some(member));
        seeds.push(
            request(method::HELLO, wire::to_json(&Hello::params()))
                + &request(method::LINK, wire::to_json(&Link::new(&link))),
        );
        Outcome::Decline
    }
}

pub fn seeds() -> Seeds {
    let seeds = Arc::new(Mutex::default());
    let chain = vec![enabled(Scribe(Arc::clone(&seeds)))];
    let mut session = sessions::new(Config { before_bir: chain.clone(), before_lir: chain, ..Config::default() }, None);
    session.set_file(FILE, SUBJECT.into());
    assert_eq!(session.build(Goal::Check), []);
    samples::into_seeds(seeds.lock().unwrap().clone())
}
