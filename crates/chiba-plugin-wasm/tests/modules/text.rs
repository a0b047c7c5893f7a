//! Fragments as WAT.

use chiba_plugin::{Artifact, Plugin};
use chiba_plugin_wasm::Wasm;

use crate::fragment;

const UNIT: &str = "fn main.f(i64): i64 {
    b0(%0: i64):
      %1: i64 = call main.g[i64](%0)
      tail_call main.f(%1)
    }";

#[test]
fn a_callee_is_named_and_quoted_where_it_must_be() {
    let text = Wasm::default().show_artifact(&fragment(UNIT)).unwrap();
    assert!(text.starts_with("(func $main.f (param i64) (result i64)\n") && text.ends_with("\n)\n"), "{text}");
    assert!(text.contains(" call $\"main.g[i64]\"\n"), "{text}");
}

#[test]
fn a_damaged_fragment_is_shown_or_refused() {
    let whole = fragment(UNIT).bytes;
    let show = |bytes: &[u8]| Wasm::default().show_artifact(&Artifact::new("f", bytes));
    for at in 0..whole.len() {
        assert_eq!(show(&whole[..at]), None);
        for byte in [0, 1, 0x0b, 0x7f, 0xff] {
            let text = show(&[&whole[..at], &[byte], &whole[at + 1..]].concat());
            assert!(text.is_none_or(|text| text.is_empty() || text.starts_with("(func $")));
        }
    }
}
