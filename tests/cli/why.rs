//! `chiba watch --why`.

use std::process::Stdio;

use serde_json::json;

use crate::sandbox::{Sandbox, exiting};
use crate::watch::{PATIENCE, Watch, lines_of, send_signal};

#[test]
fn a_step_message_has_its_cause_wherever_the_flag_stands() {
    for words in ["--why", "--why .", "--why build", "check . --why", "run --why"] {
        let sandbox = Sandbox::package(&exiting(1));
        let watch = Watch::start(&sandbox, words);
        let first = watch.next().steps;
        assert!(!first.is_empty() && first.iter().all(|step| step["why"]["cause"] == "first"), "{words}");
        sandbox.write("src/main.chiba", exiting(2));
        let steps = watch.next().steps;
        let origins = json!([{ "change": "edited", "def": "main.main", "file": "src/main.chiba" }]);
        let message = "`main.main` was edited in src/main.chiba";
        assert_eq!(
            steps[0]["why"],
            json!({ "cause": "source", "def": "main.main", "origins": origins, "message": message })
        );
        let message = format!("its CIR changed, as {message}");
        assert_eq!(steps[1]["why"], json!({ "cause": "input", "step": "cir", "origins": origins, "message": message }));
    }
}

#[test]
fn steps_alone_have_no_cause_and_only_a_watch_has_the_flag() {
    let sandbox = Sandbox::package(&exiting(1));
    assert_eq!(Watch::start(&sandbox, "check --steps").next().steps[0].get("why"), None);
    sandbox.chiba("build --why", 2);
}

#[test]
fn people_see_no_step_of_a_first_build_from_a_cold_or_a_warm_cache() {
    let sandbox = Sandbox::package(&exiting(1));
    for status in [2, 3] {
        let mut process = sandbox.command("watch --why").stderr(Stdio::piped()).spawn().unwrap();
        let lines = lines_of(process.stderr.take().unwrap());
        let build = || {
            let all = std::iter::from_fn(|| lines.recv_timeout(PATIENCE).ok()).map(|line| line.trim().to_owned());
            Vec::from_iter(all.take_while(|line| !line.starts_with("Finished")))
        };
        let first = build();
        sandbox.write("src/main.chiba", exiting(status));
        let second = build();
        send_signal(&mut process, libc::SIGINT);
        assert_eq!((first.len(), second.len()), (0, 4), "{first:?} {second:?}");
        assert_eq!(second[0], "cir `main.main` <- `main.main` was edited in src/main.chiba");
    }
}
