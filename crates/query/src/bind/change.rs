//! INSERT, UPDATE, DELETE and MERGE.
//!
//! The last three find their rows as a SELECT would, with the target as one more relation of FROM. An INSERT
//! reads nothing of its target, so none of its partitions are planned.

use std::collections::BTreeSet;

use pgcliff_catalog::{IndexDef, KeyPart, Name, Oid, Version};
use pgcliff_sql::queries::SyntaxKind::*;
use pgcliff_sql::queries::{SyntaxNode, Tree};

use super::chain::expressions;
use super::scope::{Namespace, as_columns};
use super::{Binder, is_query, refuse, required};
use crate::Result;
use crate::analysis::StatementKind;
use crate::expr::{Expr, Op, Rel, SubLinkKind, is_untyped};
use crate::query::{Arbiters, Assignments, Change, Join, JoinKind, Query, Relation, Side, Source};

/// The table that a statement changes, perhaps through views.
struct Destination {
    table: Oid,
    /// For each column that the statement can name, its place in the table.
    places: Vec<Option<usize>>,
    namespace: Namespace,
    is_view: bool,
}

/// The table behind an automatically updatable view, and where the view's columns are in it.
fn base_table(relation: &mut Relation, columns: usize) -> Option<(Oid, Rel, Vec<Option<usize>>)> {
    match &mut relation.source {
        Source::Table { oid, .. } => Some((*oid, relation.id, (0..columns).map(Some).collect())),
        Source::Subquery { query, is_barrier } if !query.is_grouped() && !query.is_limited() => {
            (query.order_by, *is_barrier) = (Vec::new(), false);
            let [Side::Relation(inner)] = &mut query.from.sides[..] else { return None };
            let (table, rel, places) = base_table(inner, MAX_COLUMNS)?;
            let place = |expr: &Expr| match expr.op {
                Op::Column(_, column) => *places.get(column)?,
                _ => None,
            };
            Some((table, rel, query.targets.iter().map(|target| place(&target.expr)).collect()))
        }
        _ => None,
    }
}

/// `MaxHeapAttributeNumber`.
const MAX_COLUMNS: usize = 1600;

fn is_default(node: &SyntaxNode) -> bool {
    node.has(DEFAULT_KW)
        || (node.kind() == SET_EXPR && node.child(LITERAL).is_some_and(|inner| is_default(&inner)))
}

impl Binder<'_> {
    pub(super) fn change(&mut self, node: &SyntaxNode) -> Result<Query> {
        let is_name = |part: &SyntaxNode| {
            matches!(part.kind(), RELATION_NAME_REF | RELATION_NAME | TABLE_RELATION_NAME)
        };
        let name = required(node, node.children().find(is_name))?;
        let alias = node.child(OPTIONAL_AS_ALIAS).or(node.child(REQUIRED_AS_ALIAS));
        let first = self.named.len();
        let mut relation = self.named_relation(&name, alias)?;
        if let Some(view) = self.named.get(first).filter(|_| !matches!(relation.source, Source::Table { .. }))
            && self.schema.catalog.has_user_triggers(*view)
        {
            return refuse(&name, "the view has triggers, and what they change is not examined");
        }
        let namespace = self.level().namespaces[0].clone();
        let is_view = !matches!(relation.source, Source::Table { .. });
        let Some((table, rel, places)) = base_table(&mut relation, namespace.columns.len()) else {
            return refuse(&name, "only a table, or a simple view of one, is understood as a target");
        };
        let to = Destination { table, places, namespace, is_view };
        let kind = match node.kind() {
            INSERT => StatementKind::Insert,
            UPDATE => StatementKind::Update,
            DELETE => StatementKind::Delete,
            _ => StatementKind::Merge,
        };
        let (inserts, updates) = (Vec::new(), Vec::new());
        let deletes = kind == StatementKind::Delete;
        let mut change = Change { kind, table, rel, inserts, updates, deletes, arbiters: None };
        let mut query = Query::default();
        match kind {
            StatementKind::Insert => self.insert(node, &to, &mut query, &mut change)?,
            StatementKind::Merge => self.merge(node, &to, relation, &mut query, &mut change)?,
            _ if node.has(WHERE_CURRENT_OF) => return refuse(node, "WHERE CURRENT OF depends on its cursor"),
            _ => {
                // The rewriter adds a view's WHERE to the statement's own, and the two are folded as one.
                let mut views_clauses = Vec::new();
                if let Source::Subquery { query: view, .. } = &mut relation.source
                    && view.from.rels().contains(&rel)
                {
                    views_clauses = std::mem::take(&mut view.from.clauses);
                }
                query.from.sides = vec![Side::Relation(relation)];
                query.from.sides.extend(self.items(node.child(FROM_CLAUSE).or(node.child(USING_CLAUSE)))?);
                query.from.clauses = self.clause(node.child(WHERE_CLAUSE))?;
                query.from.clauses.append(&mut views_clauses);
                change.updates = self.assignments(node, &to)?;
            }
        }
        if let Some(returning) = node.child(RETURNING_CLAUSE) {
            let renamed = returning.all(RETURNING_OPTION_LIST).flat_map(|list| list.names(TABLE_ALIAS));
            for alias in renamed.chain(["old".into(), "new".into()]) {
                self.level().namespaces.push(to.namespace.aliased(&alias));
            }
            self.targets(&returning, &mut query)?;
        }
        Ok(Query { change: Some(change), ..query })
    }

    fn place_of(&self, to: &Destination, column: &SyntaxNode) -> Result<usize> {
        let name = required(column, column.first_child())?.name();
        let found = to.namespace.columns.iter().position(|known| known.name == name);
        match found.and_then(|found| to.places[found]) {
            Some(place) => Ok(place),
            None if to.namespace.is_open => Ok(MAX_COLUMNS),
            None => refuse(column, format!("the target has no column \"{name}\" that can be set")),
        }
    }

    /// A value as the column stores it.
    fn assigned(&mut self, to: &Destination, place: usize, value: Expr) -> Result<(usize, Expr)> {
        let columns = self.schema.columns(to.table);
        let Some(column) = columns.get(place) else { return Ok((place, value)) };
        let (kind, value) = (column.kind.clone(), self.coerce(value, &column.kind)?);
        Ok(match column.modifier {
            Some(_) if !kind.is_string() => {
                (place, Expr::new(Op::Cast(kind.clone(), column.modifier), vec![value], kind))
            }
            _ => (place, value),
        })
    }

    /// The SET clause right below a node.
    fn assignments(&mut self, node: &SyntaxNode, to: &Destination) -> Result<Assignments> {
        let mut assignments = Vec::new();
        for item in node.all(SET_CLAUSE).flat_map(|set| set.children()).flat_map(|list| list.children()) {
            let lists = || [item.clone()].into_iter().chain(item.children());
            let mut values = lists().flat_map(|list| list.all(SET_EXPR));
            let rows = item.children().find(is_query);
            let rows = rows.map(|query| self.sublink(SubLinkKind::Value, &query, None)).transpose()?;
            for column in lists().flat_map(|list| list.all(COLUMN_TARGET)) {
                let place = self.place_of(to, &column)?;
                assignments.push(match (&rows, values.next()) {
                    (Some(rows), _) => (place, rows.clone()),
                    (_, Some(value)) if is_default(&value) => {
                        (place, Expr::leaf(Op::Given(0), crate::expr::some_type()))
                    }
                    // An element of an array, or a field of a row.
                    (_, Some(value)) if column.children().count() > 1 => (place, self.expression_in(&value)?),
                    (_, Some(value)) => {
                        let value = self.expression_in(&value)?;
                        self.assigned(to, place, value)?
                    }
                    (_, None) => return refuse(&item, "SET has more columns than values"),
                });
            }
        }
        Ok(assignments)
    }

    /// The places of the columns that an INSERT fills.
    fn insert_places(&self, node: &SyntaxNode, to: &Destination) -> Result<Vec<usize>> {
        match node.child(COLUMN_TARGET_LIST) {
            Some(list) => list.children().map(|column| self.place_of(to, &column)).collect(),
            None if to.namespace.is_open => Ok(vec![MAX_COLUMNS; MAX_COLUMNS]),
            None => Ok(to.places.iter().map(|place| place.unwrap_or(MAX_COLUMNS)).collect()),
        }
    }

    /// The rows of VALUES or DEFAULT VALUES right below a node.
    fn rows(&mut self, node: &SyntaxNode, to: &Destination) -> Result<Vec<Assignments>> {
        let places = self.insert_places(node, to)?;
        let mut rows = if node.has(DEFAULT_VALUES) { vec![Vec::new()] } else { Vec::new() };
        for row in node.all(VALUES).flat_map(|values| values.all(ROW_LIST)).flat_map(|list| list.children()) {
            let count = expressions(&row).count();
            if count > places.len() || (count < places.len() && node.has(COLUMN_TARGET_LIST)) {
                return refuse(&row, format!("the row has {count} values for {} columns", places.len()));
            }
            let mut values = Vec::new();
            for (place, value) in places.iter().zip(expressions(&row)).filter(|(_, value)| !is_default(value))
            {
                let value = self.expression(&value)?;
                values.push(self.assigned(to, *place, value)?);
            }
            rows.push(values);
        }
        Ok(rows)
    }

    fn insert(
        &mut self,
        node: &SyntaxNode,
        to: &Destination,
        query: &mut Query,
        change: &mut Change,
    ) -> Result<()> {
        match node.children().find(|source| is_query(source) && source.kind() != VALUES) {
            None => change.inserts = self.seeing(Vec::new(), |binder| binder.rows(node, to))?,
            Some(source) => {
                let places = self.insert_places(node, to)?;
                let mut rows = self.seeing(Vec::new(), |binder| binder.query(&source))?;
                for (place, target) in places.iter().zip(&mut rows.targets) {
                    if is_untyped(&target.expr.kind) {
                        target.expr = self.assigned(to, *place, target.expr.clone())?.1;
                    }
                }
                let id = self.new_rel(node)?;
                let values = places.iter().zip(as_columns(id, &rows.targets));
                change.inserts = vec![
                    values
                        .map(|(place, from)| self.assigned(to, *place, from.expr))
                        .collect::<Result<_>>()?,
                ];
                query.from.sides.push(Side::Relation(Relation {
                    id,
                    alias: Name::default(),
                    source: Source::subquery(rows),
                }));
            }
        }
        let Some(conflict) = node.child(ON_CONFLICT_CLAUSE) else { return Ok(()) };
        change.arbiters = Some(match conflict.child(CONFLICT_ON_CONSTRAINT) {
            Some(constraint) => Arbiters::Constraint(constraint.name()),
            None if conflict.has(CONFLICT_ON_INDEX) => Arbiters::Inferred,
            None => Arbiters::Any,
        });
        if let Some(target) = conflict.child(CONFLICT_ON_INDEX) {
            self.check_conflict_target(&target, to)?;
        }
        if let Some(update) = conflict.child(CONFLICT_DO_UPDATE_SET) {
            self.level().namespaces.push(to.namespace.aliased("excluded"));
            query.others.extend(self.assignments(&update, to)?.into_iter().map(|(_, value)| value));
            query.others.extend(self.clause(update.child(WHERE_CLAUSE))?);
        }
        Ok(())
    }

    /// A list of columns has to be that of a unique index. Expressions, and a view's columns, are taken on trust.
    fn check_conflict_target(&self, target: &SyntaxNode, to: &Destination) -> Result<()> {
        let column = |item: SyntaxNode| Some(item.first_child().filter(|key| key.kind() == NAME_REF)?.name());
        let Some(columns) = target.within(CONFLICT_INDEX_ITEM).map(column).collect::<Option<Vec<Name>>>()
        else {
            return Ok(());
        };
        let (catalog, named): (_, BTreeSet<_>) = (&self.schema.catalog, columns.iter().map(Some).collect());
        let is_arbiter = |index: &IndexDef| {
            index.unique && index.keys.iter().map(KeyPart::column).collect::<BTreeSet<_>>() == named
        };
        let mut indexes = catalog.indexes_of(to.table).filter_map(|oid| catalog.index(oid));
        if to.is_view || indexes.any(|index| is_arbiter(&index.definition)) {
            return Ok(());
        }
        refuse(target, format!("no unique index matches ON CONFLICT ({})", columns.join(", ")))
    }

    /// `transform_MERGE_to_join`: the join keeps the rows of a side if an action is for those that match nothing.
    fn merge(
        &mut self,
        node: &SyntaxNode,
        to: &Destination,
        target: Relation,
        query: &mut Query,
        change: &mut Change,
    ) -> Result<()> {
        if self.schema.settings.version < Version::V15 {
            return refuse(node, "MERGE came in version 15");
        }
        let using = required(node, node.child(USING_ON_CLAUSE))?;
        let Some(source) = self.items(Some(using.clone()))?.pop() else {
            return refuse(node, "USING names no source");
        };
        let clauses = self.clause(using.child(ON_CLAUSE))?;
        let all = self.level().namespaces.clone();
        let mut keeps_target = false;
        for when in node.children() {
            let visible = match when.kind() {
                MERGE_WHEN_MATCHED => all.clone(),
                MERGE_WHEN_NOT_MATCHED_SOURCE => all[..1].to_vec(),
                MERGE_WHEN_NOT_MATCHED_TARGET => all[1..].to_vec(),
                _ => continue,
            };
            keeps_target |= when.kind() == MERGE_WHEN_NOT_MATCHED_SOURCE && !when.has(MERGE_DO_NOTHING);
            change.deletes |= when.has(MERGE_DELETE);
            self.seeing(visible, |binder| {
                query.others.extend(binder.clause(when.child(MERGE_CONDITION))?);
                for action in when.children() {
                    change.updates.extend(binder.assignments(&action, to)?);
                    change.inserts.extend(binder.rows(&action, to)?);
                }
                Result::Ok(())
            })?;
        }
        let target = Side::Relation(target);
        query.from.sides.push(Side::Join(match (keeps_target, !change.inserts.is_empty()) {
            (true, true) => Join::new(JoinKind::Full, target, source, clauses),
            (true, false) => Join::new(JoinKind::Left, target, source, clauses),
            (false, true) => Join::new(JoinKind::Left, source, target, clauses),
            (false, false) => Join::new(JoinKind::Inner, target, source, clauses),
        }));
        Ok(())
    }
}
