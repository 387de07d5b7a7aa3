//! Talking to a real PostgreSQL: connecting as libpq would, reading its catalogs, calibrating against it,
//! and starting a private one for tests and benchmarks.

mod calibrate;
mod connect;
mod error;
mod private;
mod read;
mod released;
mod row_trials;
mod session;
mod trials;

pub use calibrate::{CALIBRATION_SECONDS, DRIFT};
pub use connect::{open_connection, open_connection_with};
pub use error::{CertificateRole, Error, describe};
use pgcliff_lab::model::script::Step;
pub use postgres::Client;
pub use private::PrivateServer;
pub use read::{StatementStatistics, read_catalog, read_statements};
pub use released::{calibrate, calibrate_for, connect};
pub use session::Session;

/// A step's statements.
pub fn statements(client: &mut Client, step: &Step) -> Result<Vec<String>, postgres::Error> {
    match step {
        Step::Run(sql) => Ok(vec![sql.clone()]),
        Step::Generate(query) => Ok(client.query(query, &[])?.iter().map(|row| row.get(0)).collect()),
    }
}

/// Runs each statement of each step in a transaction of its own.
pub fn execute(client: &mut Client, steps: &[Step]) -> Result<(), postgres::Error> {
    for step in steps {
        for sql in statements(client, step)? {
            client.batch_execute(&sql)?;
        }
    }
    Ok(())
}
