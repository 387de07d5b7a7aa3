//! The sliders' shape as a table that has a time to be partitioned by.

use pgcliff_lab::model::Scenario;
use pgcliff_lab::model::shape::*;
use pgcliff_sql::BadFile;

use crate::{Importer, Options, Project, System};

/// As in a shape, the further indexes, the checks and the foreign keys are all on one column that may be null.
fn schema(shape: &Scenario) -> String {
    let numbered = |count: u64, element: fn(u64) -> String| (0..count).map(element).collect::<String>();
    let columns = [
        numbered(shape.get(NOT_NULL).saturating_sub(3), |number| format!(", c{number} int not null")),
        numbered(shape.get(NULLABLE), |number| format!(", text{number} text")),
        numbered(shape.get(CHECKS), |number| format!(", check (kind > {number})")),
        numbered(shape.get(FOREIGN_KEYS), |_| ", foreign key (kind) references kinds".to_owned()),
    ];
    let key = match (shape.get(INDEXES), shape.get(PRIMARY_KEY)) {
        (0, _) => "",
        (_, true) => "alter table events add primary key (id);",
        (_, false) => "create unique index on events (id);",
    };
    let further = shape.get(INDEXES).saturating_sub(1) + shape.get(LOCAL_INDEXES);
    format!(
        "create table kinds (id int primary key);
        create table events (id uuid not null default gen_random_uuid(), created_at timestamptz not null default now(),
          tenant_id int not null, kind int{});
        {key}{}",
        columns.concat(),
        numbered(further, |_| "create index on events (kind);".to_owned())
    )
}

impl System {
    /// One table `events` with a shape's columns, indexes and constraints, on that scenario's server.
    pub fn of_shape(shape: &Scenario, options: &Options) -> Result<System, BadFile> {
        let mut project = Project::default();
        project.add_files(vec![(String::new(), schema(shape).into())])?;
        project.server = Some(shape.settings_alone());
        let mut importer = Importer::of(project, options)?;
        while importer.step()? {}
        let system = importer.finish_system();
        match system.schema().skipped.first() {
            Some(skipped) => Err(BadFile(format!("no table has this shape, since {}", skipped.reason))),
            None => Ok(system),
        }
    }
}
