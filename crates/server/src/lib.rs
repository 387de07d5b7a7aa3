//! Talking to a real PostgreSQL: connecting as libpq would, calibrating against it, and starting a
//! private one for tests and benchmarks.

mod calibrate;
mod connect;
mod private;
mod session;
mod settings;
mod tls;
mod trials;

pub use calibrate::{CALIBRATION_SECONDS, DRIFT, calibrate, calibrate_for};
pub use connect::connect;
use pgcliff_proof::script::Step;
pub use postgres::Client;
pub use private::PrivateServer;
pub use session::Session;

/// The server's own message, or else the chain of causes.
pub fn describe(error: &postgres::Error) -> String {
    let causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| error.source());
    error.as_db_error().map_or_else(
        || causes.map(ToString::to_string).collect::<Vec<_>>().join(": "),
        |error| error.message().to_owned(),
    )
}

/// A step's statements.
pub fn statements(client: &mut Client, step: &Step) -> Result<Vec<String>, postgres::Error> {
    match step {
        Step::Run(sql) => Ok(vec![sql.clone()]),
        Step::Generate(query) => Ok(client.query(query, &[])?.iter().map(|row| row.get(0)).collect()),
    }
}

/// Runs each statement of each step in a transaction of its own.
pub fn execute(client: &mut Client, steps: &[Step]) -> Result<(), postgres::Error> {
    steps
        .iter()
        .try_for_each(|step| statements(client, step)?.iter().try_for_each(|sql| client.batch_execute(sql)))
}
