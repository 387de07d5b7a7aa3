//! PostgreSQL's B-tree page layout, simulated.
