//! Settings (`guc.c`) and savepoints (`xact.c`).
//!
//! SET is part of its transaction, so a rollback takes it back. SET LOCAL ends with a commit as well.

use crate::backend::Backend;
use crate::connection::{Block, Connection, Savepoint, Settings};
use crate::error::{Result, refuse};
use crate::parsed::Setting;
use crate::statement::Name;

impl Settings {
    fn apply(&mut self, setting: &Setting) {
        match setting {
            Setting::SearchPath(path) => self.search_path.clone_from(path),
            Setting::TimeZone(zone) => self.time_zone.clone_from(zone),
            Setting::LockTimeout(ms) => self.lock_timeout = *ms,
            Setting::StatementTimeout(ms) => self.statement_timeout = *ms,
            Setting::Tablespace(name) => self.storage.tablespace.clone_from(name),
            Setting::AccessMethod(name) => self.storage.method.clone_from(name),
            Setting::All => *self = Settings::new(),
        }
    }
}

impl Connection {
    pub(crate) fn set(&mut self, setting: &Setting, local: bool) {
        match &mut self.transaction_block {
            // The server warns, and the setting ends with the statement.
            None if local => return,
            None => {}
            Some(block) if local => {
                block.settings_after.get_or_insert_with(|| self.settings.clone());
            }
            Some(block) => {
                if let Some(after) = &mut block.settings_after {
                    after.apply(setting);
                }
            }
        }
        self.settings.apply(setting);
    }

    fn block(&mut self) -> Result<&mut Block> {
        match &mut self.transaction_block {
            Some(block) => Ok(block),
            None => refuse!("savepoints exist only in a transaction block"),
        }
    }
}

impl Block {
    /// A name may be used again, and then means the latest.
    fn find(&self, name: &Name) -> Result<usize> {
        match self.savepoints.iter().rposition(|savepoint| savepoint.name == *name) {
            Some(place) => Ok(place),
            None => refuse!("there is no savepoint \"{name}\""),
        }
    }
}

impl Backend<'_> {
    pub(super) fn define_savepoint(&mut self, name: &Name) -> Result {
        let settings = self.connection.settings.clone();
        let block = self.connection.block()?;
        block.savepoints.push(Savepoint {
            name: name.clone(),
            mark: block.journal.mark(self.db),
            settings,
            settings_after: block.settings_after.clone(),
        });
        Ok(())
    }

    pub(super) fn release_savepoint(&mut self, name: &Name) -> Result {
        let block = self.connection.block()?;
        block.savepoints.truncate(block.find(name)?);
        Ok(())
    }

    /// The savepoint itself stays.
    pub(super) fn roll_back_to(&mut self, name: &Name) -> Result {
        let block = self.connection.block()?;
        let place = block.find(name)?;
        block.savepoints.truncate(place + 1);
        let savepoint = block.savepoints[place].clone();
        let changes = block.journal.split_off(savepoint.mark);
        block.settings_after = savepoint.settings_after;
        self.connection.settings = savepoint.settings;
        self.roll_back(changes);
        Ok(())
    }
}
