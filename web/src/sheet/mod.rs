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
use crate::protocol::{Arrangement, Extra, Scope};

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
    /// Where the user gives queries, or a migration.
    Chooser(Extra),
    Copy {
        label: String,
        text: String,
    },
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
    /// Changes to the server's settings.
    Follow(Vec<Change>),
    Arrange(Arrangement),
    Database(String),
    /// Puts a query in the editor.
    Edit(String),
    /// Shows what one step of that query's pruning leaves, or with None what they all do.
    Step(Option<usize>),
}
