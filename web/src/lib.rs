//! The pgcliff page and its workers.
