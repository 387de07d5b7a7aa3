//! What one of the user's queries costs: from its analysis to the counts that the labs price and grade.

mod outline;

use std::rc::Rc;

use pgcliff_catalog::{Catalog, Oid};
use pgcliff_lab::model::Inputs;
use pgcliff_lab::suite::queries::{Curves, Generic, Held, Profile, QueryPrice};
use pgcliff_planner::Role;
use pgcliff_query::{Analysis, Kept, Purpose};

/// A table, its row type and that type's array, and the TOAST table with its index.
const OIDS_OF_A_TABLE: usize = 5;

#[derive(Clone)]
#[non_exhaustive]
pub struct Pricer {
    catalog: Rc<Catalog>,
    inputs: Inputs,
    /// `enable_partitionwise_join` and `enable_partitionwise_aggregate`.
    pub partitionwise_join: bool,
    pub partitionwise_aggregate: bool,
}

impl Pricer {
    /// `catalog` is the one that the queries were analysed on. Of `inputs` the version, the settings and the
    /// calibration count.
    pub fn new(catalog: Rc<Catalog>, inputs: Inputs) -> Pricer {
        Pricer { catalog, inputs, partitionwise_join: false, partitionwise_aggregate: false }
    }

    pub fn price(&self, analysis: &Analysis, calls_per_second: Option<f64>) -> QueryPrice {
        self.priced(analysis, calls_per_second).1
    }

    pub(crate) fn priced(&self, analysis: &Analysis, calls_per_second: Option<f64>) -> (Profile, QueryPrice) {
        let mut profile = self.profile(analysis);
        profile.calls_per_second = calls_per_second;
        let price = QueryPrice::of(&self.inputs, &profile);
        (profile, price)
    }

    pub(crate) fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    /// Its planning time and its locks over the partitions of its largest table. None if it has no such table.
    pub fn curves(&self, analysis: &Analysis, rewrite: Option<&Analysis>) -> Option<Curves> {
        let rewrite = rewrite.map(|rewrite| self.profile(rewrite));
        Curves::of(&self.inputs, &self.profile(analysis), rewrite.as_ref())
    }

    /// The counts that its price follows from.
    pub fn profile(&self, analysis: &Analysis) -> Profile {
        let mut profile = Profile::default();
        profile.outline = self.outline(analysis, &analysis.work);
        profile.held = self.held(analysis);
        if let Some(table) = profile.outline.largest() {
            profile.held.oids_per_table = self.oids_per_table(table.root);
        }
        profile.generic = self.generic(analysis);
        profile.has_parameters = analysis.parameters > 0;
        profile.is_exact = analysis.relation_locks.exact;
        profile
    }

    fn held(&self, analysis: &Analysis) -> Held {
        let ours = &analysis.locked;
        let real: Option<Vec<Oid>> = ours.iter().map(|oid| self.catalog.real_oid(*oid)).collect();
        let is_same_server = self.catalog.version() == self.inputs.scenario.version();
        let mut held = Held::default();
        held.relations = real.filter(|_| is_same_server).unwrap_or_else(|| ours.clone());
        held.tables = ours.iter().filter(|oid| self.catalog.index(**oid).is_none()).count() as u64;
        held.shared = analysis.shared_locks.value;
        held.is_shared_exact = analysis.shared_locks.exact;
        held
    }

    fn oids_per_table(&self, root: Oid) -> u64 {
        let not_null = self.catalog.table(root).map_or(0, |table| table.not_null_columns());
        let others = self.catalog.indexes_of(root).count() + self.catalog.constraints_of(root).count();
        (OIDS_OF_A_TABLE + not_null + others) as u64
    }

    fn generic(&self, analysis: &Analysis) -> Option<Generic> {
        let prepared = &analysis.prepared;
        if prepared.sixth_run_locks.value <= analysis.relation_locks.value {
            return None;
        }
        let mut generic = Generic::default();
        generic.building_locks = prepared.sixth_run_locks.value;
        generic.outline = self.outline(analysis, &analysis.generic_work);
        // On that run the foreign keys' checks are planned too.
        for (table, work) in generic.outline.tables.iter_mut().zip(&analysis.generic_work.relations) {
            if work.purpose == Purpose::ForeignKey {
                table.role = Role::Read;
            }
        }
        let may_be_kept = analysis.parameters > 0 && matches!(prepared.kept, Kept::Likely | Kept::Unsure);
        generic.kept_locks = may_be_kept.then_some(prepared.generic_locks.value);
        Some(generic)
    }
}
