//! The crate `chiba-plugin`.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use chiba_plugin::ir::{Declarations, Layout, NamedType, Path, Symbol, Type, bir, cir};
use chiba_plugin::testing::{Fixture, Run};
use chiba_plugin::{
    Access, Args, Artifact, Build, Callee, Context, Error, ErrorKind, Hook, Job, LinkRequest, LinkUnit, Linked,
    Metadata, Outcome, Plugin, Scope, Source, TakeOver, Warning, c_name, parse_args, serve,
};

#[derive(serde::Deserialize)]
struct Settings {
    level: u8,
}

pub struct Backend;

impl Plugin for Backend {
    fn metadata(&self) -> Metadata {
        let metadata = Metadata::new("backend", "1.0.0", &[Hook::BeforeBir, Hook::BeforeLir]).with_scope(Scope::Target);
        metadata.with_attribute("mine").with_source("library.chiba", "namespace backend\n").with_link_step()
    }

    fn check_args(&self, args: &Args) -> Result<(), Error> {
        parse_args::<Settings>(args).map(drop)
    }

    fn before_bir(&self, unit: &cir::Unit, context: &Context<'_>) -> Outcome<cir::Unit> {
        let callee = Symbol::new("main.g");
        match context.callee(&callee) {
            Callee::Unit(callee) => assert_eq!(callee.functions.len(), 1),
            Callee::TakenOver(plugin) => return Outcome::Error(Error::new(plugin)),
            Callee::Unavailable => return context.decline("no callee"),
            _ => return Outcome::Decline,
        }
        assert!(context.signature(&callee).is_some() && context.static_type(&Path::new("main.g")).is_none());
        assert!(context.layout(&NamedType::new("main.T".into(), Vec::new())).is_some());
        assert!(context.time_left() > Duration::ZERO && !context.is_cancelled());
        context.warn(
            Warning::new(&context.build().package)
                .in_function(callee.clone())
                .at(callee, cir::Origin(0))
                .with_note("note"),
        );
        let mut new = unit.clone();
        new.functions[0].body = context.compile("def two() = 2", &[] as &[Type]).unwrap().body.clone();
        Outcome::Rewrite(new)
    }

    fn before_lir(&self, unit: &bir::Unit, context: &Context<'_>) -> Outcome<bir::Unit> {
        let Settings { level } = context.args_as().unwrap();
        assert_eq!(context.args()["level"], level);
        let is_mine = unit.functions[0].origin.as_str().starts_with("main.");
        let artifacts = is_mine.then(|| Artifact::new(c_name(&unit.functions[0].symbol), [level]));
        Outcome::TakeOver(TakeOver::new(Vec::from_iter(artifacts)).with_calls(unit.callees()))
    }

    fn before_bir_all(&self, jobs: &[Job<'_, cir::Unit>]) -> Vec<Outcome<cir::Unit>> {
        jobs.iter().map(|&Job { unit, context, .. }| self.before_bir(unit, context)).collect()
    }

    fn before_lir_all(&self, jobs: &[Job<'_, bir::Unit>]) -> Vec<Outcome<bir::Unit>> {
        jobs.iter().map(|job| self.before_lir(job.unit, job.context)).collect()
    }

    fn link(&self, request: &LinkRequest) -> Result<Linked, Error> {
        let LinkRequest { build: Build { package, .. }, args, timeout: _, units, entry, .. } = request;
        let entry = entry.as_ref().ok_or_else(|| Error::new("no entry").with_kind(ErrorKind::Answer))?;
        assert!(units.iter().any(|unit| unit.scc.contains(entry) && unit.artifacts.is_empty()));
        Ok(Linked::new(Some(format!("{package}, level {}, from {entry}", args["level"]).into()), Vec::new()))
    }

    fn show_artifact(&self, Artifact { name, bytes, .. }: &Artifact) -> Option<String> {
        Some(format!("a listing of {name}: {bytes:?}"))
    }
}

/// Only `metadata` is required.
struct Idle;

impl Plugin for Idle {
    fn metadata(&self) -> Metadata {
        Metadata::new(String::from("idle"), String::from("1.0.0"), &[Hook::BeforeLir])
    }
}

#[test]
fn a_fixture_answers_a_plugins_questions() {
    let _: fn(Idle) -> ExitCode = serve;
    let build = Build::new("app".into(), "any".into(), "dev".into(), Vec::new());
    let fixture = Fixture::new().args(r#"{"level": 3}"#).build(build).layout("main.T", Layout::Record(Vec::new()));
    let unit = "fn main.f(): i64 = 1i64";
    assert_eq!(fixture.run_cir(&Backend, unit).reason.as_deref(), Some("no callee"));

    let fixture = fixture.callee("fn main.g(): () = ()").compiled("def two() = 2", "fn two(): i64 = 2i64");
    let run = fixture.run_cir(&Backend, unit);
    assert_eq!(run.rewritten(), "fn main.f(): i64 = 2i64\n");
    let Warning { message, notes, function, origin, .. } = &run.warnings[0];
    assert_eq!((&**message, notes.len(), function.is_some(), *origin), ("app", 1, true, Some(cir::Origin(0))));

    let unit = "fn main.f() {\nb0:\n  return\n}";
    let Run { outcome: Outcome::TakeOver(TakeOver { artifacts, calls, access: Access::None, .. }), .. } =
        fixture.run_bir(&Backend, unit)
    else {
        panic!("no take-over");
    };
    assert_eq!((artifacts, calls), (vec![Artifact::new("main_f", [3])], Vec::new()));
    assert_eq!(Fixture::default().run_bir(&Idle, unit).outcome, Outcome::Decline);
}

#[test]
fn values_are_made_and_read() {
    let Metadata { name, version, hooks, scope, attributes, sources, has_link_step, .. } = Backend.metadata();
    let Source { name: file, text, .. } = &sources[0];
    assert_eq!([name, version, attributes.concat()], ["backend", "1.0.0", "mine"]);
    assert_eq!(
        [hooks[0].name(), scope.name(), Scope::Scc.name(), Scope::Package.name()],
        ["before-bir", "target", "scc", "package"]
    );
    assert!(has_link_step && file.ends_with(".chiba") && text.starts_with("namespace"));

    let hosted = Outcome::TakeOver(TakeOver::default().with_host(1)).map(|host| host + 1);
    let doubled = match hosted {
        Outcome::TakeOver(result) => result.access,
        Outcome::Decline | Outcome::Rewrite(_) | Outcome::Error(_) => unreachable!(),
    };
    assert_eq!(doubled, Access::Host(2));
    assert_eq!(TakeOver::<()>::default().with_object(Artifact::new("f.o", "")).access, Access::Object("f.o".into()));

    let error = Error::new("no").with_kind(ErrorKind::Crash).with_note("why").in_function(Symbol::new("f"));
    let Error { message, notes, function, origin, kind, .. } = error.clone().at(Symbol::new("g"), cir::Origin(1));
    assert_eq!(
        (message, notes.len(), function, origin),
        (error.to_string(), 1, Some(Symbol::new("g")), Some(cir::Origin(1)))
    );
    assert_ne!(kind, ErrorKind::Timeout);

    let units = vec![Arc::new(LinkUnit::new(Vec::new(), Vec::new()))];
    let request = LinkRequest::new(Build::default(), Args::new(), Duration::MAX, units, None);
    let Build { target, profile, features, .. } = &request.build;
    assert!(target.is_empty() && profile.is_empty() && features.is_empty());
    let refusal: Box<dyn std::error::Error> = Backend.link(&request).unwrap_err().into();
    assert_eq!(refusal.to_string(), "no entry");
    assert!(matches!(Linked::default(), Linked { program: None, artifacts, .. } if artifacts.is_empty()));
}
