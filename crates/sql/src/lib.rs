//! SQL text to catalog statements.
