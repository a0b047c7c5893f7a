use chiba_ide::{Role, definition, highlights, references};

use crate::fixture::Fixture;
use crate::marks::check_ranges;

#[track_caller]
fn defined(source: &str) {
    check_ranges(source, definition);
}

#[track_caller]
fn mentioned(source: &str) {
    check_ranges(source, |view, file, at| references(view, file, at).into_iter().map(|it| it.location).collect());
}

#[test]
fn a_local_is_told_from_those_that_it_hides() {
    mentioned(r#"def f(x: i64) = { let «x» = x + 1; let g = (x) => x; "${«x$0»} ${g(«x»)}" }"#);
    defined("def f(«x»: i64) = { let x = $0x + 1; x }");
}

#[test]
fn a_function_is_defined_at_each_clause() {
    defined("def «f»(0) = 1\ndef other() = 2\ndef «f»(n) = $0f(n - 1)");
}

#[test]
fn types_and_their_parameters_are_found_in_every_clause() {
    mentioned("data «L$0» = { N, C(«L») }\ndef «L».len(N: «L»): i64 = 0\ndef «L».len(C(r): «L»): i64 = «L».len(r)");
    mentioned("def f[«T»](0, x: «T»): «T$0» = x\ndef f[«T»](n, x: «T») = f[«T»](n - 1, x)\ndef g[T](x: T) = x");
    defined("def Option[«U»].pair(self): (U, $0U) = (self.unwrap(), self.unwrap())");
}

#[test]
fn an_alias_is_not_its_target() {
    defined("type P = { x: i64 }\ntype «Q» = P\ndef f() = $0Q { x: 1 }");
}

#[test]
fn a_field_is_found_in_every_form() {
    mentioned(
        "type P = { «x$0»: i64, y: i64 }
        type Other = { x: i64 }
        def make(x: i64): P = { «x», y: 0 }
        def all(p: P, cell: Ref[P], other: Other) = {
            let P { «x» } = P { «x»: other.x, y: p.«x» }
            let { «x»: again } = {p | «x»: x}
            cell.«x» := again
        }",
    );
}

#[test]
fn shorthand_leads_to_the_field_and_the_value() {
    defined("type P = { «x»: i64 }\ndef f(p: P) = { let P { $0x } = p; x }");
    defined("def f(«x»: i64) = P { $0x }\ntype P = { «x»: i64 }");
}

#[test]
fn a_method_is_told_by_its_receiver() {
    mentioned(
        "type A = { n: i64 }
        def A.«size»(self) = 1
        def bool.size(self) = 2
        def f(a: A) = a.«si$0ze»() + true.size() + A.«size»(a)",
    );
    defined("def Ptr[u8].width(self) = 1\ndef Ptr[u16].«width»(self) = 2\ndef f(p: Ptr[u16]) = p.$0width()");
}

#[test]
fn a_constructor_is_found_in_values_and_patterns() {
    mentioned(
        "data S = { «Dot$0», Line(i64) }
        def S.f(self) = match self { «Dot» => S.«Dot», S.«Dot» => «Dot», Self.«Dot» => Self.«Dot», _ => self }",
    );
}

#[test]
fn imports_and_reexports_lead_to_the_item() {
    mentioned(
        "//- a.chiba
        namespace lib.deep
        def «f»() = 1
        def g() = 2
        //- b.chiba
        namespace lib
        public use lib.deep.{«f», g}
        //- c.chiba
        use lib.*
        def one() = «f$0»() + lib.«f»() + { use lib.deep.«f»; «f»() }
        //- d.chiba
        namespace other
        def f() = lib.deep.«f»()",
    );
}

#[test]
fn each_step_of_a_path_is_a_namespace() {
    mentioned(
        "//- a.chiba
        namespace lib.«deep»
        def f() = 1
        namespace inner { def g() = 2 }
        //- b.chiba
        use lib.«deep»
        use lib.«deep».inner.*
        def h() = «de$0ep».f() + lib.«deep».inner.g()",
    );
    defined("namespace «inner» { def g() = 2 }\ndef f() = in$0ner.g()");
}

#[test]
fn labels_and_tags_are_names() {
    mentioned("def f() = for :«outer» { for :inner { break $0:«outer» }; continue :«outer» }");
    defined("def f() = reset :«out» { 1 + reset { shift :o$0ut _ { 7 } } }");
}

#[test]
fn operators_and_prefixes_lead_to_their_functions() {
    mentioned("type V = { x: i64 }\ndef V.«op_add»(self, o: V): V = o\ndef f(a: V) = (a) «$0+» a");
    defined("#[string_literal(\"sql\")]\ndef «query»(text: String) = text\ndef f() = s$0ql\"a\"");
}

#[test]
fn the_members_of_rows_and_plain_records_lead_to_where_they_are_written() {
    defined("def f(v: {r | n: i64}) = v.n\ndef g(v: {r | «n»: i64}) = v.$0n");
    defined("type S = dyn {r | «area»: () => i64}\ndef f(s: S) = s.$0area()");
    defined("def f() = { let p = {«x»: 1, y: 2}; p.$0x }");
}

#[test]
fn a_definition_may_be_in_the_prelude() {
    let [found] = &Fixture::new("def f() = So$0me(1)").ask(definition)[..] else { panic!("not one definition") };
    assert_eq!((&*found.file, &found.source[found.range.clone()]), ("<prelude>/option.chiba", "Some"));
}

#[test]
fn references_follow_edits() {
    let mut fixture = Fixture::new("namespace a\ndef $0f() = 1\n//- b.chiba\nnamespace b\ndef g() = 1");
    assert_eq!(fixture.ask(references).len(), 1);
    fixture.set_file("b.chiba", "namespace b\ndef g() = a.f()");
    assert_eq!(fixture.ask(references).len(), 2);
}

#[test]
fn highlights_tell_reads_from_writes() {
    let found = Fixture::new("def f() = { let $0n = Ref.new(0); n := n.* + 1 }").ask(highlights);
    assert_eq!(found.iter().map(|it| it.1).collect::<Vec<_>>(), [Role::Definition, Role::Write, Role::Read]);
}
