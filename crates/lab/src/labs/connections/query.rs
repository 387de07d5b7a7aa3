//! The lab's verdict on a connection that runs the user's own queries, or that reads the user's own tables.

use pgcliff_catalog::Version;
use pgcliff_memory::caches::{Load, Store};

use super::keys::*;
use super::price::Pool;
pub use super::price::{Holding, basis, working_bytes};
use super::words::{self, INDEX_PRICE, is_worth_naming};
use super::{CAUSE, Connections, INFO};
use crate::format::bytes;
use crate::model::Place;
use crate::model::prelude::*;
use crate::model::system::Concern;
use crate::suite::queries::{ConnectionPrice, ConnectionProfile, Remark, like_shape};
use crate::suite::shared::pruning;

pub const METRICS: &[Metric] = &[CACHE_BYTES, PLAN_CACHE_BYTES, PEAK_BYTES, POOL_BYTES];
pub const OF_ONE_QUERY: &Metric = &CACHE_BYTES;

const WITHOUT_STATISTICS: &str = " The tables are taken to have no statistics, which add about 2 kB for each column \
    that is read of each partition.";

fn advice(version: Version, pool: &Pool, each: &Holding, without_generic_plans: &Holding) -> Vec<Advice> {
    let of_pool = |part: f64| bytes(pool.connections as f64 * part);
    let [_, _, tables, indexes, statistics, ..] = words::parts(each);
    let opened = tables + indexes + statistics;
    let mut advice = vec![words::smaller_pool(pool, each)];
    advice.extend(words::custom_plans(version, pool, each, without_generic_plans));
    // A table's descriptor is a few percent of its partitions' entries, so less than that says that most are plain.
    if is_worth_naming(each, opened) && each.load.of(Store::Descriptors) as f64 >= opened / 100.0 {
        let words = format!(
            "{} The partitions that are opened hold {} of the pool.",
            pruning::WORDS,
            of_pool(opened)
        );
        advice.push(Advice::new(words, pruning::PRICE));
    }
    if is_worth_naming(each, indexes) {
        let words =
            format!("Drop the indexes that are not needed: indexes hold {} of the pool.", of_pool(indexes));
        advice.push(Advice::new(words, INDEX_PRICE));
    }
    advice.push(words::recycling());
    advice
}

/// None if it is no cliff.
fn concern(
    scenario: &Scenario,
    (sizes, assumptions): (&str, &str),
    each: &Holding,
    without_generic_plans: &Holding,
) -> Option<Concern> {
    let pool = Pool::of(scenario);
    let remark = || Remark {
        cause: &CAUSE,
        topic: "",
        severity: pool.severity(each),
        basis: basis(scenario.version()),
        text: format!("{sizes}{assumptions}"),
        advice: advice(scenario.version(), &pool, each, without_generic_plans),
    };
    (pool.severity(each) > Severity::Ok)
        .then(|| Concern { brief: Some(sizes.to_owned()), ..remark().concern(scenario) })
}

pub fn price(inputs: &Inputs, profile: &ConnectionProfile) -> ConnectionPrice {
    let scenario = like_shape(&INFO, inputs, &profile.heaviest).with(shape::TABLES, 1);
    let (pool, each) = (Pool::of(&scenario), &profile.settled);
    let sizes = words::sizes("A connection that has run every query", &pool, each);
    let mut assumptions = String::new();
    if profile.prepared > 0 {
        assumptions += " Queries with parameters are taken to be prepared.";
    }
    if !profile.has_statistics {
        assumptions += WITHOUT_STATISTICS;
    }
    let basis = basis(inputs.version()).within(!profile.is_incomplete);
    let scenario = scenario.with_nearest(PREPARED, profile.prepared);
    ConnectionPrice {
        figures: pool.figures(&profile.first, each, basis).into_point(),
        concern: concern(&scenario, (&sizes, &assumptions), each, &profile.without_generic_plans),
        words: sizes + &assumptions,
    }
}

/// `shape` is the one that is nearest to the schema, and gives the largest statement.
pub fn suppose(shape: &Scenario, load: Load) -> Option<Concern> {
    let scenario = shape.at(Place::Lab(&INFO));
    let nearest = Case::<Connections>::new(scenario.clone().into()).counts(Build::Stock);
    let each = Holding { load, ..*nearest };
    let text =
        words::sizes("A connection that comes to read every table in full", &Pool::of(&scenario), &each);
    let concern = concern(&scenario, (&text, WITHOUT_STATISTICS), &each, &each)?;
    Some(Concern { assumes: Assumption::Query, ..concern })
}

pub fn is_of_its_cause(concern: &Concern) -> bool {
    concern.cause == CAUSE.name
}
