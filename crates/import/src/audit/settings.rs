//! One block of settings for all findings. What it claims to clear is what a second run, with it, no longer finds.

use pgcliff_lab::Severity;
use pgcliff_lab::format::bytes;
use pgcliff_lab::model::system::{SettingChange, SystemReport};
use pgcliff_sql::BadFile;

use super::{Audit, Brief};
use crate::document::Block;
use crate::system::System;

/// Clearing one cliff can uncover another that wants a larger value.
const MOST_TRIALS: usize = 3;

/// `later` was advised on a server that has the block already.
fn merge(block: &mut Vec<SettingChange>, mut later: SettingChange) {
    let Some(earlier) = block.iter_mut().find(|earlier| earlier.name == later.name) else {
        return block.push(later);
    };
    later.change.shared_memory_bytes += earlier.change.shared_memory_bytes;
    later.now = earlier.now.take();
    later.why = format!("{} = {} suits all the findings that it can clear.", later.name, later.change.value);
    *earlier = later;
}

impl System {
    pub(super) fn settle(&self, report: &mut SystemReport, brief: &Brief) -> Result<(), BadFile> {
        for trial in 1..=MOST_TRIALS {
            if report.settings.is_empty() {
                break;
            }
            let changes = report.settings.iter().map(|setting| &setting.change);
            let followed = changes.fold(self.server().clone(), |server, change| server.following(change));
            let after = self.on(&followed).first_look(brief)?;
            let left = after.severities_by_id();
            // What only a forecast finds is information, and was not looked for again.
            for concern in
                report.concerns.iter_mut().filter(|concern| concern.finding.severity > Severity::Info)
            {
                let then = left.get(&concern.id()).copied().unwrap_or_default();
                concern.with_settings = Some(then).filter(|then| *then < concern.finding.severity);
            }
            if after.report.settings.is_empty() || trial == MOST_TRIALS {
                break;
            }
            after.report.settings.into_iter().for_each(|later| merge(&mut report.settings, later));
        }
        Ok(())
    }
}

/// In `postgresql.conf` names are in lower case. The others are variables of the server's environment.
fn is_of_the_environment(setting: &SettingChange) -> bool {
    setting.name.starts_with(char::is_uppercase)
}

impl Audit {
    /// The settings as lines for `postgresql.conf`. Empty if there are none to change.
    pub fn settings_block(&self) -> String {
        let line = |setting: &SettingChange| {
            let (name, value, now) =
                (&setting.name, &setting.change.value, setting.now.as_deref().unwrap_or("unset"));
            if is_of_the_environment(setting) {
                format!("# In the server's environment, now {now}:\n# {name}={value}\n")
            } else {
                format!("{name} = {value}  # now {now}\n")
            }
        };
        self.report.settings.iter().map(line).collect()
    }

    pub(crate) fn settings_with_price(&self) -> [Block; 2] {
        [Block::Code(self.settings_block()), Block::Text(self.settings_price())]
    }

    /// What all of them cost together.
    pub fn settings_price(&self) -> String {
        let settings = &self.report.settings;
        let (shared, others): (Vec<_>, Vec<_>) =
            settings.iter().partition(|setting| setting.change.shared_memory_bytes > 0);
        let added: u64 = shared.iter().map(|setting| setting.change.shared_memory_bytes).sum();
        let total = match settings.iter().any(|setting| setting.restart) {
            _ if added > 0 => format!(
                "In all that takes {} more shared memory and one restart, on every standby first.",
                bytes(added as f64)
            ),
            true => "In all that takes one restart, and no more shared memory.".to_owned(),
            false => "In all that takes no more shared memory.".to_owned(),
        };
        others.into_iter().fold(total, |text, setting| format!("{text} {}", setting.price))
    }
}
