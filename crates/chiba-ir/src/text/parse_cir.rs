//! Reading CIR from text.

use std::str::FromStr;

use super::cursor::{Cursor, ParseError, Parsed};
use super::file::File;
use super::implied::{Locals, implied_type};
use super::spelling::BINARY;
use super::{BRACES, PARENS, SQUARE};
use crate::cir::{
    Arm, Const, DelimiterId, Expr, ExprKind, Function, FunctionKind, Intrinsic, LocalId, LoopId, Origin, Param,
    Pattern, PatternKind, Statement, UnaryOp, Unit,
};
use crate::{ContinuationKind, Name, Type};

impl FromStr for Unit {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Self> {
        Parser::read_all(text, |parser| {
            let mut functions = Vec::new();
            while !parser.rest().is_empty() {
                functions.push(parser.function()?.0);
            }
            Ok(Self::new(functions))
        })
    }
}

impl FromStr for File<Function> {
    type Err = ParseError;

    fn from_str(text: &str) -> Parsed<Self> {
        Self::read(text, |parser: &mut Parser<'_>| parser.function())
    }
}

type Parser<'a> = Cursor<'a, FunctionState>;

#[derive(Default)]
struct FunctionState {
    locals: Locals,
    /// The written origins and the offsets. Until its function is complete, an expression's origin is a position in
    /// this list counted from one, or [`UNMARKED`], since text does not come in preorder.
    marks: Vec<(Option<Origin>, usize)>,
}

const UNMARKED: Origin = Origin(0);

/// An expression whose type may still be written after it.
struct Node {
    kind: ExprKind,
    ty: Option<Type>,
    origin: Origin,
}

impl Node {
    fn typed(kind: ExprKind, ty: Option<Type>) -> Self {
        Self { kind, ty, origin: UNMARKED }
    }
}

impl Parser<'_> {
    /// With the offset of each expression, in preorder.
    fn function(&mut self) -> Parsed<(Function, Vec<usize>)> {
        self.state = FunctionState::default();
        let mut attributes = Vec::new();
        while self.at("#[") {
            attributes.extend(self.attributes()?);
        }
        let kind = self.word("`fn` or `static`", |word| match word {
            "fn" => Some(FunctionKind::Function),
            "static" => Some(FunctionKind::Static),
            _ => None,
        })?;
        let symbol = self.symbol()?;
        let params = self.optional_list(PARENS, Self::param)?;
        let result = self.annotation()?;
        let mut body = self.after("=", Self::expr)?;
        let offsets = self.resolve_origins(&mut body);
        Ok((Function { symbol, kind, attributes, params, result, body }, offsets))
    }

    fn resolve_origins(&self, body: &mut Expr) -> Vec<usize> {
        let (mut next, mut offsets) = (Origin(0), Vec::new());
        body.walk_mut(&mut |expr| {
            let mark = expr.origin.0.checked_sub(1).map(|mark| self.state.marks[mark as usize]);
            let (written, offset) = mark.unwrap_or((None, offsets.last().copied().unwrap_or_default()));
            offsets.push(offset);
            expr.origin = written.unwrap_or(next);
            next = Origin(expr.origin.0.wrapping_add(1));
        });
        offsets
    }

    fn param(&mut self) -> Parsed<Param> {
        let param = Param::new(LocalId(self.after("%", Self::index)?), self.annotation()?);
        self.state.locals.insert(param.local, param.ty.clone());
        Ok(param)
    }

    fn loop_id(&mut self) -> Parsed<LoopId> {
        self.after("#", Self::index).map(LoopId)
    }

    fn delimiter(&mut self) -> Parsed<DelimiterId> {
        self.after("#", Self::index).map(DelimiterId)
    }

    fn reset(&mut self, kind: ContinuationKind) -> Parsed<ExprKind> {
        Ok(ExprKind::Reset { id: self.delimiter()?, kind, body: self.boxed()? })
    }

    fn args(&mut self) -> Parsed<Vec<Expr>> {
        self.list(PARENS, Self::expr)
    }

    fn fields(&mut self) -> Parsed<Vec<(Name, Expr)>> {
        self.list(BRACES, |this| Ok((this.name()?, this.after("=", Self::expr)?)))
    }

    fn boxed(&mut self) -> Parsed<Box<Expr>> {
        self.expr().map(Box::new)
    }

    fn expr(&mut self) -> Parsed<Expr> {
        let (start, node) = (self.offset(), self.annotated()?);
        self.finish(start, node)
    }

    fn finish(&self, start: usize, Node { kind, ty, origin }: Node) -> Parsed<Expr> {
        match (ty, kind) {
            (Some(ty), kind) => Ok(Expr::new(kind, ty, origin)),
            (None, ExprKind::Local(local)) => self.fail_at(start, format!("`{local}` is not bound here")),
            (None, ExprKind::Const(_)) => self.fail_at(start, "this integer needs a suffix, such as `i64`".into()),
            (None, _) => self.expected("`:` and the type of the expression"),
        }
    }

    fn implied(&self, kind: ExprKind) -> Node {
        let ty = implied_type(&kind, &self.state.locals);
        Node::typed(kind, ty)
    }

    fn annotated(&mut self) -> Parsed<Node> {
        let offset = self.offset();
        let mark = if self.eat("^") { Some(Origin(self.index()?)) } else { None };
        let mut node = self.postfix()?;
        if self.eat(":") {
            node.ty = Some(self.ty()?);
        }
        if mark.is_some() || node.origin == UNMARKED {
            self.state.marks.push((mark, offset));
            node.origin = Origin(self.state.marks.len() as u32);
        }
        Ok(node)
    }

    fn postfix(&mut self) -> Parsed<Node> {
        self.nested(|this| {
            let (start, mut node) = (this.offset(), this.primary()?);
            while this.at(".") {
                this.deepen()?;
                let base = Box::new(this.finish(start, node)?);
                let name = this.after(".", Self::name)?;
                node = this.implied(ExprKind::Field { base, name });
            }
            Ok(node)
        })
    }

    fn primary(&mut self) -> Parsed<Node> {
        if self.eat("(") {
            return self.in_parens();
        }
        if let Some((value, ty)) = self.literal()? {
            return Ok(Node::typed(ExprKind::Const(value), ty));
        }
        let kind = self.form()?(self)?;
        Ok(self.implied(kind))
    }

    /// Picks the reader for what starts here. Each has its own function, so that deep nesting takes little stack.
    fn form(&mut self) -> Parsed<Form> {
        Ok(match self.rest().chars().next() {
            Some('%') => |it| Ok(ExprKind::Local(LocalId(it.after("%", Parser::index)?))),
            Some('[') => |it| it.list(SQUARE, Parser::expr).map(ExprKind::Array),
            Some('{') => |it| it.block(),
            Some('#') => |it| Ok(ExprKind::Attributed { attributes: it.attributes()?, value: it.boxed()? }),
            Some('@') => |it| {
                let op = it.after("@", |it| it.word("an intrinsic", Intrinsic::from_name))?;
                Ok(ExprKind::Intrinsic { op, args: it.args()? })
            },
            _ if UnaryOp::from_word(self.peek_word()).is_some() => |it| {
                let unary = ExprKind::Unary(it.word("an operator", UnaryOp::from_word)?, it.after("(", Parser::boxed)?);
                it.expect(")").map(|()| unary)
            },
            _ => self.word("an expression", keyword_form)?,
        })
    }

    /// Reads on from `(`: `()`, a tuple, an operator, a cast or mere grouping.
    fn in_parens(&mut self) -> Parsed<Node> {
        if self.eat(")") {
            return Ok(Node::typed(ExprKind::Const(Const::Unit), Some(Type::Unit)));
        }
        if self.eat(",") {
            return self.expect(")").map(|()| self.implied(ExprKind::Tuple(Vec::new())));
        }
        let (start, first) = (self.offset(), self.annotated()?);
        if self.eat(")") {
            return Ok(first);
        }
        let first = self.finish(start, first)?;
        if self.eat(",") {
            let items = self.rest_of_list(vec![first], ")", Self::expr)?;
            return Ok(self.implied(ExprKind::Tuple(items)));
        }
        let node = if self.eat_word("as") {
            Node::typed(ExprKind::Cast(Box::new(first)), Some(self.ty()?))
        } else if let Some(&(op, ..)) = BINARY.iter().find(|(_, sign, _)| self.eat(sign)) {
            let second = self.boxed()?;
            self.implied(ExprKind::Binary(op, Box::new(first), second))
        } else {
            return self.expected("an operator, `as`, `,` or `)`");
        };
        self.expect(")").map(|()| node)
    }

    fn block(&mut self) -> Parsed<ExprKind> {
        self.expect("{")?;
        let mut statements = Vec::new();
        loop {
            statements.push(if self.eat_word("let") {
                Statement::Let(self.pattern(None)?, self.after("=", Self::expr)?)
            } else {
                let value = self.expr()?;
                if self.eat("}") {
                    return Ok(ExprKind::Block { statements, value: Box::new(value) });
                }
                Statement::Expr(value)
            });
            self.expect(";")?;
        }
    }

    fn arm(&mut self, tested: &Type) -> Parsed<Arm> {
        let pattern = self.pattern(Some(tested))?;
        let guard = if self.eat_word("if") { Some(self.expr()?) } else { None };
        Ok(Arm::new(pattern, guard, self.after("->", Self::expr)?))
    }

    fn pattern(&mut self, tested: Option<&Type>) -> Parsed<Pattern> {
        self.nested(|this| if this.at("%") { this.binding_pattern() } else { this.testing_pattern(tested) })
    }

    fn binding_pattern(&mut self) -> Parsed<Pattern> {
        let Param { local, ty } = self.param()?;
        let kind = if self.eat("@") {
            PatternKind::As(local, Box::new(self.pattern(Some(&ty))?))
        } else {
            PatternKind::Bind(local)
        };
        Ok(Pattern::new(kind, ty))
    }

    fn testing_pattern(&mut self, tested: Option<&Type>) -> Parsed<Pattern> {
        let (kind, shown) = if self.eat_word("_") {
            (PatternKind::Wildcard, None)
        } else if self.eat(".") {
            (
                PatternKind::Variant { name: self.name()?, args: self.optional_list(PARENS, |it| it.pattern(None))? },
                None,
            )
        } else if self.at("{") {
            (
                PatternKind::Fields(self.list(BRACES, |it| Ok((it.name()?, it.after("=", |it| it.pattern(None))?)))?),
                None,
            )
        } else if self.eat("(") {
            self.expect(")")?;
            (PatternKind::Const(Const::Unit), Some(Type::Unit))
        } else if let Some((value, shown)) = self.literal()? {
            (PatternKind::Const(value), shown)
        } else {
            return self.expected("a pattern");
        };
        match shown.or_else(|| tested.cloned()) {
            Some(ty) if !self.at(":") => Ok(Pattern::new(kind, ty)),
            _ => Ok(Pattern::new(kind, self.annotation()?)),
        }
    }
}

type Form = fn(&mut Parser<'_>) -> Parsed<ExprKind>;

/// The reader for what follows a keyword.
fn keyword_form(keyword: &str) -> Option<Form> {
    Some(match keyword {
        "static" => |it| it.path().map(ExprKind::Static),
        "call" => |it| Ok(ExprKind::Call { callee: it.symbol()?, args: it.args()? }),
        "apply" => |it| {
            let (start, callee) = (it.offset(), it.postfix()?);
            Ok(ExprKind::Apply { callee: Box::new(it.finish(start, callee)?), args: it.args()? })
        },
        "foreign" => |it| Ok(ExprKind::Foreign { import: Box::new(it.import()?), args: it.args()? }),
        "closure" => |it| Ok(ExprKind::Closure { params: it.list(PARENS, Parser::param)?, body: it.boxed()? }),
        "record" => |it| it.fields().map(ExprKind::Record),
        "variant" => |it| Ok(ExprKind::Variant { name: it.name()?, args: it.optional_list(PARENS, Parser::expr)? }),
        "update" => |it| Ok(ExprKind::Update { base: it.boxed()?, fields: it.fields()? }),
        "if" => |it| {
            let condition = it.boxed()?;
            it.expect_word("then")?;
            let then = it.boxed()?;
            it.expect_word("else")?;
            Ok(ExprKind::If { condition, then, otherwise: it.boxed()? })
        },
        "match" => |it| {
            let value = it.boxed()?;
            Ok(ExprKind::Match { arms: it.list(BRACES, |it| it.arm(&value.ty))?, value })
        },
        "loop" => |it| Ok(ExprKind::Loop { id: it.loop_id()?, body: it.boxed()? }),
        "reset" => |it| it.reset(ContinuationKind::OneShot),
        "resetn" => |it| it.reset(ContinuationKind::MultiShot),
        "shift" => |it| {
            let (delimiter, continuation) = (it.delimiter()?, Box::new(it.after("(", Parser::param)?));
            Ok(ExprKind::Shift { delimiter, continuation, body: it.after(")", Parser::boxed)? })
        },
        "break" => |it| it.loop_id().map(ExprKind::Break),
        "continue" => |it| it.loop_id().map(ExprKind::Continue),
        "return" => |it| it.boxed().map(ExprKind::Return),
        _ => return None,
    })
}
