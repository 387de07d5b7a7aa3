//! Choosing the recipe for a statement, and reading its parts.

use pgcliff_catalog::Oid;
use pgcliff_sql::queries::SyntaxKind::*;
use pgcliff_sql::queries::{self, SyntaxElement, SyntaxKind, SyntaxNode, Tree};

use super::draft::Draft;
use super::{columns, constraints, indexes, partitions};

/// A statement with its tree. The user's own words are taken from the text, since the tree respells some.
pub(super) struct Parsed<'a> {
    pub sql: &'a str,
    pub node: SyntaxNode,
}

pub(super) fn start(node: &SyntaxNode) -> usize {
    node.text_range().start().into()
}

pub(super) fn end(node: &SyntaxNode) -> usize {
    node.text_range().end().into()
}

/// Where one of a node's own keywords lies.
pub(super) fn keyword(node: &SyntaxNode, kind: SyntaxKind) -> Option<std::ops::Range<usize>> {
    let token = node
        .children_with_tokens()
        .filter_map(SyntaxElement::into_token)
        .find(|token| token.kind() == kind)?;
    Some(token.text_range().into())
}

impl<'a> Parsed<'a> {
    pub fn of(sql: &'a str) -> Option<Parsed<'a>> {
        Some(Parsed { sql, node: queries::parse(sql).ok()? })
    }

    pub fn text(&self, node: &SyntaxNode) -> &'a str {
        &self.sql[start(node)..end(node)]
    }

    /// What follows `part` within `whole`.
    pub fn after(&self, part: &SyntaxNode, whole: &SyntaxNode) -> &'a str {
        self.sql[end(part)..end(whole)].trim()
    }
}

/// One action of an ALTER TABLE, as a statement of its own.
pub(super) struct Alteration<'a> {
    pub parsed: Parsed<'a>,
    pub action: SyntaxNode,
    pub table: Oid,
    /// The words before the action.
    pub head: &'a str,
}

/// Adds the steps for `head action`, which are that statement itself unless it blocks for long.
pub(super) fn alter(draft: &mut Draft, table: Oid, head: &str, action: &str) -> Option<()> {
    let sql = format!("{head} {action}");
    let parsed = Parsed::of(&sql)?;
    let alteration = Alteration { action: parsed.node.last_child()?, parsed, table, head };
    let action = &alteration.action;
    if action.kind() == DETACH_PARTITION {
        return partitions::detach(draft, draft.catalog().resolve(&action.path().ok()?)?);
    }
    let plain = draft.preview(&sql)?;
    if plain.impact.stalling_reads.is_empty() {
        return draft.add(&sql);
    }
    let by_recipe = draft.attempt(|draft| match action.kind() {
        ATTACH_PARTITION => partitions::attach(draft, &sql, &plain),
        ADD_CONSTRAINT => constraints::add(draft, &alteration, &plain),
        ADD_COLUMN => columns::add(draft, &alteration, &plain),
        ALTER_COLUMN if action.has(SET_NOT_NULL) => {
            columns::forbid_nulls(draft, head, &action.names(COLUMN_NAME_REF), &sql)
        }
        _ => None,
    });
    by_recipe.or_else(|| draft.add(&sql))
}

fn alter_table(draft: &mut Draft, parsed: &Parsed) -> Option<()> {
    let name = parsed.node.child(TABLE_RELATION_NAME)?;
    let table = draft.catalog().resolve(&name.path().ok()?)?;
    let head =
        format!("ALTER TABLE {}{}", if name.has(ONLY_KW) { "ONLY " } else { "" }, draft.name_of(table)?);
    let actions: Vec<SyntaxNode> =
        std::iter::successors(name.next_sibling(), SyntaxNode::next_sibling).collect();
    actions.iter().try_for_each(|action| alter(draft, table, &head, parsed.text(action)))?;
    if actions.len() > 1 {
        // Actions that still go through the rows are better off sharing one pass.
        draft.stalling_reads.is_empty().then_some(())?;
        draft.words.first()?;
        draft.say("Its actions take effect one by one.");
    }
    Some(())
}

/// REINDEX and REFRESH, with CONCURRENTLY after the keyword that `place` ends in.
fn concurrently(draft: &mut Draft, parsed: &Parsed, place: usize, price: &str) -> Option<()> {
    draft.add(&format!("{} CONCURRENTLY{}", &parsed.sql[..place], &parsed.sql[place..]))?;
    draft.say(price);
    Some(())
}

pub(super) fn rewrite(draft: &mut Draft, sql: &str) -> Option<()> {
    let parsed = Parsed::of(sql)?;
    let node = &parsed.node;
    match node.kind() {
        CREATE_TABLE => partitions::create(draft, &parsed),
        DROP_TABLE => partitions::drop(draft, &parsed),
        ALTER_TABLE => alter_table(draft, &parsed),
        CREATE_INDEX => indexes::create(draft, &parsed),
        DROP_INDEX => indexes::drop(draft, &parsed),
        REINDEX => {
            let place = node.last_child()?.first_token()?.text_range().end().into();
            concurrently(draft, &parsed, place, indexes::CONCURRENT_BUILD)
        }
        REFRESH => {
            let price =
                "Refresh it CONCURRENTLY, which lets readers through, and is slower where many rows change.";
            concurrently(draft, &parsed, keyword(node, VIEW_KW)?.end, price)
        }
        _ => None,
    }
}
