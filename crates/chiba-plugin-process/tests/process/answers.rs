//! What a well-behaved plugin gets and gives.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use chiba_ir::Symbol;
use chiba_ir::cir::Origin;
use chiba_plugin::{
    Args, Artifact, Build, Error, ErrorKind, LinkRequest, LinkUnit, Linked, Outcome, Plugin, Scope, TakeOver, Warning,
};
use serde_json::json;

use crate::fixture::{Compiler, FORMATS, Fixture, bir_constant, call, cir, constant, error_of, huge, said};

#[test]
fn the_first_two_lines_are_hello_and_the_request_line() {
    let fixture = Fixture::shell(
        r#"read -r a; echo '{"jsonrpc":"2.0","id":1,"result":{"protocol":1,"more":0}}'
           read -r b; printf '%s\n' "$a" "$b" > lines
           printf '\n{"jsonrpc":"2.0","method":"log"}\n{"jsonrpc":"2.0","id":2,"result":{"outcome":"decline"}}\r\n'"#,
    );
    assert_eq!(fixture.run(constant(1)).outcome, Outcome::Decline);
    let hello = r#"{"jsonrpc":"2.0","id":1,"method":"hello","params":{"protocol":1,"ir":1}}"#;
    let run = fixture.plugin.request_line(&call(Scope::Scc, &[constant(1)]));
    assert_eq!(fixture.read("lines"), format!("{hello}\n{run}"));
}

#[test]
fn run_describes_the_unit_and_the_build() {
    let fixture = Fixture::python("", "def run(p): return say(p)");
    let params = fixture.said(cir("fn main.id[u8](): u64 = 1u64"));
    assert_eq!(params["hook"], "before-bir");
    assert_eq!([&params["scc"], &params["type_args"]], [&json!(["main.id"]), &json!(["u8"])]);
    assert_eq!(params["facts"]["functions"][0]["purity"], "pure");
    assert_eq!(params["build"], json!({"package": "app", "target": "triple", "profile": "dev", "features": []}));
    assert_eq!(params["args"], json!({}));

    let params = fixture.said(bir_constant(1));
    assert_eq!([&params["hook"], &params["scc"]], [&json!("before-lir"), &json!(["main.f"])]);
    assert_eq!(params["facts"]["definitions"][0]["origin"], "main.f");
}

#[test]
fn a_rewrite_keeps_every_bit_in_both_formats_and_layers() {
    let rewrite =
        "def run(p): return {'outcome': 'rewrite', 'ir': json.loads(json.dumps(p['ir']).replace('615', '614'))}";
    for format in FORMATS {
        let fixture = Fixture::python(format, rewrite);
        for unit in [constant, bir_constant] {
            assert_eq!(fixture.run(unit(u64::MAX)).outcome, Outcome::Rewrite(unit(u64::MAX - 1)));
        }
        assert!(fixture.run(huge()).outcome == Outcome::Rewrite(huge()));
    }
}

#[test]
fn a_take_over_gives_artifacts_calls_and_a_way_in() {
    let take_over = "def run(p):
        files = [{'name': 'f.bin', 'base64': 'AP8='}, {'name': 'f.txt', 'text': 'hi'}]
        way = {'host': p['ir']} if p['hook'] == 'before-bir' else {'object': 'f.bin'}
        return {'outcome': 'take-over', 'artifacts': files, 'calls': ['main.id[u8]'], **way}";
    let base = TakeOver::new(vec![Artifact::new("f.bin", [0, 255]), Artifact::new("f.txt", "hi")])
        .with_calls(["main.id[u8]".parse().unwrap()]);
    let mut with_object = base.clone();
    with_object.access = chiba_plugin::Access::Object("f.bin".into());
    for format in FORMATS {
        let fixture = Fixture::python(format, take_over);
        assert_eq!(fixture.run(constant(1)).outcome, Outcome::TakeOver(base.clone().with_host(constant(1))));
        assert_eq!(fixture.run(bir_constant(1)).outcome, Outcome::TakeOver(with_object.clone()));
    }
}

#[test]
fn an_error_has_its_place_its_warnings_and_the_log_of_its_own_call() {
    let fail = "print('starting', file=sys.stderr)\ndef run(p):
        print('call', request['id'], file=sys.stderr)
        warnings = ['plain', {'message': 'placed', 'origin': 1}]
        return {'outcome': 'error', 'message': 'no', 'function': p['scc'][0], 'origin': 2, 'notes': ['why'], 'warnings': warnings}";
    let function: Symbol = "main.id[u8]".parse().unwrap();
    for format in FORMATS {
        let fixture = Fixture::python(format, fail);
        for log in ["starting\ncall 2", "call 3"] {
            let reply = fixture.run(cir("fn main.id[u8](): u64 = 1u64"));
            let placed = Warning::new("placed").at(function.clone(), Origin(1));
            assert_eq!(reply.remarks.warnings, [Warning::new("plain"), placed]);
            let expected = Error::new("no").at(function.clone(), Origin(2)).with_note("why");
            assert_eq!(error_of(reply), expected.with_note(format!("its standard error:\n{log}")));
        }
    }
}

#[test]
fn requests_back_are_answered() {
    let questions = "def run(p): return say([
        ask('callee', function='main.g')['ir'], ask('callee', function='main.kernel'), ask('callee', function='x'),
        ask('signature', function='main.id[u8]'), ask('signature', function='x'), ask('static-type', path='main.NAME'),
        ask('layout', type='main.Point'), ask('layout', type='main.Box[i64]'),
        ask('compile', definition='?', type_args=['f32']), ask('layout', type='['), ask('weather')])";
    let expected = json!([
        "fn main.f(): u64 = 7u64\n", {"status": "taken-over", "plugin": "gpu"}, {"status": "unavailable"},
        {"params": ["u8"], "result": "bool"}, null, "String",
        {"kind": "record", "fields": [{"name": "x", "type": "rune"}]},
        {"kind": "data", "variants": [{"name": "Full", "payload": ["i64"]}]},
        {"error": "wrong at f32"}, -32602, -32601
    ]);
    assert_eq!(Fixture::python("", questions).said(constant(1)), expected);
}

#[test]
fn answering_a_request_may_call_the_same_plugin() {
    let fixture = Fixture::python("", "def run(p): ask('callee', function='main.g'); return say(os.getpid())");
    let inner = Cell::new(json!(null));
    let host = Compiler { on_callee: &|| inner.set(fixture.said(constant(2))), ..Compiler::default() };
    let outer = said(&fixture.call(&[constant(1)], &host)[0]);
    let inner = inner.take();
    assert!(inner.is_number() && inner != outer);
}

#[test]
fn a_wide_plugin_gets_all_units_in_one_call() {
    let wide = "def run_all(p): return {'outcomes': [say([len(p['units']), u['scc']]) for u in p['units']]}";
    let fixture = Fixture::python("scope = 'package'", wide);
    let replies = fixture.call(&[constant(1), cir("fn main.g(): u64 = 1u64")], &Compiler::default());
    assert_eq!(replies.iter().map(said).collect::<Vec<_>>(), [json!([2, ["main.f"]]), json!([2, ["main.g"]])]);
}

#[test]
fn a_wide_plugin_without_run_all_gets_run_for_each_unit() {
    let fixture = Fixture::python("scope = 'target'", "def run(p): return {'outcome': 'rewrite', 'ir': p['ir']}");
    let units = [bir_constant(1), bir_constant(2)];
    let outcomes: Vec<_> = fixture.call(&units, &Compiler::default()).into_iter().map(|it| it.outcome).collect();
    assert_eq!(outcomes, units.map(Outcome::Rewrite));
}

#[test]
fn a_wide_answer_must_cover_every_unit() {
    let fixture = Fixture::python("scope = 'package'", "def run_all(p): return {'outcomes': [say(0)]}");
    for reply in fixture.call(&[constant(1), constant(2)], &Compiler::default()) {
        let expected = Error::new("its answer to `run-all` is malformed: it has 1 outcomes for 2 units");
        assert_eq!(error_of(reply), expected.with_kind(ErrorKind::Crash));
    }
}

#[test]
fn link_gets_the_artifacts_and_gives_a_program() {
    let link = "def link(p):
        if not p['entry']: return {'outcome': 'error', 'message': 'no entry'}
        unit = p['units'][0]
        return {'program': unit['artifacts'][0]['base64'], 'artifacts': [{'name': 'map', 'text': unit['scc'][0]}]}";
    let fixture = Fixture::python("link = true", link);
    assert!(fixture.plugin.metadata().has_link_step);
    let units = vec![Arc::new(LinkUnit::new(vec![Symbol::new("main.f")], vec![Artifact::new("f", [1, 2])]))];
    let link = |entry| {
        fixture.plugin.link(&LinkRequest::new(Build::default(), Args::new(), Duration::MAX, units.clone(), entry))
    };
    let linked = Linked::new(Some(vec![1, 2]), vec![Artifact::new("map", "main.f")]);
    assert_eq!(link(Some(Symbol::new("main.f"))), Ok(linked));
    assert_eq!(link(None), Err(Error::new("no entry")));
}

#[test]
fn arguments_are_checked_only_if_the_description_says_so() {
    let check = "def check_args(p): return {'outcome': 'error', 'message': 'bad'} if p['args'] else None";
    let args = Args::from_iter([("level".into(), json!(1))]);
    assert_eq!(Fixture::python("", check).plugin.check_args(&args), Ok(()));
    let fixture = Fixture::python("check-args = true", check);
    assert_eq!(fixture.plugin.check_args(&args), Err(Error::new("bad")));
    assert_eq!(fixture.plugin.check_args(&Args::new()), Ok(()));
}
