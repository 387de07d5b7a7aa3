//! INSERT and MERGE. Their rows matter only for the partitions that they go to.

use pgcliff_catalog::{ConflictTarget, Datum, Insert, Name, Statement};
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::Result;
use super::tree::Tree;
use super::values::{integer, key_parts, value};

const MAX_ROWS: usize = 200_000;

type Rows = Vec<Vec<Datum>>;

/// The rows of an item of FROM or USING, each with its columns' names.
fn source(item: &SyntaxNode) -> Result<Vec<Vec<(Name, Datum)>>> {
    let unknown = || item.failure("the simulator holds no rows; give them by VALUES or generate_series");
    let mut names: Vec<Name> = item.all(FROM_ALIAS).flat_map(|alias| alias.names(COLUMN_NAME)).collect();
    let rows = match item.first_child().ok_or_else(unknown)? {
        call if call.kind() == CALL_EXPR && call.words().starts_with("generate_series (") => {
            let arguments: Option<Vec<i64>> = call
                .all(ARG_LIST)
                .flat_map(|list| list.all(ARG))
                .map(|argument| integer(&argument, &[]))
                .collect();
            let (first, last, step) = match *arguments.ok_or_else(unknown)? {
                [first, last] => (first, last, 1),
                [first, last, step] if step > 0 => (first, last, step),
                _ => return Err(unknown()),
            };
            names.extend(item.names(TABLE_ALIAS).into_iter().chain(["generate_series".into()]));
            (first..=last)
                .step_by(usize::try_from(step).unwrap_or(usize::MAX))
                .take(MAX_ROWS + 1)
                .map(|n| vec![Datum::integer(n)])
                .collect()
        }
        inner if inner.kind() == PAREN_SELECT => {
            names.extend(inner.within(TARGET).map(|target| target.name()));
            query(&inner)?
        }
        _ => return Err(unknown()),
    };
    if rows.len() > MAX_ROWS {
        return Err(item.failure(&format!("the statement has more than the limit of {MAX_ROWS} rows")));
    }
    Ok(rows.into_iter().map(|row| names.iter().cloned().zip(row).collect()).collect())
}

/// The rows of the query among the children of `node`.
fn query(node: &SyntaxNode) -> Result<Rows> {
    let Some(query) = node
        .children()
        .find(|child| matches!(child.kind(), VALUES | SELECT | PAREN_SELECT | COMPOUND_SELECT))
    else {
        // DEFAULT VALUES.
        return Ok(vec![Vec::new()]);
    };
    match query.kind() {
        VALUES => Ok(query
            .find(ROW_LIST)?
            .all(ROW)
            .map(|row| row.children().map(|item| value(&item, &[])).collect())
            .collect()),
        PAREN_SELECT => self::query(&query),
        SELECT if query.children().all(|clause| matches!(clause.kind(), SELECT_CLAUSE | FROM_CLAUSE)) => {
            let scopes =
                match query.child(FROM_CLAUSE).map(|from| from.children().collect::<Vec<_>>()).as_deref() {
                    None => vec![Vec::new()],
                    Some([item]) => source(item)?,
                    Some(_) => return Err(query.failure("joins are not evaluated; give the rows by VALUES")),
                };
            let targets: Vec<SyntaxNode> = query.find(TARGET_LIST)?.all(TARGET).collect();
            let project = |scope: Vec<(Name, Datum)>| match &targets[..] {
                [star] if star.has(STAR) => scope.into_iter().map(|(_, value)| value).collect(),
                _ => targets.iter().map(|target| value(target, &scope)).collect(),
            };
            Ok(scopes.into_iter().map(project).collect())
        }
        _ => Err(query.failure("this query is not evaluated; give the rows by VALUES or generate_series")),
    }
}

fn columns(node: &SyntaxNode) -> Vec<Name> {
    node.all(COLUMN_TARGET_LIST).flat_map(|list| list.names(COLUMN_NAME_REF)).collect()
}

pub(super) fn insert(node: &SyntaxNode) -> Result<Statement> {
    let conflict = node.child(ON_CONFLICT_CLAUSE).and_then(|clause| {
        let keys = |on: SyntaxNode| {
            ConflictTarget::Keys(key_parts(on.within(CONFLICT_INDEX_ITEM)), on.has(WHERE_CLAUSE))
        };
        clause
            .child(CONFLICT_ON_INDEX)
            .map(keys)
            .or(clause.child(CONFLICT_ON_CONSTRAINT).map(|on| ConflictTarget::Constraint(on.name())))
    });
    let table =
        node.child(RELATION_NAME_REF).ok_or_else(|| node.failure("the table is missing"))?.qualified();
    Ok(Statement::Insert(Insert { table, columns: columns(node), rows: query(node)?, conflict }))
}

/// No row is taken to match, so each one is inserted.
pub(super) fn merge(node: &SyntaxNode) -> Result<Statement> {
    let mut insert = Insert {
        table: node.find(TABLE_RELATION_NAME)?.path()?,
        columns: Vec::new(),
        rows: Vec::new(),
        conflict: None,
    };
    if let (Ok(action), Some(item)) = (node.find(MERGE_INSERT), node.find(USING_ON_CLAUSE)?.first_child()) {
        let values: Vec<SyntaxNode> = action.within(ROW).take(1).flat_map(|row| row.children()).collect();
        insert.columns = columns(&action);
        insert.rows = source(&item)?
            .iter()
            .map(|scope| values.iter().map(|item| value(item, scope)).collect())
            .collect();
    }
    Ok(Statement::Insert(insert))
}
