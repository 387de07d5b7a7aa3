//! The complete example: an application's schema, its queries and its server. The toolbox holds its files.

use pgcliff_lab::model::Scenario;
use pgcliff_lab::suite::DIRECTORY;

use super::upload::Upload;
use crate::protocol::EXAMPLE;

/// The day for which its partitions were made.
pub(super) const NOW: &str = "2026-12-25 12:00";
/// What the editor starts with.
pub(super) const QUERY: &str = "select count(*) from events\nwhere created_at > now() - interval '7 days'";

/// Settings of the user's own stay.
pub(super) fn on_its_server(scenario: &Scenario) -> Scenario {
    let server = DIRECTORY.parse("import?max_connections=400").scenario;
    scenario.on_server(&server.where_changed(&Scenario::default(), scenario, scenario))
}

impl Upload {
    pub fn example() -> Option<Upload> {
        Upload::of_text(EXAMPLE, "")
    }

    pub fn is_example(&self) -> bool {
        self.names == [EXAMPLE]
    }
}
