use pgcliff_lab::Severity;
use serde_json::json;

use crate::*;

const QUERY: &str = "select * from t where n = 1;";

/// Whether a change fails the build, against the report from before it.
fn fails(before: (&str, &Brief), (file, schema): (&str, &str), mut brief: Brief) -> bool {
    let baseline = audit(before.0, before.1);
    assert!(baseline.fails(Severity::Warning));
    brief.guard.set_baseline("", baseline.json().to_string().into()).unwrap();
    let system = support::system(&[(file, schema)], &support::options()).unwrap();
    system.audit(&brief, &|_| {}).unwrap().fails(Severity::Warning)
}

#[test]
fn only_a_new_or_worse_cliff_fails() {
    let (schema, none) = (daily("t", 60, 3), Brief::default());
    let changes = [
        ("unchanged", "schema.sql", schema.clone(), false),
        ("renamed and moved down", "db/structure.sql", format!("\n\n{schema}"), false),
        ("a day more", "schema.sql", daily("t", 61, 3), false),
        ("a harmless table", "schema.sql", schema.clone() + "create table u (id int);", false),
        ("another table like it", "schema.sql", schema.clone() + &daily("u", 60, 3), true),
        ("past the lock table", "schema.sql", daily("t", 700, 3), true),
        ("a gap", "schema.sql", schema.clone() + "select make_partitions();", true),
    ];
    for (change, file, after, expected) in changes {
        assert_eq!(fails((&schema, &none), (file, &after), Brief::default()), expected, "{change}");
    }
}

#[test]
fn a_further_query_or_statement_with_a_known_cliff_is_news() {
    let schema = daily("t", 60, 3);
    let with = |queries: &str, migration: &str| {
        let mut brief = brief(queries);
        brief.migration.add("next.sql", migration.into()).unwrap();
        brief
    };
    let partition = |day: u32| {
        format!(
            "create table t_{day} partition of t for values from ('2027-01-0{day}') to ('2027-01-0{}');",
            day + 1
        )
    };
    let before = with(QUERY, &partition(1));
    let changes = [
        (with("select 1;\nSELECT *\n  FROM t WHERE n = 22;", &partition(2)), false),
        (with(&format!("{QUERY}\nselect max(n) from t;"), &partition(1)), true),
        (with(QUERY, &(partition(1) + "alter table t add note text;")), true),
    ];
    for (place, (after, expected)) in changes.into_iter().enumerate() {
        assert_eq!(fails((&schema, &before), ("schema.sql", &schema), after), expected, "{place}");
    }
}

#[test]
fn a_report_of_the_first_release_serves_as_a_baseline() {
    let mut brief = Brief::default();
    let old = json!({"findings": [{"lab": "locks", "table": "t", "severity": "warning"}]});
    brief.guard.set_baseline("", old.to_string().into()).unwrap();
    assert!(!audit(&daily("t", 60, 3), &brief).fails(Severity::Warning));
    assert!(audit(&daily("u", 60, 3), &brief).fails(Severity::Warning));
}

#[test]
fn an_accepted_finding_needs_a_reason_and_stops_counting() {
    let accepting = |entry: &str| {
        let mut brief = Brief::default();
        let file = format!("version = 1\n[[accept]]\n{entry}");
        brief
            .guard
            .accept("accept.toml", file.into())
            .map(|()| audit(&daily("t", 60, 3), &brief))
            .map_err(|error| error.0)
    };
    let accepted = accepting("finding = 'fast_path:t'\nreason = 'Every query prunes.'").unwrap();
    assert!(!accepted.fails(Severity::Warning) && accepted.report.settings.is_empty());
    assert!(accepted.document().markdown().contains("Accepted: Every query prunes."));
    assert_eq!(
        accepted.sarif()["runs"][0]["results"][0]["suppressions"][0]["justification"],
        "Every query prunes."
    );
    assert!(!accepting("finding = 'fast_path'\nreason = 'x'").unwrap().fails(Severity::Warning));
    assert!(
        accepting("finding = 'fast_path:t'\nreason = 'x'\nup_to = 'info'").unwrap().fails(Severity::Warning)
    );
    let stale = accepting("finding = 'fast_path:gone'\nreason = 'x'").unwrap();
    assert!(stale.fails(Severity::Warning) && stale.report.notes[0].contains("fast_path:gone"));
    for (entry, cause) in [
        ("finding = 'a'", "line 2: missing field `reason`"),
        ("finding = 'a'\nreason = ' '", "without a reason"),
        ("finding = 'a'\nreason = 'x'\nupto = 'info'", "line 5: unknown field `upto`"),
    ] {
        let error = accepting(entry).err().unwrap();
        assert!(error.starts_with("accept.toml") && error.contains(cause), "{error}");
    }
}

#[test]
fn sarif_points_at_the_table_and_at_the_query() {
    let files =
        [("db/1 first.sql", "create table u (id int);"), ("db/2.sql", &format!("\n\n{}", daily("t", 60, 3)))];
    let audit = support::system(&files, &support::options())
        .unwrap()
        .audit(&brief(&format!("select 1;\n{QUERY}")), &|_| {})
        .unwrap();
    let sarif = audit.sarif();
    let place = |id: &str| {
        let results = sarif["runs"][0]["results"].as_array().unwrap();
        let result =
            results.iter().find(|result| result["partialFingerprints"]["pgcliffFinding/v1"] == id).unwrap();
        let location = &result["locations"][0]["physicalLocation"];
        format!(
            "{}:{}",
            location["artifactLocation"]["uri"].as_str().unwrap(),
            location["region"]["startLine"]
        )
    };
    assert_eq!([place("fast_path:t"), place("fast_path:queries:t")], ["db/2.sql:3", "queries.sql:2"]);
}
