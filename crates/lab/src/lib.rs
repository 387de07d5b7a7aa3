//! The questions: parameters, links, sweeps and cost models.
