use chiba_syntax::{NodeKind, TokenKind, parse};

#[test]
fn the_dump_shows_nodes_tokens_and_comments() {
    let text = "def x = /* c */ -y";
    let expected = r#"File@0..18
  Def@0..18
    Def@0..3 "def"
    Name@4..5
      Ident@4..5 "x"
    Eq@6..7 "="
    BlockComment@8..15 "/* c */"
    DefBody@16..18
      UnaryExpr@16..18
        Minus@16..17 "-"
        NameExpr@17..18
          Ident@17..18 "y"
"#;
    assert_eq!(parse(text).dump(text), expected);
}

#[test]
fn an_offset_finds_its_token_and_nodes() {
    let tree = parse("def x = a + b // c");
    let kinds = [8, 9, 15, 18].map(|offset| tree.token_at(offset).map(|token| token.kind));
    assert_eq!(kinds, [Some(TokenKind::Ident), Some(TokenKind::Whitespace), Some(TokenKind::LineComment), None]);
    let path: Vec<_> = tree.nodes_at(12).map(|node| node.kind()).collect();
    assert_eq!(path, [NodeKind::File, NodeKind::Def, NodeKind::DefBody, NodeKind::BinaryExpr, NodeKind::NameExpr]);
}

#[test]
fn an_item_has_the_doc_comments_above_it() {
    let text = "/// one\r\n// plain\n/// two\n#[x]\ndef f() = 1";
    let tree = parse(text);
    let def = tree.root().child(NodeKind::Def).unwrap();
    assert_eq!(def.doc_comments().map(|doc| &text[doc.span.range()]).collect::<Vec<_>>(), ["/// one", "/// two"]);
}
