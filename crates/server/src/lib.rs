//! Work that needs a live PostgreSQL server.
