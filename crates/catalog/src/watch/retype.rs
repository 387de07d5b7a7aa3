//! ALTER COLUMN TYPE (`ATColumnChangeRequiresRewrite`, `ATPostAlterTypeCleanup`).
//!
//! The rows stay if every old value is a valid new one, byte for byte: `varchar(20)` to `varchar(40)` or `text`,
//! `numeric(10, 2)` to `numeric(12, 2)`. Even then all that hangs on the column is dropped and made again. So its
//! checks are validated, and an index is built again unless the old one can be taken over.

use rustc_hash::FxHashSet;

use super::Watcher;
use crate::database::{Flag, Link};
use crate::declared::TypeName;
use crate::execute::Reliance;
use crate::footprint::{Cause, Reason};
use crate::lock_mode::LockMode::*;
use crate::objects::{Column, ConstraintKind, INVALID_OID, Oid};
use crate::parsed::{Declaration, Using};
use crate::statement::{KeyPart, Name};

/// The casts of `pg_cast` that need no function, and those that `citext` adds.
const BINARY_CASTS: [(&str, &[&str]); 10] = [
    ("text", &["varchar", "bpchar", "citext"]),
    ("varchar", &["text", "bpchar", "citext"]),
    ("citext", &["text", "varchar", "bpchar"]),
    ("xml", &["text", "varchar", "bpchar"]),
    ("cidr", &["inet"]),
    ("bit", &["varbit"]),
    ("varbit", &["bit"]),
    ("int4", &["oid", "regclass", "regtype", "regproc"]),
    ("oid", &["int4", "regclass", "regtype", "regproc"]),
    ("regclass", &["int4", "oid"]),
];
/// The names of the time zones that have never been off Greenwich, without `Etc/`.
const UTC_ZONES: [&str; 12] =
    ["utc", "uct", "gmt", "gmt0", "gmt+0", "gmt-0", "greenwich", "universal", "zulu", "utc0", "0", "+00:00"];
/// `MAX_TIMESTAMP_PRECISION`, which holds for times and intervals too.
const MAX_PRECISION: i32 = 6;

/// A column that ALTER TABLE has given a new type or expression.
pub(super) struct Retyped {
    table: Oid,
    column: Name,
    /// Its values are compared by another operator class.
    compares_anew: bool,
    collates_anew: bool,
}

/// A type, with what is left of it under all domains.
#[derive(Clone)]
struct Shape {
    user_type: Oid,
    is_domain: bool,
    base: TypeName,
    collation: Option<Name>,
}

impl Shape {
    /// The type whose default operator class it uses.
    fn class(&self) -> (&str, bool) {
        let name = match &*self.base.name {
            "varchar" if !self.base.is_array => "text",
            "cidr" if !self.base.is_array => "inet",
            name => name,
        };
        (name, self.base.is_array)
    }
}

/// Whether the function that applies a type's modifiers is left out (`varchar_support` and its like).
fn is_no_tighter(kind: &TypeName, old: &[i32]) -> bool {
    match (&*kind.name, old, &kind.modifiers[..]) {
        (_, _, new) if new.is_empty() || new == old => true,
        _ if kind.is_array => false,
        ("varchar" | "varbit", [old], [new]) => new >= old,
        ("numeric", [digits, scale], [new_digits, new_scale]) => new_scale == scale && new_digits >= digits,
        ("timestamp" | "timestamptz" | "time" | "timetz" | "interval", old, [new]) => {
            new >= old.first().unwrap_or(&MAX_PRECISION)
        }
        _ => false,
    }
}

impl Watcher<'_> {
    fn shape_of(&self, column: &Column) -> Option<Shape> {
        let attribute = self.db.attribute(column);
        Some(Shape {
            user_type: column.user_type,
            is_domain: attribute.type_name != attribute.base_type,
            base: attribute.base_type?.clone(),
            collation: attribute.collation.map(Name::from),
        })
    }

    fn shape_named(&self, name: &TypeName, collation: &Option<Name>) -> Option<Shape> {
        let user_type = self.db.user_type(&self.connection.settings.search_path, name);
        let declared = Declaration {
            type_name: Some(name.clone()),
            collation: collation.clone(),
            ..Declaration::default()
        };
        self.shape_of(&Column { declared: Some(declared.into()), user_type, ..Column::named(&name.name) })
    }

    /// Why a cast needs new rows, if it does.
    fn cause_of_cast(&mut self, from: &Shape, to: &Shape) -> Option<Cause> {
        let (old, new) = (&from.base, &to.base);
        let is_same_user_type = to.user_type != INVALID_OID && from.user_type == to.user_type;
        if is_same_user_type && from.is_domain == to.is_domain && old.is_array == new.is_array {
            return None;
        } else if to.is_domain && self.is_constrained(to.user_type) {
            return Some(Cause::Domain);
        }
        // Two types of the user's may have one name.
        let are_two = !from.is_domain && !to.is_domain && from.user_type != to.user_type;
        let is_same = old.name == new.name && old.is_array == new.is_array && !are_two;
        let zone = self.connection.time_zone().to_ascii_lowercase();
        let is_relabelled = match (&*old.name, &*new.name) {
            _ if old.is_array || new.is_array => false,
            ("timestamp", "timestamptz") | ("timestamptz", "timestamp") => {
                UTC_ZONES.contains(&zone.trim_start_matches("etc/"))
            }
            (old, new) => {
                BINARY_CASTS.iter().any(|(source, targets)| *source == old && targets.contains(&new))
            }
        };
        // What a domain or another type has ensured is forgotten.
        let known = if is_same && !from.is_domain { &old.modifiers[..] } else { &[] };
        if (is_same || is_relabelled) && is_no_tighter(new, known) {
            return None;
        }
        let is_unknown = |shape: &&Shape| shape.user_type == INVALID_OID && !shape.base.is_built_in();
        if let Some(shape) = [from, to].into_iter().find(is_unknown) {
            self.notes.doubt(format!(
                "the type \"{}\" is not known, so its cast is taken to need a rewrite",
                shape.base.name
            ));
        }
        Some(Cause::Type)
    }

    /// `ATPrepAlterColumnType`, for one table of the tree.
    pub(super) fn retype(
        &mut self,
        table: Oid,
        column: &Name,
        new: &TypeName,
        collation: &Option<Name>,
        using: &Using,
    ) {
        let old = self.db.table(table).column(column).and_then(|own| self.shape_of(own));
        let (Some(old), Some(new)) = (old, self.shape_named(new, collation)) else {
            self.notes.doubt(format!(
                "the type of column \"{column}\" is not known, so it is taken to need a rewrite"
            ));
            self.rewrite(table, Cause::Type);
            return self.note_retyped(table, column, true, true);
        };
        let mut shapes = vec![old.clone()];
        if let Using::Casts(casts) = using {
            shapes.extend(casts.iter().filter_map(|cast| self.shape_named(cast, &None)));
        }
        shapes.push(new.clone());
        let cause = match using {
            Using::Computed => Some(Cause::Type),
            _ => shapes.windows(2).find_map(|pair| self.cause_of_cast(&pair[0], &pair[1])),
        };
        if let Some(cause) = cause {
            self.rewrite(table, cause);
        }
        self.note_retyped(table, column, old.class() != new.class(), old.collation != new.collation);
        if let Some(view) = self.db.views_reading(table, column, Reliance::Possible).first() {
            self.doubt_view(*view, column, "and then this is refused");
        }
    }

    /// SET EXPRESSION of a stored column.
    pub(super) fn regenerate(&mut self, table: Oid, column: &Name) {
        self.rewrite(table, Cause::Generated);
        self.note_retyped(table, column, false, false);
    }

    fn note_retyped(&mut self, table: Oid, column: &Name, compares_anew: bool, collates_anew: bool) {
        self.notes.retyped.push(Retyped { table, column: column.clone(), compares_anew, collates_anew });
    }

    /// Once all actions have run, and it is known which tables are rewritten.
    pub(super) fn rebuild_after_retyping(&mut self) {
        let (db, first, rewritten) = (self.db, self.notes.first, self.notes.rewritten());
        let (mut done, mut searched) = (FxHashSet::default(), FxHashSet::default());
        for retyped in std::mem::take(&mut self.notes.retyped) {
            let Retyped { table, column, .. } = &retyped;
            for index in db.indexes_of(*table).filter(|index| *index < first) {
                if db.index(index).definition.names().any(|name| name == column) {
                    self.notes.lock(index, AccessExclusive);
                    if !self.is_reused(index, &retyped) && done.insert(index) {
                        self.read(*table, Reason::BuildIndexes(1));
                    }
                }
            }
            for oid in
                db.linked(Link::Constraints, *table).chain(db.linked(Link::ReferencingOriginals, *table))
            {
                let row = db.constraint(oid);
                match &row.kind {
                    _ if oid >= first => {}
                    ConstraintKind::Check { expression, .. } if expression.names.contains(column) => {
                        if !db.has_flag(oid, Flag::NotValid) {
                            self.read(*table, Reason::Check);
                        }
                    }
                    ConstraintKind::ForeignKey { target, index, definition } => {
                        let is_source = row.table == *table && definition.columns.contains(column);
                        let is_target = target == table
                            && db.index(*index).definition.key_columns().any(|key| key == column);
                        if (is_source || is_target) && done.insert(db.top_key(oid)) {
                            let is_changed =
                                retyped.compares_anew || (row.parent.is_none() && rewritten.contains(table));
                            self.remake_key(db.top_key(oid), is_changed, &mut searched);
                        }
                    }
                    _ => {}
                }
            }
        }
    }

    /// `CheckIndexCompatible`. The index of a partition is made again by its parent's, which has no file to offer.
    fn is_reused(&self, oid: Oid, retyped: &Retyped) -> bool {
        let index = &self.db.index(oid).definition;
        let is_plain =
            index.predicate.is_none() && index.keys.iter().all(|key| matches!(key, KeyPart::Column(_)));
        let is_key = index.key_columns().any(|key| *key == retyped.column);
        let collates_anew = retyped.collates_anew && !index.options.contains("collate ");
        // GIN stores an array's elements, so its type never seems to be the column's.
        let is_array = self
            .db
            .table(retyped.table)
            .column(&retyped.column)
            .is_some_and(|own| self.db.attribute(own).base_type.is_some_and(|base| base.is_array));
        let is_plain = is_plain && !(is_array && index.options.starts_with("gin"));
        is_plain && self.db.parent(oid).is_none() && !(is_key && (retyped.compares_anew || collates_anew))
    }

    /// Drops a key with all that is derived from it, and adds it again.
    fn remake_key(&mut self, key: Oid, validates: bool, searched: &mut FxHashSet<Oid>) {
        let row = self.db.constraint(key);
        if let ConstraintKind::ForeignKey { target, .. } = row.kind {
            let has_triggers = self.has_key_triggers(key, target);
            if row.parent.is_none() {
                self.lock_partitions(row.table, AccessExclusive);
            }
            self.notes.lock(target, if has_triggers { AccessExclusive } else { ShareRowExclusive });
        }
        if validates && !self.db.has_flag(key, Flag::NotValid) {
            self.validate(row, searched);
        }
        for derived in self.db.linked(Link::DerivedKeys, key) {
            self.remake_key(derived, validates, searched);
        }
    }
}
