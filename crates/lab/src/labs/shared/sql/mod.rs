//! SQL that the scripts of several labs have in common.

pub(crate) mod catalog_work;
pub(crate) mod held_locks;
pub(crate) mod index;
pub mod shape;

use pgcliff_catalog::{Blueprint, Version};

use crate::format::whole;
use crate::model::prelude::{Inputs, Script};

/// A script that makes more relations warns first.
const MANY_RELATIONS: u64 = 20_000;

pub(crate) fn warn_if_large(script: &mut Script, shape: &Blueprint, version: Version) {
    let census = shape.census(version);
    if census.tables + census.indexes > MANY_RELATIONS {
        script.warn(format!("creates {} tables and {} indexes", whole(census.tables), whole(census.indexes)));
    }
}

/// The shape with its first table alone, for a script that is about to build it.
pub(crate) fn first_table(script: &mut Script, inputs: &Inputs) -> Blueprint {
    let shape = inputs.scenario.blueprint().first_table();
    warn_if_large(script, &shape, inputs.version());
    shape
}
