//! Take-overs that a plugin links by itself.

use std::sync::{Arc, Mutex};

use chiba_ir::bir::Helper;
use chiba_plugin::{Artifact, Error, Hook, LinkRequest, Linked, Outcome, Scope, TakeOver, c_name};

use crate::harness::custom::Custom;
use crate::harness::{Project, place};

const PROGRAM: &str = "def same[T](v: T): T = v\ndef other(): i64 = 20\ndef main(): i64 = same(other())";

/// Takes every unit over, with its constants as the artifact.
fn backend() -> Custom {
    Custom::new("vm", Scope::Scc, |ir, _| {
        let artifact = Artifact::new(c_name(ir.symbol()), format!("{:?}", ir.ints()));
        Outcome::TakeOver(TakeOver::new(vec![artifact]).with_calls(ir.callees()))
    })
}

#[test]
fn a_link_step_gets_everything_once_and_makes_the_output() {
    let requests: Arc<Mutex<Vec<LinkRequest>>> = Arc::default();
    let log = requests.clone();
    let plugin = backend().linking(move |request| {
        log.lock().unwrap().push(request.clone());
        let other = request.units.iter().find(|unit| unit.scc[0].path.as_str() == "main.other").unwrap();
        Ok(Linked::new(Some(other.artifacts[0].bytes.clone()), vec![Artifact::new("map.txt", "map")]))
    });
    let mut project = Project::new(PROGRAM).with(Hook::BeforeLir, [plugin.entry()]);
    assert!(project.build().assert_clean().steps_by_scc().values().all(|steps| steps.ends_with("bir vm=take-over")));
    assert_eq!(project.executable().unwrap(), b"[20]");
    assert!(project.session.artifacts().iter().any(|artifact| artifact.name == "map.txt"));
    project.edit("20", "21").assert_ran(&[("main.other", "cir bir vm=take-over")]);
    assert_eq!(project.executable().unwrap(), b"[21]");

    let [first, second] = &requests.lock().unwrap()[..] else { panic!("there were not two links") };
    let members: Vec<String> = second.units.iter().flat_map(|unit| &unit.scc).map(ToString::to_string).collect();
    let own = ["main.main", "main.other", "main.same[i64]", "std.entry"].map(String::from);
    assert!(
        own.into_iter().chain(Helper::ALL.iter().map(|it| it.symbol().to_string())).all(|it| members.contains(&it))
    );
    assert!(first.units.len() == second.units.len() && second.units.is_sorted_by_key(|unit| &unit.scc[0]));
    assert_eq!(second.entry.as_ref().unwrap().to_string(), "std.entry");
}

#[test]
fn a_failed_link_step_is_its_plugins_error() {
    type Step = fn(&LinkRequest) -> Result<Linked, Error>;
    fn making(names: &[&str]) -> Result<Linked, Error> {
        Ok(Linked::new(Some(Vec::new()), names.iter().map(|name| Artifact::new(*name, "")).collect()))
    }
    let cases: [(Step, &str, &str); 7] = [
        (|_| Err(Error::new("no room")), "`vm` failed: no room", ""),
        (|_| Err(Error::new("too big").in_function("main.other".parse().unwrap())), "too big", "main.chiba:2:5"),
        (|_| panic!("out of luck"), "it panicked: out of luck", ""),
        (|_| Ok(Linked::default()), "made no program", ""),
        (|_| making(&["../out"]), "inside its folder", ""),
        (|_| making(&["main_other/a"]), "is taken", ""),
        (|_| making(&["a", "a"]), "is taken", ""),
    ];
    let mut project = Project::new(PROGRAM);
    for (step, message, at) in cases {
        *project.chain(Hook::BeforeLir) = vec![backend().linking(step).entry()];
        project.build().assert_clean();
        let error = project.executable().unwrap_err();
        assert!(error.message.contains(message) && error.plugin.as_ref().unwrap().plugin == "vm", "{error:?}");
        assert_eq!(place(&error), at);
        assert_eq!(error.plugin.unwrap().scc.is_empty(), at.is_empty() && message != "made no program");
    }
}
