//! Which engine a scenario runs on, and what each of them refuses.

use super::keys::*;
use crate::format::whole;
use crate::model::prelude::Problem;

/// Up to here `auto` prefers exact mode; five policies then take some seconds.
const AUTO_EXACT_ROWS: u64 = 20_000_000;
const MAX_EXACT_WINDOWS: u64 = 200_000;

impl Params {
    pub(super) fn exact_limit(&self) -> u64 {
        exact_limit(&self.stock, self.bulk_rows)
    }

    /// Whether the index grows row by row.
    pub(crate) fn is_exact(&self) -> bool {
        match self.mode {
            Mode::Auto if is_ordered(self.stock.keys.kind) => self.validate_exact().is_ok(),
            Mode::Auto => {
                !self.stock.keys.kind.is_uniformly_random()
                    || self.rows <= AUTO_EXACT_ROWS.min(self.exact_limit())
            }
            Mode::Exact => true,
            Mode::Statistical => false,
        }
    }

    pub(super) fn validate(&self) -> Result<(), Problem> {
        validate_index(&self.stock, self.mode, self.bulk_rows, self.rows)?;
        if self.is_exact() { self.validate_exact() } else { Ok(()) }
    }

    fn validate_exact(&self) -> Result<(), Problem> {
        if self.rows > self.exact_limit() {
            let keys = if has_statistical_mode(self.stock.keys.kind) {
                ""
            } else {
                "with uniformly random or ordered keys, "
            };
            let (limit, most) = (whole(self.exact_limit()), whole(MAX_ROWS));
            ROWS.must_be(&format!(
                "from 1 to {limit} in exact mode; {keys}mode=statistical goes up to {most}"
            ))
        } else if self.rows / self.window > MAX_EXACT_WINDOWS {
            let (least, most) = (whole(self.rows.div_ceil(MAX_EXACT_WINDOWS)), whole(MAX_ROWS));
            WINDOW.must_be(&format!("from {least} to {most} for this many `rows`"))
        } else {
            Ok(())
        }
    }
}
