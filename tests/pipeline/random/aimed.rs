//! A tiny program, in which each edit changes something that another namespace uses.
//!
//! Each user has one link to the rest, so no other change can make up for a missed reader. A new configuration makes
//! the driver visit everything, which is much quicker than a cold build and must find nothing new.

use fastrand::Rng;

use super::{DEFAULT_SEEDS, seeds};
use crate::harness::{Project, member};

const EDITS: usize = 2 * PROVIDERS.len();

/// The forms of each file that is edited. An empty one stands for no file.
const PROVIDERS: [(&str, &[&str]); 13] = [
    (
        "@core/types.chiba",
        &[
            "namespace types\ntype Point = { x: i64 }",
            "namespace types\ntype Point = { y: u8, x: i64 }",
            "namespace types\ntype Point = { x: bool }",
        ],
    ),
    (
        "@core/guess.chiba",
        &[
            "namespace guess\ndef value() = 1i64",
            "namespace guess\ndef value() = 1u8",
            "namespace guess\ndef value() = \"a\"",
        ],
    ),
    (
        "@core/needs.chiba",
        &[
            "namespace needs\ndef twice[T](v: T): T = v",
            "namespace needs\ndef twice[T](v: T): T = { let w = v; w }",
            "namespace needs\ndef twice[T](v: T): T = v * v",
        ],
    ),
    (
        "quoting.chiba",
        &[
            "namespace quoting\n#[string_literal(\"q\")]\ndef quote(text: str): usize = text.len()",
            "namespace quoting\n#[string_literal(\"q\")]\ndef quote(parts: Array[str]): usize = parts.len()",
            "namespace quoting\n#[string_literal(\"p\")]\ndef quote(text: str): usize = text.len()",
        ],
    ),
    (
        "overlay.chiba",
        &[
            "#![Metal]\nnamespace overlay\nunion Bits = { low: u8, all: u32 }",
            "#![Metal]\nnamespace overlay\nunion Bits = { low: u8, all: f64 }",
            "#![Metal]\nnamespace overlay\ntype Bits = { low: u8, all: u32 }",
        ],
    ),
    (
        "money.chiba",
        &[
            "namespace money\ntype Coin = { n: i64 }\ndef Coin.op_lt(self, o: Coin) = true",
            "namespace money\ntype Coin = { n: i64 }\ndef Coin.op_lt(self, o: Coin) = 1",
            "namespace money\ntype Coin = { n: i64 }\ndef Coin.op_lt(self, o: Coin) = true\ndef Coin.op_eq(self, o: Coin) = true",
        ],
    ),
    (
        "parcel.chiba",
        &[
            "namespace parcel\ntype Box[T] = { item: T }",
            "namespace parcel\ntype Box[T] !send = { item: T }",
            "namespace parcel\ntype Box[T] = { item: T, _: Atomic[T] }",
        ],
    ),
    (
        "wire.chiba",
        &[
            "namespace wire\ndata Event = { Tick(i64), Stop }",
            "namespace wire\ndata Event = { Tock(i64), Stop }",
            "namespace wire\ndata Event = { Tick(u8), Stop }",
        ],
    ),
    (
        "asking.chiba",
        &[
            "namespace asking\ndef ask(v) = v.size()\ntype Sized = dyn {r | size: () => i64}",
            "namespace asking\ndef ask(v) = v.weight\ntype Sized = dyn {r | weight: i64}",
            "namespace asking\ndef ask(v: {r | weight: u8}) = 1\ntype Sized = dyn {r | size: () => u8}",
        ],
    ),
    (
        "goods.chiba",
        &[
            "namespace goods\ntype Crate = { weight: i64 }\ndef Crate.size(self) = 1",
            "namespace goods\ntype Crate = { weight: u8 }\ndef Crate.size(self) = 1u8",
            "namespace goods\ntype Crate = { size: () => i64 }",
        ],
    ),
    ("late.chiba", &["", "namespace late\ndef one(): i64 = 1", "namespace late\nprivate def one(): i64 = 1"]),
    ("hub.chiba", &["namespace hub\npublic use left.pick", "namespace hub\npublic use right.pick", "namespace hub"]),
    (
        "statics.chiba",
        &[
            "namespace statics\ndef read(): i64 = 1",
            "namespace statics\ndef read(): i64 = 2",
            "namespace statics\ndef read(): i64 = of_statics.VALUE",
        ],
    ),
];

const USERS: [(&str, &str); 17] = [
    ("of_types", "def x(p: types.Point): i64 = p.x"),
    ("of_guess", "def passed() = guess.value()"),
    ("of_passed", "def wide(): i64 = of_guess.passed() as i64"),
    ("of_needs", "def flag(): bool = needs.twice(true)"),
    ("of_quoting", "use quoting.*\ndef size(): usize = q\"a${1}\""),
    ("of_overlay", "def marked(bits: overlay.Bits) = { bits | low: 1 }"),
    ("of_money", "def most[T](a: T) = a <= a\ndef test(c: money.Coin) = most(c) && [c] == [c]"),
    ("of_parcel", "def pass[T: send](v: T) = v\ndef sent() = pass(parcel.Box { item: 1u8 })"),
    ("of_wire", "def tagged(event: wire.Event) = adt_to_tuple[(Symbol, i64)](event)"),
    ("of_keys", "def keyed(coin: money.Coin) = Map.new().insert(coin, 1)"),
    ("of_asking", "def asked(it: goods.Crate): i64 = asking.ask(it)"),
    ("of_goods", "def packed(it: goods.Crate): asking.Sized = it"),
    ("of_late", "def one(): i64 = late.one()"),
    ("of_hub", "use hub.pick\ndef picked(): i64 = pick()"),
    ("of_statics", "def VALUE: i64 = statics.read()"),
    ("left", "def pick(): i64 = 1"),
    ("right", "def pick(): i64 = 2"),
];

#[test]
fn an_edit_reaches_all_who_read_it() {
    let mut project = Project::of_files(&[]).using(member("core", &[]));
    for seed in seeds::chosen_or(DEFAULT_SEEDS) {
        let (mut rng, mut forms) = (Rng::with_seed(seed), [0; PROVIDERS.len()]);
        for edit in 0..EDITS {
            let index = edit % PROVIDERS.len();
            forms[index] = (forms[index] + rng.usize(1..3)) % 3;
            let providers =
                PROVIDERS.iter().zip(forms).map(|((path, texts), form)| (path.to_string(), texts[form].to_owned()));
            let users = USERS.map(|(name, text)| (format!("{name}.chiba"), format!("namespace {name}\n{text}")));
            project.set_files(providers.filter(|(_, text)| !text.is_empty()).chain(users).collect());

            let built = project.check();
            project.config.attributes = vec![format!("unused{seed}_{edit}")];
            let again = project.check();
            assert_eq!(built.diagnostics, again.diagnostics, "seed {seed}, forms {forms:?}");
            assert_eq!(again.steps, [], "seed {seed}, forms {forms:?}");
        }
    }
}
