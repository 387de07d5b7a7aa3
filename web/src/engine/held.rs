//! The user's system as the toolbox keeps it. Each stage is kept until what it was made from changes, so the files are
//! read once, however the settings or the report's arrangement change.

use std::cell::{RefCell, RefMut};
use std::rc::Rc;

use pgcliff_catalog::Version;
use pgcliff_import::{
    Advisor, Audit, BadFile, Brief, Migration, Project, Review, System, Trace, Upgrade, Workload,
};
use pgcliff_lab::model::system::SystemReport;
use web_sys::Blob;

use super::files::read_into;
use crate::protocol::{Choices, Format, SessionSettings, Subject, UploadId};

#[derive(Clone)]
pub(super) struct Loaded {
    pub upload: UploadId,
    pub database: Option<String>,
    pub session: SessionSettings,
    /// As the files alone make it.
    pub read: Rc<System>,
    pub can_rehearse: bool,
    /// For saving, which reads them again.
    pub files: (Vec<String>, Vec<Blob>),
}

#[derive(Clone)]
pub(super) struct Shaped {
    pub choices: Choices,
    pub retentions: Vec<(String, u64)>,
    pub system: Rc<System>,
}

#[derive(Clone)]
pub(super) struct Examined {
    pub subject: Subject,
    /// On the subject's server.
    pub system: Rc<System>,
    /// On the schema alone.
    pub report: Rc<SystemReport>,
    /// For the editor, and so untouched by a workload's SETs.
    pub advisor: Rc<RefCell<Advisor>>,
}

/// What was made of some files that go with the schema. Where they cannot be read it is as if there were none.
#[derive(Clone, Default)]
pub(super) struct Judged<Input, Result> {
    /// Of those files, and of any others that it rests on.
    pub uploads: Vec<Option<UploadId>>,
    pub input: Input,
    pub result: Result,
    pub refusal: Option<String>,
}

pub(super) type Reviewed = Judged<Rc<Workload>, Rc<Review>>;
pub(super) type Traced = Judged<Rc<Migration>, Rc<Trace>>;
pub(super) type Concluded = Judged<Rc<Brief>, Rc<Audit>>;
pub(super) type Checklist = ([Version; 2], Rc<Result<Upgrade, String>>);

/// The stages after the schema's, as far as they have been reached.
#[derive(Clone, Default)]
pub(super) struct Later {
    pub reviewed: Option<Reviewed>,
    pub traced: Option<Traced>,
    pub concluded: Option<Concluded>,
    pub checklist: Option<Checklist>,
}

/// It is replaced only by an import that succeeds.
#[derive(Clone)]
pub(super) struct Held {
    pub loaded: Loaded,
    pub shaped: Shaped,
    pub examined: Examined,
    pub later: Later,
}

pub(super) type Store = Rc<RefCell<Option<Held>>>;

impl Held {
    pub fn system(&self) -> &System {
        &self.examined.system
    }

    pub fn brief(&self) -> Brief {
        self.later.concluded.as_ref().map(|concluded| Brief::clone(&concluded.input)).unwrap_or_default()
    }

    pub fn advisor(&self) -> RefMut<'_, Advisor> {
        self.examined.advisor.borrow_mut()
    }

    pub fn rehearsal(&self) -> String {
        self.loaded.read.rehearsal()
    }

    pub fn document(&self, format: Format) -> Result<String, BadFile> {
        let concluded =
            self.later.concluded.as_ref().ok_or_else(|| BadFile("There is no report yet.".to_owned()))?;
        let audit = &concluded.result;
        let document = || {
            let checklist =
                self.later.checklist.as_ref().and_then(|(_, upgrade)| Result::as_ref(upgrade).ok());
            checklist
                .into_iter()
                .fold(audit.document(), |document, upgrade| document.followed_by(upgrade.document()))
        };
        Ok(match format {
            Format::Markdown => document().markdown(),
            Format::Html => document().html(),
            Format::Json => format!("{:#}\n", audit.json()),
            Format::Sarif => format!("{:#}\n", audit.sarif()),
            Format::System => {
                let ((names, files), mut project) = (&self.loaded.files, Project::keeping_sources());
                read_into(&mut project, names, files)?;
                self.system().save(project.take_sources(), &concluded.input)?
            }
        })
    }
}
