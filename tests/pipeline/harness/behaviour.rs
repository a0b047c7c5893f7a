//! Comparing what two executables do.

use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

/// A random program may never end. This only bounds the time that such a one takes from the test.
const WORTH_WAITING: Duration = Duration::from_millis(300);
/// Only turns a hang into a failure.
const PATIENCE: Duration = Duration::from_secs(120);

#[track_caller]
pub fn assert_behaves_like(found: &Path, expected: &Path) {
    let Some(expected) = run(expected, WORTH_WAITING) else { return };
    let found = run(found, PATIENCE).expect("it ends as the other does");
    // The function in which the stack overflows, which the message names, depends on where the stack starts.
    assert_eq!((found.status, found.stdout), (expected.status, expected.stdout), "the executables behave differently");
}

fn run(executable: &Path, limit: Duration) -> Option<Output> {
    let mut child = Command::new(executable).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let began = Instant::now();
    while child.try_wait().unwrap().is_none() && began.elapsed() < limit {
        std::thread::sleep(Duration::from_millis(1));
    }
    let has_ended = child.try_wait().unwrap().is_some();
    _ = child.kill();
    Some(child.wait_with_output().unwrap()).filter(|_| has_ended)
}
