//! What the page and its workers say to each other.
//!
//! Each component has a channel, on which the newest request wins. A long task answers many times.

mod system;

use std::marker::PhantomData;

use pgcliff_catalog::Oid;
use pgcliff_draw::Scene;
use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::model::map::CliffMap;
use pgcliff_lab::model::{Assessment, Probe};
use pgcliff_lab::{Detail, Panel};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use self::system::*;
use crate::sheet::Sheet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WorkerKind {
    Tiles,
    Labs,
    Prose,
    Toolbox,
    /// A second worker of the tiles' module, so that a map takes no time from the curves.
    Map,
}

impl WorkerKind {
    pub const ALL: [WorkerKind; 5] =
        [WorkerKind::Tiles, WorkerKind::Labs, WorkerKind::Prose, WorkerKind::Toolbox, WorkerKind::Map];

    /// The name of its binary in `src/bin`, and so of its files.
    pub fn module_name(self) -> &'static str {
        match self {
            WorkerKind::Tiles | WorkerKind::Map => "tiles",
            WorkerKind::Labs => "labs",
            WorkerKind::Prose => "prose",
            WorkerKind::Toolbox => "toolbox",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ChannelId(pub u32);

impl ChannelId {
    /// Belongs to no component. It gives a new toolbox the schema that the last one held.
    pub const RESTORE: ChannelId = ChannelId(0);
}

/// Tells requests apart. A later request has a greater ticket.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ticket(u64);

impl Ticket {
    pub fn next(self) -> Ticket {
        Ticket(self.0 + 1)
    }
}

/// When files were given to import, which also tells them from those of before a reload.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct UploadId(pub u64);

/// How much of an imported schema is meant.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Scope {
    Schema,
    Table(Oid),
}

impl Scope {
    pub fn table(self) -> Option<Oid> {
        match self {
            Scope::Schema => None,
            Scope::Table(oid) => Some(oid),
        }
    }
}

/// `Inputs`, in a form that can travel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub link: String,
    /// None where the link's own shape is meant.
    pub imported: Option<Scope>,
    pub calibration: Option<Calibration>,
    pub today: u64,
}

/// A value that is encoded by itself. Only the modules that pack or unpack it hold the code for its type,
/// which keeps each module to what is its own.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Packed<T>(Vec<u8>, PhantomData<T>);

/// It holds nothing, and unpacks as None.
impl<T> Default for Packed<T> {
    fn default() -> Packed<T> {
        Packed(Vec::new(), PhantomData)
    }
}

impl<T: Serialize + DeserializeOwned> Packed<T> {
    pub fn new(value: &T) -> Packed<T> {
        Packed(encode(value), PhantomData)
    }

    pub fn unpack(&self) -> Option<T> {
        decode(&self.0).ok()
    }
}

/// A look into a lab's mechanism at one place on its timeline.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct InspectOrder {
    pub link: String,
    pub variant: String,
    pub rows: u64,
    /// The share of the key range that the map shows.
    pub view: (f64, f64),
    pub map_size: (f64, f64),
    pub cuts_size: (f64, f64),
    pub dark: bool,
}

/// What it found, ready to show.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspected {
    pub map: Scene,
    pub cuts: Scene,
    /// Why there are no pages to show.
    pub out_of_reach: Option<String>,
    pub next_split: Option<NextSplit>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NextSplit {
    /// How many the index has once it is made.
    pub rows: u64,
    pub story: String,
    /// A table of each policy's cut.
    pub outcomes: Vec<Vec<String>>,
}

/// What the share dialog exports.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Shown {
    Chart(Packed<Assessment>),
    Map(Packed<CliffMap>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    /// As much of a lab as the overview shows.
    Tile(Subject, Detail),
    Lab(Subject, Detail),
    Upgrade(Subject),
    /// Of the link's own shape.
    Map(Subject),
    /// How many rows `pg_constraint` has with this link's shape, asked of the worker that the page has anyway.
    ConstraintRows(String, WorkerKind),
    /// The explanation of the lab with this name, as HTML.
    Prose(String),
    Inspect(InspectOrder),
    Import(Packed<ImportOrder>),
    /// The imported files' statements, for PGlite.
    Rehearsal,
    Query(Packed<QueryOrder>),
    Compare(Packed<CompareOrder>),
    Document(Packed<DocumentOrder>),
    /// Each entry is run in turn on the subject's schema, or on a new database.
    Console {
        subject: Subject,
        empty: bool,
        entries: Vec<String>,
    },
    Script(String),
    Probe(String),
    Export {
        link: String,
        shown: Shown,
        address: String,
        dark: bool,
    },
    Calibration(String),
    CatalogQuery,
    Accuracy,
}

impl Request {
    pub fn worker(&self) -> WorkerKind {
        match self {
            // An imported schema stays in the worker that read it.
            Request::Tile(subject, _) | Request::Lab(subject, _) | Request::Upgrade(subject)
                if subject.imported.is_some() =>
            {
                WorkerKind::Toolbox
            }
            Request::Tile(..) | Request::Upgrade(_) => WorkerKind::Tiles,
            Request::Map(_) => WorkerKind::Map,
            Request::ConstraintRows(_, beside) => *beside,
            Request::Lab(..) | Request::Inspect(_) => WorkerKind::Labs,
            Request::Prose(_) => WorkerKind::Prose,
            Request::Import(_)
            | Request::Rehearsal
            | Request::Query(_)
            | Request::Compare(_)
            | Request::Document(_)
            | Request::Console { .. }
            | Request::Script(_)
            | Request::Probe(_)
            | Request::Export { .. }
            | Request::Calibration(_)
            | Request::CatalogQuery
            | Request::Accuracy => WorkerKind::Toolbox,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Response {
    Failed(String),
    Progress(f32),
    Report(Packed<Assessment>),
    Map(Packed<CliffMap>),
    Panels(Vec<Panel>),
    ConstraintRows(u64),
    Inspected(Packed<Inspected>),
    System(SystemSheet),
    Sheet(Packed<Sheet>),
    Text(String),
    Probe(Packed<Probe>),
    Exports { svg: String, csv: String, json: String, text: String },
    Calibration(Calibration),
}

impl Response {
    pub fn sheet(&self) -> Option<Sheet> {
        let (Response::System(SystemSheet { sheet, .. }) | Response::Sheet(sheet)) = self else {
            return None;
        };
        sheet.unpack()
    }
}

/// What the page sends.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Ask {
    Run { channel: ChannelId, ticket: Ticket, request: Request },
    Cancel(ChannelId),
}

/// A worker sends a `Result<Reply, Unreadable>`, whose error is about a message from the page.
#[derive(Debug, Serialize, Deserialize)]
pub struct Reply {
    pub channel: ChannelId,
    pub ticket: Ticket,
    /// Whether this is the last reply to that request.
    pub done: bool,
    pub response: Response,
}

/// A message could not be decoded.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Unreadable;

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    postcard::to_allocvec(message).expect("a message is plain data")
}

/// The encoding names no fields, so bytes that are left over mean that the sender had other types.
pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Unreadable> {
    match postcard::take_from_bytes(bytes) {
        Ok((message, [])) => Ok(message),
        _ => Err(Unreadable),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_that_is_shorter_or_longer_than_its_type_is_unreadable() {
        let ask = Ask::Run {
            channel: ChannelId(1),
            ticket: Ticket(2),
            request: Request::Script("locks".to_owned()),
        };
        let bytes = encode(&ask);
        assert_eq!(decode(&bytes), Ok(ask));
        assert_eq!(decode::<Ask>(&bytes[..bytes.len() - 1]), Err(Unreadable));
        assert_eq!(decode::<Ask>(&[&bytes[..], &[0]].concat()), Err(Unreadable));
    }
}
