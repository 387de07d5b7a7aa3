//! From the bytes of a dump or a migration to statements for the simulated catalog.
//!
//! The text is split first, psql's own lines and COPY data are dropped there, and only statements
//! that can change a count are parsed, one at a time. Memory therefore stays near the text's size,
//! and one bad statement costs nothing but itself.

mod asides;
mod call;
mod classify;
mod code;
mod decode;
mod ending;
mod lexer;
mod lower;
mod patterns;
mod psql;
#[doc(hidden)]
pub mod queries;
mod reader;
mod routines;
mod split;
mod step;
mod syntax;
mod words;

pub use call::{Argument, Call};
pub use decode::{MAX_BYTES, decode, decode_even_if_empty};
pub use reader::{Entry, Meaning, Purpose, Reader};
pub use step::{Delivery, Directive, Session, Step};

/// Why a whole file cannot be read. The message names the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadFile(pub String);

impl std::fmt::Display for BadFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for BadFile {}
