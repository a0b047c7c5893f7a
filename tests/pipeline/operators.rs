//! What an edit of an operator method, or of a `send` mark, runs again.

use crate::harness::{MAIN, Project};

const COIN: &str = "\
namespace coin
type Coin = { n: i64 }
def Coin.op_add(self, other: Coin): Coin = Coin { n: self.n + other.n }
";

const USER: &str = "\
def double[T: send](x: T): T = x + x
def main(): i64 = if (double(coin.Coin { n: 1 }), 0) == (coin.Coin { n: 3 }, 0) { 1 } else { 0 }
";

fn project() -> Project {
    Project::of_files(&[(MAIN, USER), ("coin.chiba", COIN)]).built()
}

#[test]
fn an_edit_of_an_operator_method_spares_its_users() {
    let mut project = project();
    project.edit("other.n }", "other.n + 1 }").assert_clean().assert_ran(&[("coin.Coin.op_add", "cir bir lir code")]);
    assert_eq!(project.run(), 1);
}

#[test]
fn a_new_op_eq_reaches_the_aggregates_that_hold_its_type() {
    let mut project = project();
    assert_eq!(project.run(), 0);
    project.edit("def Coin.op_add", "def Coin.op_eq(self, other: Coin): bool = true\ndef Coin.op_add").assert_clean();
    assert_eq!(project.run(), 1);
}

#[test]
fn a_send_mark_is_checked_and_makes_no_code() {
    let mut project = project();
    project.edit("type Coin =", "type Coin send =").assert_clean().assert_ran(&[]);
    project.edit("Coin send", "Coin !send").assert_says("`Coin` is not `send`");
}
