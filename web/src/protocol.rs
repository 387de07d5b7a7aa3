//! What the page and its workers say to each other.
//!
//! Each component has a channel, on which the newest request wins. A long task answers many times.

use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::labs::splits::Inspection;
use pgcliff_lab::schema::{SchemaReport, Traced};
use pgcliff_lab::{Detail, Panel, Report};
use pgcliff_proof::script::probe::Probe;
use serde::{Deserialize, Serialize};

/// `Inputs`, in a form that can travel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Subject {
    pub link: String,
    /// With an imported schema: one of its tables, or all of it.
    pub imported: Option<Option<u32>>,
    pub calibration: Option<Calibration>,
    pub today: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Request {
    Cancel,
    Lab(Subject, Detail),
    Upgrade(Subject),
    Inspect {
        link: String,
        variant: String,
        rows: u64,
    },
    /// The files travel beside the message. `round` tells one import of them from the next.
    Import {
        names: Vec<String>,
        subject: Subject,
        round: u32,
    },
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
        report: Box<Report>,
        address: String,
        dark: bool,
    },
    Calibration(String),
    CatalogQuery,
    Accuracy,
}

impl Request {
    pub fn needs_toolbox(&self) -> bool {
        match self {
            Request::Lab(subject, _) | Request::Upgrade(subject) => subject.imported.is_some(),
            Request::Cancel | Request::Inspect { .. } => false,
            _ => true,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Response {
    Failed(String),
    Progress(f32),
    Report(Box<Report>),
    Panels(Vec<Panel>),
    Inspection(Inspection),
    Schema(Box<SchemaReport>),
    /// For each entry, its statements on stock and with both fixes.
    Console(Vec<Result<Vec<[Traced; 2]>, String>>),
    Text(String),
    Probe(Box<Probe>),
    Exports {
        svg: String,
        json: String,
        text: String,
    },
    Calibration(Calibration),
}

#[derive(Serialize, Deserialize)]
pub struct Ask {
    pub channel: u32,
    pub number: u32,
    pub request: Request,
}

#[derive(Serialize, Deserialize)]
pub struct Reply {
    pub channel: u32,
    pub number: u32,
    pub done: bool,
    pub response: Response,
}

pub fn encode(message: &impl Serialize) -> js_sys::Uint8Array {
    postcard::to_allocvec(message).unwrap_or_default().as_slice().into()
}

pub fn decode<T: serde::de::DeserializeOwned>(bytes: &wasm_bindgen::JsValue) -> Option<T> {
    postcard::from_bytes(&js_sys::Uint8Array::new(bytes).to_vec()).ok()
}
