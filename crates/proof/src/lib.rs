//! Ways to check pgcliff: scripts that count on a real server, the fits behind every unit cost, and
//! a comparison with every published figure and recording.

pub mod accuracy;
mod data;
mod query_mix;
pub mod refit;
mod refit_queries;
mod row_work;
pub mod script;
