//! `serve`, with both sides of the protocol in memory.

use std::io::{self, BufRead, BufReader, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use chiba_ir::{Declarations, NamedType, Symbol, Type, bir, cir};
use chiba_plugin::recording::Ir;
use chiba_plugin::wire::{
    self, Answer, Answers, CheckArgs, IrFormat, Json, Link, LinkAnswer, Message, Offered, RpcError, Run, RunAll,
    Verdict,
};
use chiba_plugin::{
    Args, Artifact, Build, Context, Error, ErrorKind, Hook, LinkRequest, LinkUnit, Linked, Metadata, Outcome, Plugin,
    Scope, TakeOver, Warning, serve_on,
};

use crate::fixture::{Compiler, bir_constant};

/// Gives the outcome that its unit is named after.
struct Obliging;

impl Plugin for Obliging {
    fn metadata(&self) -> Metadata {
        Metadata::new("obliging", "1.0.0", &[Hook::BeforeBir, Hook::BeforeLir])
    }

    fn before_bir(&self, unit: &cir::Unit, context: &Context<'_>) -> Outcome<cir::Unit> {
        let symbol = unit.functions[0].symbol.clone();
        context.warn(Warning::new("hm").in_function(symbol.clone()).with_note("note"));
        let take_over = TakeOver::new(vec![Artifact::new("a", [0, 255])]).with_calls([symbol.clone()]);
        match symbol.path.as_str() {
            "rewrite" => Outcome::Rewrite(unit.clone()),
            "host" => Outcome::TakeOver(take_over.with_host(unit.clone())),
            "object" => Outcome::TakeOver(take_over.with_object(Artifact::new("a.o", "elf"))),
            "error" => Outcome::Error(Error::new("no").at(symbol, cir::Origin(1)).with_note("why")),
            "crash" => Outcome::Error(Error::new("no disk").with_kind(ErrorKind::Crash)),
            "panic" => panic!("boom"),
            _ => context.decline(ask_everything(context)),
        }
    }

    fn before_lir(&self, unit: &bir::Unit, _: &Context<'_>) -> Outcome<bir::Unit> {
        Outcome::Rewrite(unit.clone())
    }

    fn link(&self, request: &LinkRequest) -> Result<Linked, Error> {
        Ok(Linked::new(Some(format!("{request:?}").into()), request.units[0].artifacts.clone()))
    }
}

fn ask_everything(context: &Context<'_>) -> String {
    let answers = (
        ["main.g", "main.kernel", "x"].map(|path| context.callee(&Symbol::new(path))),
        ["main.id", "x"].map(|path| context.signature(&Symbol::instance(path, [Type::named("$0", Vec::new())]))),
        ["main.NAME", "x"].map(|path| context.static_type(&path.into())),
        ["main.Point", "main.Box", "x"].map(|path| context.layout(&NamedType::new(path.into(), vec![Type::Rune]))),
        ["fn f(): bool = true", "?"].map(|text| context.compile(text, &[Type::Bool])),
    );
    format!("{answers:?}")
}

fn with_context<T>(work: impl FnOnce(&Context<'_>) -> T) -> T {
    work(&Context::new(&Build::default(), &Args::new(), &Compiler::default()))
}

fn request(method: &str, params: &impl serde::Serialize, format: IrFormat) -> Result<Json, RpcError> {
    let ((input, mut to_plugin), (from_plugin, output)) = (io::pipe().unwrap(), io::pipe().unwrap());
    let server = thread::Builder::new().stack_size(64 << 20);
    server.spawn(|| serve_on(&Obliging, BufReader::new(input), output)).unwrap();
    to_plugin.write_all(wire::request_line(1, method, &wire::to_json(params)).as_bytes()).unwrap();
    for line in BufReader::new(from_plugin).lines() {
        match Message::parse(line.unwrap().as_bytes()).unwrap() {
            Message::Response { result, .. } => return result,
            Message::Request { id, method, params } => {
                let result = with_context(|context| wire::answer_question(&method, &params, context, format));
                to_plugin.write_all(wire::response_line(&id, &result).as_bytes()).unwrap();
            }
            Message::Notification => {}
        }
    }
    panic!("the plugin did not answer");
}

fn run(unit: &impl Offered, format: IrFormat) -> Result<Answer, RpcError> {
    let result = request("run", &Run::new(unit, &Build::default(), &Args::new(), format), format)?;
    Ok(wire::from_json(&result).unwrap())
}

fn unit(name: &str) -> cir::Unit {
    let deep = format!("{}{}i64{}", "neg(".repeat(70), i64::MIN, ")".repeat(70));
    format!("fn {name}[u8](): (i64, u64, f64) = ({deep}, {}u64, -0.1f64)", u64::MAX).parse().unwrap()
}

fn check_same_as_in_process(answer: Answer, unit: &cir::Unit) {
    let expected = with_context(|context| (Obliging.before_bir(unit, context), context.take_remarks()));
    assert_eq!(answer.read(unit).unwrap(), expected);
}

#[test]
fn a_served_plugin_answers_as_it_does_in_process() {
    let units = ["rewrite", "host", "object", "error", "decline"].map(unit);
    let build = Build::default();
    for format in [IrFormat::Text, IrFormat::Json] {
        units.iter().for_each(|unit| check_same_as_in_process(run(unit, format).unwrap(), unit));

        let all = RunAll::new(&units.each_ref().map(|unit| (unit, &build)), Scope::Package, &Args::new(), format);
        let Answers { outcomes } = wire::from_json(&request("run-all", &all, format).unwrap()).unwrap();
        assert_eq!(outcomes.len(), units.len());
        outcomes.into_iter().zip(&units).for_each(|(answer, unit)| check_same_as_in_process(answer, unit));

        let Ir::Bir(unit) = bir_constant(u64::MAX) else { unreachable!() };
        assert_eq!(run(&*unit, format).unwrap().read(&*unit).unwrap().0, Outcome::Rewrite((*unit).clone()));
    }
}

#[test]
fn a_panic_or_a_breakdown_is_a_json_rpc_error() {
    for (name, message) in [("panic", "it panicked: boom"), ("crash", "no disk")] {
        assert_eq!(run(&unit(name), IrFormat::Text).unwrap_err(), RpcError::internal(message.into()));
    }
}

#[test]
fn link_and_check_args_are_served() {
    let members = vec![Symbol::new("main.f#0"), "main.id[u8]".parse().unwrap()];
    let units = vec![Arc::new(LinkUnit::new(members.clone(), vec![Artifact::new("f", [1, 2])]))];
    let link = LinkRequest::new(Build::default(), Args::new(), Duration::from_secs(3), units, members.first().cloned());
    let answer: LinkAnswer = wire::from_json(&request("link", &Link::new(&link), IrFormat::Text).unwrap()).unwrap();
    assert_eq!(answer.read().unwrap(), Obliging.link(&link));

    for args in [Args::new(), Args::from_iter([("level".into(), 1.into())])] {
        let result = request("check-args", &CheckArgs { args: args.clone() }, IrFormat::Text).unwrap();
        assert_eq!(wire::from_json::<Verdict>(&result).unwrap().read().unwrap(), Obliging.check_args(&args));
    }
}

#[test]
fn the_server_outlives_bad_requests() {
    let input = "junk\n{\"method\":\"note\"}\n{\"id\":1,\"method\":\"x\"}\n{\"id\":2,\"method\":\"run\"}\n{\"id\":3,\"method\":\"hello\"}";
    let mut output = Vec::new();
    serve_on(&Obliging, input.as_bytes(), &mut output).unwrap();
    let lines: Vec<serde_json::Value> = output.lines().map(|it| serde_json::from_str(&it.unwrap()).unwrap()).collect();
    assert_eq!(lines[..3].iter().map(|line| &line["error"]["code"]).collect::<Vec<_>>(), [-32700, -32601, -32602]);
    assert_eq!(lines[3..], [serde_json::json!({"jsonrpc": "2.0", "id": 3, "result": {"protocol": 1}})]);
}
