//! PostgreSQL's memory contexts on a glibc heap, simulated.
