//! PostgreSQL's catalogs and relation cache, simulated.
