//! Which of the blocking lab's operations a statement is played out as.

use pgcliff_catalog::parsed::Alteration;
use pgcliff_catalog::{Action, Command, Reason, Rule};
use pgcliff_lab::suite::stalls::Operation;

use super::impact::Impact;

/// The one that is most like it.
pub(super) fn operation(command: &Command, impact: &Impact) -> Operation {
    let alteration = |alteration: &Alteration| match alteration.action()? {
        Action::Attach { .. } => Some(Operation::AttachPartition),
        Action::Detach { .. } => Some(Operation::DetachPartition),
        Action::AddConstraint(constraint) if !impact.stalling_reads.is_empty() => {
            Some(match constraint.rule {
                Rule::ForeignKey { .. } => Operation::AddForeignKey,
                Rule::NotNull { .. } => Operation::SetNotNull,
                Rule::Key { .. } => Operation::CreateIndex,
                _ => Operation::AddCheck,
            })
        }
        _ => None,
    };
    let has = |test: fn(Reason) -> bool| impact.stalling_reads.iter().any(|read| test(read.reason));
    let named = match command {
        _ if has(|reason| matches!(reason, Reason::Rewrite(_))) => Some(Operation::Rewrite),
        Command::CreateRelation(create) => {
            create.table.partition_of.as_ref().map(|_| Operation::CreatePartition)
        }
        Command::CreateIndex(_) => Some(Operation::CreateIndex),
        Command::Drop(_) => Some(Operation::DropPartition),
        Command::Alter(alter) => alter.alterations.iter().find_map(alteration),
        _ => None,
    };
    // Adding a column is the plainest statement that needs the strongest lock.
    named.unwrap_or(if has(|_| true) { Operation::AddCheck } else { Operation::AddColumn })
}
