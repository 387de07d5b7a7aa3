//! Expressions: as values where they are constant, and in a normal form otherwise.

use pgcliff_catalog::{Datum, Expression, KeyPart, Name};
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::tree::{Tree, identifier};

/// The columns that an expression may read, with their values.
pub(super) type Scope<'a> = &'a [(Name, Datum)];

pub(super) fn string(node: &SyntaxNode) -> Option<String> {
    let token = node.tokens().last()?;
    let text = token.text().trim_start_matches(['e', 'E']);
    Some(text.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'"))
}

pub(super) fn value(node: &SyntaxNode, scope: Scope) -> Datum {
    evaluate(node, scope).unwrap_or_else(|| Datum::Unknown(node.words().into()))
}

pub(super) fn integer(node: &SyntaxNode, scope: Scope) -> Option<i64> {
    match evaluate(node, scope)? {
        Datum::Number(number) if number % Datum::ONE == 0 => (number / Datum::ONE).try_into().ok(),
        _ => None,
    }
}

fn evaluate(node: &SyntaxNode, scope: Scope) -> Option<Datum> {
    let operator = || {
        node.children_with_tokens()
            .filter_map(|child| child.into_token())
            .find(super::tree::is_significant)
            .map(|token| token.kind())
    };
    match node.kind() {
        LITERAL if node.has(NULL_KW) => Some(Datum::Null),
        LITERAL => {
            string(node).map(|text| Datum::Text(text.into())).or_else(|| Datum::parse_number(&node.words()))
        }
        NAME_REF | FIELD_EXPR => match &*node.name() {
            "minvalue" => Some(Datum::MinValue),
            "maxvalue" => Some(Datum::MaxValue),
            name => scope.iter().find(|(column, _)| &**column == name).map(|(_, value)| value.clone()),
        },
        PAREN_EXPR | CAST_EXPR | TARGET | ARG => node.children().find_map(|child| evaluate(&child, scope)),
        PREFIX_EXPR => match (operator()?, evaluate(&node.first_child()?, scope)?) {
            (MINUS, Datum::Number(number)) => number.checked_neg().map(Datum::Number),
            (PLUS, number) => Some(number),
            _ => None,
        },
        BIN_EXPR => {
            let (left, right) = (integer(&node.first_child()?, scope)?, integer(&node.last_child()?, scope)?);
            let result = match operator()? {
                PLUS => left.checked_add(right),
                MINUS => left.checked_sub(right),
                STAR => left.checked_mul(right),
                SLASH => left.checked_div(right),
                PERCENT => left.checked_rem(right),
                _ => None,
            };
            result.map(Datum::integer)
        }
        _ => None,
    }
}

fn without_parentheses(node: &SyntaxNode) -> SyntaxNode {
    node.first_child()
        .filter(|_| node.kind() == PAREN_EXPR)
        .map_or(node.clone(), |inner| without_parentheses(&inner))
}

/// Columns are taken out of the text, so that renaming one leaves the text true.
pub(super) fn expression(node: &SyntaxNode) -> Expression {
    let (mut text, mut names) = (String::new(), Vec::new());
    for token in node.tokens().filter(|token| !matches!(token.kind(), L_PAREN | R_PAREN)) {
        let name = token.parent().filter(|parent| parent.kind() == NAME_REF);
        if name.is_some_and(|name| name.parent().is_none_or(|outer| outer.kind() != CALL_EXPR)) {
            names.push(identifier(token.text()));
            text.push('?');
        } else if token.kind() == STRING {
            text.push_str(token.text());
        } else {
            text.push_str(&identifier(token.text()));
        }
        text.push(' ');
    }
    let call = Some(without_parentheses(node)).filter(|inner| inner.kind() == CALL_EXPR);
    Expression {
        text: text.into(),
        names,
        function: call.and_then(|call| call.first_child()).map(|function| function.name()),
    }
}

/// The parts of an index's or a partition's key. Each item opens with its expression.
pub(super) fn key_parts(items: impl Iterator<Item = SyntaxNode>) -> Vec<KeyPart> {
    let part = |node: SyntaxNode| match without_parentheses(&node) {
        inner if inner.kind() == NAME_REF => KeyPart::Column(inner.name()),
        inner => KeyPart::Expression(expression(&inner)),
    };
    items.filter_map(|item| item.first_child()).map(part).collect()
}
