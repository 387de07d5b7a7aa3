//! Charts and pictures, for any plotters backend.
