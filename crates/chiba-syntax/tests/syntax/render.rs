//! Bodies as compact text that shows their structure.

use chiba_syntax::surface::{Body, BracketArg, Expr, ExprId, Ident, Literal, Pat, PatId, Sign, Statement, TypeExpr};

fn join<T>(parts: impl IntoIterator<Item = T>, between: &str, show: impl FnMut(T) -> String) -> String {
    parts.into_iter().map(show).collect::<Vec<_>>().join(between)
}

fn annotation(ty: Option<&TypeExpr>) -> String {
    ty.map_or(String::new(), |ty| format!(": {ty}"))
}

fn label(label: Option<&Ident>) -> String {
    label.map_or(String::new(), |label| format!(":{}", label.name))
}

pub fn path(path: &[Ident]) -> String {
    join(path, ".", |step| step.name.to_string())
}

fn literal(literal: &Literal) -> String {
    match literal {
        Literal::Int { sign, magnitude, suffix } => {
            let digits = magnitude.map_or("huge".to_owned(), |magnitude| magnitude.to_string());
            format!("{}{digits}{}", if *sign == Sign::Minus { "-" } else { "" }, join(suffix, "", |s| format!("{s:?}")))
        }
        Literal::Float { digits, suffix } => format!("{digits}f{}", join(suffix, "", |s| format!("{s:?}"))),
        Literal::Bool(value) => value.to_string(),
        Literal::Rune(value) => format!("{value:?}"),
        Literal::String(text) => format!("{text:?}"),
        Literal::CString(text) => format!("c{text:?}"),
        Literal::Atom(name) => format!(":{name}"),
    }
}

fn pat(body: &Body, id: PatId) -> String {
    let list = |ids: &[PatId]| join(ids, ", ", |id| pat(body, *id));
    match &body[id] {
        Pat::Missing => "?".to_owned(),
        Pat::Wildcard => "_".to_owned(),
        Pat::Name(name) => name.to_string(),
        Pat::Literal(value) => literal(value),
        Pat::Tuple(parts) => format!("<{}>", list(parts)),
        Pat::Record { path: head, fields } => {
            format!("{}<{}>", path(head), join(fields, ", ", |(name, id)| format!("{}: {}", name.name, pat(body, *id))))
        }
        Pat::Variant { path: head, args } => format!("{}({})", path(head), list(args)),
        Pat::Bind { name, pattern } => format!("{name}@{}", pat(body, *pattern)),
    }
}

fn statement(body: &Body, statement: &Statement) -> String {
    match statement {
        Statement::Let { pattern, ty, value } => {
            format!("let {}{} = {};", pat(body, *pattern), annotation(ty.as_deref()), expr(body, *value))
        }
        Statement::Use(import) => format!("use {};", path(&import.path)),
        Statement::Expr(value) => format!("{};", expr(body, *value)),
    }
}

pub fn expr(body: &Body, id: ExprId) -> String {
    let e = |id: &ExprId| expr(body, *id);
    let form = |head: &str| {
        let mut text = format!("({head}");
        body[id].for_each_child(|child| text += &format!(" {}", e(&child)));
        text + ")"
    };
    let fields = |fields: &[(Ident, ExprId)]| join(fields, ", ", |(name, id)| format!("{}: {}", name.name, e(id)));
    match &body[id] {
        Expr::Missing => "?".to_owned(),
        Expr::Damaged(_) => "damaged".to_owned(),
        Expr::Literal(value) => literal(value),
        Expr::Interpolated(_) => form("text"),
        Expr::Prefixed { .. } => form("prefixed"),
        Expr::Name(name) => name.to_string(),
        Expr::Hole => "_".to_owned(),
        Expr::Tuple(parts) => format!("<{}>", join(parts, ", ", e)),
        Expr::Array(parts) => format!("[{}]", join(parts, ", ", e)),
        Expr::Record { head, fields: all } => format!("{}<{}>", join(head, "", e), fields(all)),
        Expr::Update { base, fields: all } => format!("<{} | {}>", e(base), fields(all)),
        Expr::Member { base, name } => format!("{}.{}", e(base), name.name),
        Expr::Brackets { base, args } => {
            let arg = |arg: &BracketArg| match arg {
                BracketArg::Expr(id) => e(id),
                BracketArg::Type(ty) => format!("type {ty}"),
            };
            format!("{}[{}]", e(base), join(args, ", ", arg))
        }
        Expr::Slice { .. } => form("slice"),
        Expr::Call { callee, args } => format!("{}({})", e(callee), join(args, ", ", e)),
        Expr::Deref(value) => format!("{}.*", e(value)),
        Expr::Unary(op, _) => form(op.symbol()),
        Expr::Binary(op, left, right) => format!("({} {} {})", e(left), op.symbol(), e(right)),
        Expr::Pipe { value, target } => format!("({} |> {})", e(value), e(target)),
        Expr::Assign { place, value } => format!("({} := {})", e(place), e(value)),
        Expr::Cast { value, ty } => format!("({} as {ty})", e(value)),
        Expr::Via(_) => form("via"),
        Expr::Lambda(lambda) => {
            let params = join(&lambda.params, ", ", |(id, ty)| pat(body, *id) + &annotation(ty.as_ref()));
            form(&format!("fn({params}){}", annotation(lambda.result.as_ref())))
        }
        Expr::Block { statements, tail } => {
            let parts = statements.iter().map(|s| statement(body, s)).chain(tail.iter().map(e));
            format!("{{{}}}", join(parts, " ", |part| part))
        }
        Expr::If { .. } => form("if"),
        Expr::IfLet { pattern, .. } => form(&format!("if-let {}", pat(body, *pattern))),
        Expr::Match { value, arms } => {
            let arms = join(arms, ", ", |arm| {
                let guard = join(&arm.guard, "", |guard| format!(" if {}", e(guard)));
                format!("{}{guard} => {}", pat(body, arm.pattern), e(&arm.body))
            });
            format!("(match {}: {arms})", e(value))
        }
        Expr::For { label: name, .. } => form(&format!("for{}", label(name.as_deref()))),
        Expr::Break(name) => format!("break{}", label(name.as_ref())),
        Expr::Continue(name) => format!("continue{}", label(name.as_ref())),
        Expr::Return(_) => form("return"),
        Expr::Reset { kind, tag, .. } => form(&format!("{kind:?}{}", label(tag.as_deref()))),
        Expr::Shift { tag, continuation, .. } => {
            form(&format!("shift{} {}", label(tag.as_deref()), pat(body, *continuation)))
        }
        Expr::Unsafe(_) => form("unsafe"),
        Expr::Asm => "asm".to_owned(),
        Expr::Attributed { attributes, .. } => form(&join(attributes, " ", |a| format!("#{}", a.name.name))),
    }
}
