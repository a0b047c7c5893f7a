//! What continuations forbid, as questions about the paths through a body.

mod paths;

use std::collections::BTreeSet;

use chiba_ir::ContinuationKind;
use chiba_syntax::surface::{Body, Expr, ExprId, PatId, ResetKind};

use self::paths::{ENTRY, Event, Paths, Point, Shift};
use crate::db::Db;
use crate::diagnostic::{Code, Diagnostic, Health, Problems};
use crate::infer::Inference;
use crate::items::{Dialect, Item};
use crate::names::{resolution, scope};

pub(super) fn check<'db>(
    db: &'db dyn Db,
    item: Item<'db>,
    body: &Body,
    inference: &Inference,
    problems: &mut Problems,
) {
    let resolution = resolution(db, item);
    let is_one_shot = |local| inference.pat_type(local).continuation_kind() == Some(ContinuationKind::OneShot);
    let has_continuations =
        !resolution.resets_with_shifts.is_empty() || (0..body.pats.len() as u32).map(PatId).any(is_one_shot);
    if !has_continuations || resolution.problems.health == Health::Broken {
        return;
    }
    let mut paths = Paths::of(body, resolution, inference, problems);
    let locals: BTreeSet<u32> = paths.calls.iter().map(|call| call.local.0).collect();
    for local in locals.into_iter().map(PatId).filter(|&local| is_one_shot(local)) {
        reject_second_calls(&paths, local, problems);
    }
    follow_crossings(&mut paths, problems);
    if scope(db, item.region(db)).dialect != Dialect::Metal {
        reject_replayed_assignments(&paths, body, problems);
    }
}

/// A call is sure to be a second one if every path to it passes another.
fn reject_second_calls(paths: &Paths, local: PatId, problems: &mut Problems) {
    let calls: Vec<_> = paths.calls.iter().filter(|call| call.local == local).collect();
    if calls.len() < 2 {
        return;
    }
    let before_any = paths.reach([ENTRY], |event| event == Event::Call(local));
    let mut reported = BTreeSet::new();
    for first in calls.iter().filter(|call| before_any.contains(&call.point)) {
        let after = paths.reach([first.point], |_| false);
        for second in calls.iter().filter(|call| !before_any.contains(&call.point) && after.contains(&call.point)) {
            if reported.insert(second.point) {
                problems.report(
                    Diagnostic::new(Code::ResumedTwice, second.site, "a one-shot continuation is called twice")
                        .label("called again here")
                        .also(first.site, "first called here")
                        .help("`resetn` makes continuations that may be called many times"),
                );
            }
        }
    }
}

/// The code that a call of the shift's continuation may run.
fn rest_of(paths: &Paths, shift: &Shift) -> BTreeSet<Point> {
    let end = Event::End(shift.reset);
    let mut starts = shift.starts.clone();
    loop {
        let rest = paths.reach(starts.iter().copied(), |event| event == end);
        let called = paths.calls.iter().filter(|call| rest.contains(&call.point));
        let called = called.filter_map(|call| paths.shift_of(call.local)).filter(|other| other.reset == shift.reset);
        let more: Vec<_> = called.flat_map(|other| &other.starts).filter(|start| !rest.contains(start)).collect();
        if more.is_empty() {
            return rest;
        }
        starts.extend(more);
    }
}

/// A shift in a continuation captures the code that waits for that continuation's answer, which it must be able to see.
fn follow_crossings(paths: &mut Paths, problems: &mut Problems) {
    let crossed: BTreeSet<u32> = paths.shifts.iter().flat_map(|shift| &shift.crossed).map(|reset| reset.0).collect();
    for index in 0..paths.shifts.len() {
        let inner = paths.shifts[index].clone();
        if !crossed.contains(&inner.reset.0) {
            continue;
        }
        let rest = rest_of(paths, &inner);
        let calls = paths.calls.iter().filter(|call| call.local == inner.continuation);
        let waiting: Vec<Point> = calls.map(|call| call.point).collect();
        let mut escape = inner.escape;
        for outer in paths.shifts.iter_mut().filter(|it| it.crossed.contains(&inner.reset) && rest.contains(&it.point))
        {
            outer.starts.extend(&waiting);
            if let Some(site) = escape.take() {
                let message =
                    "this continuation holds a `shift` to an outer `reset`, so it can only be called directly";
                problems.report(
                    Diagnostic::new(Code::ContinuationEscapes, site, message)
                        .label("it is stored, passed on, captured, or called under another `reset`")
                        .also(outer.site, "this would have to capture the stack of whoever calls it"),
                );
            }
        }
    }
}

fn reject_replayed_assignments(paths: &Paths, body: &Body, problems: &mut Problems) {
    let is_multi_shot = |reset: ExprId| matches!(body[reset], Expr::Reset { kind: ResetKind::MultiShot, .. });
    let mut unreported = paths.assignments.clone();
    for shift in paths.shifts.iter().filter(|shift| is_multi_shot(shift.reset)) {
        if unreported.is_empty() {
            return;
        }
        let rest = rest_of(paths, shift);
        for (_, site) in unreported.extract_if(.., |(point, _)| rest.contains(point)) {
            problems.report(
                Diagnostic::new(Code::ReplayedAssignment, site, "`:=` in code that a `ContN` may run many times")
                    .label("a cell is never rolled back")
                    .also(shift.site, "the continuation of this replays it")
                    .help("wrap it in `unsafe { … }` if each run is meant to see what the others assigned"),
            );
        }
    }
}
