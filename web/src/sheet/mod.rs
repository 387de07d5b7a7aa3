//! Markup that a worker writes and the page shows.
//!
//! Reports on a user's own system are long, and most visitors never see one. So their code is in the
//! toolbox, which loads on first need, and the page holds one renderer for them all. A sheet is a tree
//! of elements and text, never a string of HTML, so a user's names cannot become markup.

mod pen;
mod view;

use pgcliff_lab::model::Change;
use pgcliff_lab::{Chart, Panel};
use serde::{Deserialize, Serialize};

pub use self::pen::Pen;
pub use self::view::SheetView;
use crate::protocol::{Arrangement, DocumentOrder, Extra, Packed, Scope};

/// The attribute by which an element names its place in `Sheet::intents`.
const INTENT: &str = "data-intent";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Sheet {
    nodes: Vec<Node>,
    intents: Vec<Intent>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Node {
    Text(String),
    Element { tag: String, attributes: Vec<(String, String)>, children: Vec<Node> },
    Widget(Widget),
}

/// A part that has a life of its own on the page.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Widget {
    Panel(Box<Panel>),
    Chart(Box<Chart>),
    /// The slider for a table's number of leaves, which has `leaves` until it is moved.
    Size {
        table: String,
        leaves: u64,
    },
    /// The button that runs the files on PGlite.
    Rehearsal,
    /// Where the user gives queries, a migration or a baseline.
    Chooser(Extra),
    Copy {
        label: String,
        text: String,
    },
    /// Each option has its label and what picking it asks for.
    Menu {
        label: String,
        options: Vec<(String, Intent)>,
        chosen: usize,
    },
    /// Those of the page's keys that have these names.
    Controls(Vec<String>),
    Download {
        label: String,
        file: String,
        order: Packed<DocumentOrder>,
    },
    /// The switch that keeps the saved system in the browser's storage.
    Keep(Packed<DocumentOrder>),
    /// The editor for one query.
    Query,
}

/// What a click asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Intent {
    /// A page on a part of the import, and a change to make there.
    Open {
        link: String,
        scope: Scope,
        name: String,
        change: Option<Change>,
    },
    /// Changes to the page's keys.
    Follow(Vec<Change>),
    Arrange(Packed<Arrangement>),
    /// Scrolls to the element that this selector finds.
    Show(String),
    Database(String),
    /// Puts a query in the editor.
    Edit(String),
    /// Shows what one step of that query's pruning leaves, or with None what they all do.
    Step(Option<usize>),
}
