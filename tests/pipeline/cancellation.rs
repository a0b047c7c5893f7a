//! A cancelled build leaves nothing behind that a later one could show.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, mpsc};

use chiba_ir::Symbol;
use chiba_pipeline::{Goal, Layer};
use chiba_plugin::{Error, Hook, Outcome, Scope};

use crate::harness::custom::Custom;
use crate::harness::plugins::{describe, plugin_for, replacing};
use crate::harness::{HOOKS, MAIN, Project};

const PROGRAM: &str = "def same[T](v: T): T = v\ndef other(): i64 = 20\ndef main(): i64 = same(other()) + 10";

#[test]
fn a_build_may_be_cancelled_after_any_event() {
    let write = |project: &mut Project, ty: &str, value: usize| {
        project.write("lib.chiba", &format!("namespace lib\ndef same[T](v: T): T = v\ndef value() = {value}{ty}"));
    };
    let wide = Custom::new("w", Scope::Package, |ir, _| ir.replace(101, 102)).entry();
    for (jobs, chain) in [(1, vec![replacing("a", 100, 102)]), (2, vec![replacing("a", 100, 101), wide])] {
        let mut project = Project::with_jobs(jobs, &[(MAIN, "def main(): i64 = lib.same(lib.value()) as i64 + 100")])
            .with(Hook::BeforeBir, chain);
        write(&mut project, "i64", 0);
        let mut project = project.built();
        let (expected, mut events) = (project.executable(), 0);
        loop {
            write(&mut project, "u16", events + 1);
            let is_done = project.build_cancelled_after(events, Goal::Code).is_ok();
            write(&mut project, "i64", 0);
            project.build().assert_clean();
            // Linking is slow, and emitting shows a step that was left undone.
            project.emit(Layer::Lir);
            assert_eq!(project.recorder.take(), [], "after {events} events");
            assert!(events % 8 > 0 || project.executable() == expected, "after {events} events");
            if is_done {
                break;
            }
            events += 1 + events / 12;
        }
        assert!(events > 12);
        project.assert_equals_cold(Goal::Code);
    }
}

#[test]
fn the_answer_of_a_call_that_was_cancelled_is_not_kept() {
    for (hook, scope) in HOOKS.into_iter().flat_map(|hook| [(hook, Scope::Scc), (hook, Scope::Target)]) {
        let (sender, has_begun) = mpsc::channel();
        let sender = Mutex::new(Some(sender));
        let waiting = Custom::new("p", scope, move |ir, context| {
            let Some(sender) = sender.lock().unwrap().take_if(|_| ir.is("main.other")) else {
                return ir.replace(20, 21);
            };
            sender.send(()).unwrap();
            while !context.is_cancelled() {
                std::thread::yield_now();
            }
            ir.replace(20, 99)
        });
        let asking = plugin_for("ask", "main.main", |_, context| {
            match describe(context, &Symbol::new("main.other")).contains("99") {
                true => Outcome::Error(Error::new("it saw the abandoned answer")),
                false => Outcome::Decline,
            }
        });
        let mut project = Project::new(PROGRAM).with(hook, [waiting.entry(), asking]);
        let canceller = project.session.canceller();
        let thread = std::thread::spawn(move || has_begun.recv().map(|()| canceller.cancel()));
        assert!(project.try_build_to(Goal::Code).is_err());
        thread.join().unwrap().unwrap();
        project.edit("10", "11").assert_clean();
        assert_eq!(project.run(), 32);
    }
}

#[test]
fn instances_that_a_cancelled_build_had_only_found_are_not_recycled() {
    const TYPES: [&str; 6] = ["u8", "u16", "u32", "i8", "i16", "i32"];
    let value = |index: usize| [1, 6, 36, 216].map(|place| format!("0{}", TYPES[index / place % 6])).join(", ");
    let calls: String = (0..1100).map(|index| format!("skip(({}));\n", value(index))).collect();
    let mut project = Project::new(&format!("def skip[T](v: T): () = ()\ndef many(): () = {{ {calls} }}"));
    let (canceller, is_first) = (project.session.canceller(), AtomicBool::new(true));
    project.chain(Hook::BeforeBir).push(plugin_for("p", "main.skip", move |_, _| {
        if is_first.swap(false, Ordering::Relaxed) {
            canceller.cancel();
        }
        Outcome::Decline
    }));
    assert!(project.try_build_to(Goal::Check).is_err());
    assert_eq!(
        project.check().assert_clean().lowered().iter().filter(|scc| scc.starts_with("main.skip")).count(),
        1099
    );
}
