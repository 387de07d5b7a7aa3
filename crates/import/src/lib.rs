//! A user's schema: import, findings and the SQL console.
