use chiba_ide::{DocumentSymbol, MOST_SYMBOLS, document_symbols, workspace_symbols};

use crate::fixture::Fixture;

fn outline(symbols: &[DocumentSymbol], depth: usize, out: &mut Vec<String>) {
    for DocumentSymbol { name, detail, kind, range, name_range, children } in symbols {
        assert!(range.start <= name_range.start && name_range.end <= range.end);
        out.push(format!("{}{kind:?} {name} {detail}", "  ".repeat(depth)).trim_end().into());
        outline(children, depth + 1, out);
    }
}

#[test]
fn a_files_symbols_are_nested_and_its_clauses_joined() {
    let mut fixture = Fixture::new(
        "namespace a.b
        type P = { x: i64 }
        def P.get(self,
            by: i64): i64 = 1
        namespace inner {
            data D = { A(i64), B }
            def f(0) = 0
            def f(n) = n
        }
        def N: u8 = 1
        def unfinished(",
    );
    let mut found = Vec::new();
    outline(&fixture.ask(|view, file, _| document_symbols(view, file)), 0, &mut found);
    let expected = [
        "Namespace a.b",
        "Record P",
        "  Field x i64",
        "Method P.get (self, by: i64): i64",
        "Namespace inner",
        "  Data D",
        "    Constructor A (i64)",
        "    Constructor B",
        "  Function f (0)",
        "Static N u8",
        "Function unfinished (",
    ];
    assert_eq!(found, expected);
}

fn search(fixture: &mut Fixture, query: &str) -> Vec<String> {
    let found = fixture.ask(|view, _, _| workspace_symbols(view, query));
    found.iter().map(|it| format!("{} {}", it.container, it.name)).collect()
}

#[test]
fn workspace_symbols_are_fuzzy_with_the_best_first() {
    let mut fixture = Fixture::new(
        "namespace zoo\ndef wake_a_lazy_russ() = 1\ndef old_walrus() = 1\ndef walruses() = 1\ndata D = { Walrus }
        def D.walrus(self) = 1\ndef seal() = 1",
    );
    let expected = ["zoo D.walrus", "zoo.D Walrus", "zoo walruses", "zoo old_walrus", "zoo wake_a_lazy_russ"];
    assert_eq!(search(&mut fixture, "walrus"), expected);
    assert_eq!(search(&mut fixture, "zoo.sea"), ["zoo seal"]);
    assert_eq!(search(&mut fixture, "println")[0], "std println");
}

#[test]
fn workspace_symbols_are_capped() {
    let source: String = (0..2 * MOST_SYMBOLS).map(|number| format!("def step{number}() = 1\n")).collect();
    let found = search(&mut Fixture::new(&source), "");
    assert_eq!((found.len(), &*found[0]), (MOST_SYMBOLS, "main step0"));
}
