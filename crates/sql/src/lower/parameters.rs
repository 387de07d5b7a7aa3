//! Storage parameters (`reloptions.c`). An access method or an extension may add its own, so only those
//! of a plain table are held to a list.

use pgcliff_catalog::LockMode;
use squawk_syntax::SyntaxKind::*;
use squawk_syntax::SyntaxNode;

use super::objections::{Verdict, refuse_if};
use super::tree::Tree;
use super::values::string;
use crate::classify::is_among;

const OF_TABLES: &str = "fillfactor toast_tuple_target parallel_workers user_catalog_table vacuum_index_cleanup \
    vacuum_truncate vacuum_max_eager_freeze_failure_rate log_autovacuum_min_duration log_autoanalyze_min_duration";
const OF_BTREES: &str = "deduplicate_items vacuum_cleanup_index_scale_factor";
const FILLFACTORS: std::ops::RangeInclusive<f64> = 10.0..=100.0;

fn name(option: &SyntaxNode) -> String {
    option.child(ATTRIBUTE_NAME).map(|name| name.name().to_string()).unwrap_or_default()
}

/// Whether it is a parameter of a table's own storage.
pub(super) fn is_of_storage(option: &SyntaxNode) -> bool {
    let name = name(option);
    !option.has(ATTRIBUTE_NAMESPACE) && (is_among(&name, OF_TABLES) || name.starts_with("autovacuum_"))
}

/// `AlterTableGetRelOptionsLockLevel`, of SET or RESET and its list. Those of views, of other kinds of
/// index and of extensions need the most, since a running query may rely on them.
pub(super) fn mode_of_options(node: &SyntaxNode) -> LockMode {
    let is_mild = |option: SyntaxNode| {
        let name = name(&option);
        let is_known =
            is_among(&name, OF_TABLES) || name.starts_with("autovacuum_") || is_among(&name, OF_BTREES);
        is_known && name != "user_catalog_table"
    };
    if node.within(ATTRIBUTE_OPTION).all(is_mild) {
        LockMode::ShareUpdateExclusive
    } else {
        LockMode::AccessExclusive
    }
}

/// Of WITH, SET or RESET and its list.
pub(super) fn vet_parameters(node: &SyntaxNode) -> Verdict {
    let is_plain_table = node.parent().is_some_and(|owner| {
        matches!(owner.kind(), CREATE_TABLE | CREATE_TABLE_AS) && !owner.has(USING_METHOD)
    });
    let mut seen = Vec::new();
    for option in node.within(ATTRIBUTE_OPTION) {
        let (name, value) = (name(&option), option.child(ATTRIBUTE_VALUE));
        if node.kind() == RESET_OPTIONS {
            refuse_if(value.is_some(), "RESET takes no values")?;
        } else if !option.has(ATTRIBUTE_NAMESPACE) {
            let is_known = !is_plain_table || is_of_storage(&option) || name == "oids";
            refuse_if(!is_known, &format!("a table has no storage parameter \"{name}\""))?;
            refuse_if(seen.contains(&name), &format!("parameter \"{name}\" is given twice"))?;
            let text = value.map(|value| string(&value).unwrap_or_else(|| value.words().replace(' ', "")));
            let is_fit =
                text.and_then(|text| text.parse().ok()).is_some_and(|number| FILLFACTORS.contains(&number));
            refuse_if(name == "fillfactor" && !is_fit, "a fillfactor is from 10 to 100")?;
            seen.push(name);
        }
    }
    Ok(())
}
