//! What is wanted at the cursor, by the nodes around its word.

use chiba_sema::editor::draft::{Offers, Role};
use chiba_syntax::surface::Name;
use chiba_syntax::{Node, NodeKind as N, Span};

use super::keywords;
use crate::unfinished::Mended;

pub(super) fn gather(copy: &Mended, word: Span, offers: &mut Offers<'_, '_>) {
    let mut outwards: Vec<Node<'_>> = copy.tree.nodes_at(word.start).collect();
    outwards.reverse();
    let kinds: Vec<N> = outwards.iter().map(|node| node.kind()).collect();
    let names_of = |node: Node<'_>| -> Vec<Name> {
        let earlier = node.children_of(N::Name).filter(|name| name.span().end <= word.start);
        earlier.map(|name| copy.text_of(name).into()).collect()
    };
    let mut path = |node: Node<'_>, role: Role| match &names_of(node)[..] {
        [] => offers.names(role, node.span()),
        steps => offers.after_path(steps, role),
    };
    match kinds[..] {
        [N::Name, N::Use, ..] => path(outwards[1], Role::Import),
        [N::Name, N::VariantPat | N::RecordPat, ..] => path(outwards[1], Role::Pattern),
        [N::Name, N::Receiver, ..] => path(outwards[1], Role::Type),
        [N::Name, N::PathType, ..] => {
            path(outwards[1], Role::Type);
            if names_of(outwards[1]).is_empty() {
                let rows = outwards.iter().filter(|node| node.kind() == N::RowType);
                rows.filter_map(|row| row.child(N::Name)).for_each(|name| offers.row_name(copy.text_of(name)));
                offers.keywords(if kinds[2] == N::Bounds { &["send"] } else { &["dyn"] });
            }
        }
        [N::Name, N::UseGroup, ..] => {
            outwards[1].children_of(N::Name).for_each(|name| offers.exclude(copy.text_of(name)));
            offers.after_path(&names_of(outwards[2]), Role::Import);
        }
        [N::Name, N::MemberExpr, ..] => _ = offers.members(outwards[1].span()),
        [N::Name, N::Field, ..] => {
            let written = outwards[2].children_of(N::Field).filter_map(|field| field.child(N::Name));
            written.for_each(|name| offers.exclude(copy.text_of(name)));
            offers.record_fields(outwards[2].span());
        }
        // A new name is the user's to choose.
        [N::NamePat, N::LetStatement | N::ShiftExpr, ..] => {}
        [N::NamePat, N::Param, N::ParamList, N::Def, ..] => {
            let is_first = outwards[2].children().next().is_some_and(|param| param.span() == outwards[1].span());
            if is_first && outwards[3].child(N::Receiver).is_some() {
                offers.keywords(&["self"]);
            }
            offers.clause_patterns(word);
        }
        [N::NamePat, N::Param, ..] => {}
        [N::NamePat, ..] => offers.names(Role::Pattern, word),
        [N::NameExpr, N::RecordExpr, ..] => offers.names(Role::Type, word),
        [N::NameExpr, ..] => value(&outwards, &kinds, offers),
        [N::Skipped, ..] => offers.keywords(keywords::among_skipped(copy, word, &kinds)),
        _ => {}
    }
}

fn value(outwards: &[Node<'_>], kinds: &[N], offers: &mut Offers<'_, '_>) {
    let word = outwards[0].span();
    let is_alone =
        |block: Node<'_>| block.children_of(N::ExprStatement).count() + block.children_of(N::LetStatement).count() == 1;
    match kinds[1..] {
        [N::BinaryExpr, N::ExprStatement, N::Block, ..]
            if is_alone(outwards[3]) && outwards[1].span().start < word.start =>
        {
            if offers.record_fields(outwards[1].span()).is_some() {
                return;
            }
            offers.names(Role::Value, word);
        }
        [N::ExprStatement, N::Block, ..] if is_alone(outwards[2]) => {
            offers.names(Role::Value, word);
            offers.record_fields(outwards[2].span());
        }
        _ => offers.names(Role::Value, word),
    }
    keywords::in_expression(kinds).for_each(|list| offers.keywords(list));
}
