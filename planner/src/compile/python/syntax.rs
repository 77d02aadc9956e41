//! Parses a plan, within bounds, into a tree that no longer shows how its strings were spelled.

use std::cell::{Cell, RefCell};
use std::mem;

use ruff_python_ast::token::TokenKind as Token;
use ruff_python_ast::visitor::transformer::{self, Transformer};
use ruff_python_ast::{self as ast, Expr, InterpolatedStringElement as Element, PySourceType, Stmt};
use ruff_python_parser::{Mode, lexer, parse_unchecked_source};
use ruff_text_size::{Ranged, TextRange, TextSize};

use crate::compile::error::{CompileError, Result, refuse};

pub(crate) struct Syntax {
    pub body: ast::Suite,
    /// Where each call expression ends, in order.
    pub call_ends: Vec<TextSize>,
}

pub(crate) fn parse(source: &str, deepest: usize) -> Result<Syntax> {
    // The estimate from tokens is rough, so it only keeps the parser safe. The tree is then measured exactly.
    let too_deep = |text: &str| tokens_nest_past(text, deepest * 10);
    if too_deep(source) {
        let ends: Vec<_> = source.match_indices('\n').map(|(end, _)| end).collect();
        let sound = ends.partition_point(|&end| !too_deep(source.get(..end).unwrap_or_default()));
        let start = sound.checked_sub(1).and_then(|last| ends.get(last)).map_or(0, |end| end + 1);
        return Err(CompileError::too_deep(TextRange::empty(TextSize::new(start as u32))));
    }
    let parsed = parse_unchecked_source(source, PySourceType::Python);
    let error = parsed.errors().first().map(|error| (error.location, error.error.to_string()));
    let mut body = parsed.into_suite();
    let tidy = Tidy { room: Cell::new(deepest), ..Tidy::default() };
    tidy.visit_body(&mut body);
    let cut = tidy.cut.borrow().first().map(Ranged::range);
    // Dropping recurses too, so what was cut off is taken apart a piece at a time.
    while let Some(mut piece) = tidy.next_piece() {
        tidy.visit_stmt(&mut piece);
    }
    if let Some((span, error)) = error {
        return refuse(span, format!("invalid syntax: {error}"), "Write the plan as valid Python, with no prose.");
    }
    if let Some(span) = cut {
        return Err(CompileError::too_deep(span));
    }
    let mut call_ends = tidy.call_ends.into_inner();
    call_ends.sort();
    Ok(Syntax { body, call_ends })
}

/// What stands between a pair of brackets.
#[derive(Default)]
struct Level {
    /// The nesting around the opening bracket.
    outer: usize,
    /// The operators since the last comma. Each may put all that came before it one level down.
    operators: usize,
    /// A lambda's commas do not end it.
    lambdas: usize,
    /// The deepest bracket closed since the last comma.
    inner: usize,
    deepest: usize,
}

fn tokens_nest_past(source: &str, limit: usize) -> bool {
    let mut tokens = lexer::lex(source, Mode::Module);
    let (mut open, mut level, mut indentation) = (vec![], Level::default(), 0_usize);
    loop {
        match tokens.next_token() {
            Token::EndOfFile => return false,
            Token::Indent => indentation += 1,
            Token::Dedent => indentation = indentation.saturating_sub(1),
            Token::Newline | Token::Semi if open.is_empty() => level = Level::default(),
            Token::Comma => (level.operators, level.inner) = (0, 0),
            Token::Lambda => level.lambdas += 1,
            bracket @ (Token::Lpar | Token::Lsqb | Token::Lbrace) => {
                level.operators += usize::from(bracket != Token::Lbrace);
                let outer = level.outer + level.operators + level.lambdas + 1;
                open.push(mem::replace(&mut level, Level { outer, ..Level::default() }));
            }
            Token::Rpar | Token::Rsqb | Token::Rbrace => {
                if let Some(around) = open.pop() {
                    let closed = mem::replace(&mut level, around);
                    level.inner = level.inner.max(closed.deepest + 1);
                }
            }
            token if token.is_operator() || token.is_non_soft_keyword() => level.operators += 1,
            _ => {}
        }
        let depth = level.operators + level.lambdas + level.inner;
        level.deepest = level.deepest.max(depth);
        if indentation + level.outer + depth > limit {
            return true;
        }
    }
}

/// Cuts off what nests too deeply, notes the calls, and gives each string one spelling.
#[derive(Default)]
struct Tidy {
    room: Cell<usize>,
    cut: RefCell<Vec<Stmt>>,
    call_ends: RefCell<Vec<TextSize>>,
}

impl Tidy {
    fn next_piece(&self) -> Option<Stmt> {
        self.room.set(16);
        self.cut.borrow_mut().pop()
    }

    fn descend(&self, walk: impl FnOnce()) {
        self.room.set(self.room.get() - 1);
        walk();
        self.room.set(self.room.get() + 1);
    }
}

impl Transformer for Tidy {
    fn visit_stmt(&self, statement: &mut Stmt) {
        if self.room.get() == 0 {
            let pass = Stmt::Pass(ast::StmtPass { range: statement.range(), node_index: Default::default() });
            return self.cut.borrow_mut().push(mem::replace(statement, pass));
        }
        self.descend(|| transformer::walk_stmt(self, statement));
    }

    fn visit_expr(&self, expr: &mut Expr) {
        let (range, node_index) = (expr.range(), ast::AtomicNodeIndex::default());
        if self.room.get() == 0 {
            let value = Box::new(mem::replace(expr, Expr::NoneLiteral(ast::ExprNoneLiteral::default())));
            return self.cut.borrow_mut().push(Stmt::Expr(ast::StmtExpr { range, node_index, value }));
        }
        self.descend(|| transformer::walk_expr(self, expr));
        match expr {
            Expr::Call(_) => self.call_ends.borrow_mut().push(range.end()),
            Expr::StringLiteral(string) => {
                let (value, flags) = (string.value.to_str().into(), ast::StringLiteralFlags::empty());
                *expr = ast::StringLiteral { range, node_index, value, flags }.into();
            }
            Expr::FString(string) => {
                let parts = string.value.iter_mut().flat_map(|part| match part {
                    ast::FStringPart::Literal(literal) => vec![literal_element(&literal.value, literal.range)],
                    ast::FStringPart::FString(part) => take(&mut part.elements),
                });
                let (elements, flags) = (tidy_elements(parts), ast::FStringFlags::empty());
                *expr = ast::FString { range, node_index, elements, flags }.into();
            }
            _ => {}
        }
    }
}

fn literal_element(text: &str, range: TextRange) -> Element {
    Element::Literal(ast::InterpolatedStringLiteralElement {
        range,
        node_index: Default::default(),
        value: text.into(),
    })
}

fn take(elements: &mut ast::InterpolatedStringElements) -> Vec<Element> {
    elements.iter_mut().map(|element| mem::replace(element, literal_element("", TextRange::default()))).collect()
}

/// Joins neighbouring texts, and spells out `{x=}`, whose spacing is part of its meaning.
fn tidy_elements(elements: impl IntoIterator<Item = Element>) -> ast::InterpolatedStringElements {
    let (mut tidied, mut text, mut range) = (vec![], String::new(), TextRange::default());
    for element in elements {
        range = element.range();
        match element {
            Element::Literal(literal) => text += &literal.value,
            Element::Interpolation(mut field) => {
                if let Some(debug) = field.debug_text.take() {
                    text += debug.as_str();
                    if field.conversion == ast::ConversionFlag::None && field.format_spec.is_none() {
                        field.conversion = ast::ConversionFlag::Repr;
                    }
                }
                if let Some(spec) = &mut field.format_spec {
                    spec.elements = tidy_elements(take(&mut spec.elements));
                }
                tidied.extend((!text.is_empty()).then(|| literal_element(&mem::take(&mut text), range)));
                tidied.push(Element::Interpolation(field));
            }
        }
    }
    tidied.extend((!text.is_empty()).then(|| literal_element(&text, range)));
    tidied.into()
}
