use pgcliff_catalog::Version;
use pgcliff_import::Shaping;
use pgcliff_lab::{Basis, Severity};

use crate::*;

const NAME: &str = "<img src=x>|*a* [b](http://c) @d `e`\n# f";

fn several_tables() -> String {
    [("a", 64, 3), ("b", 64, 3), ("c", 64, 6), ("d", 64, 8)]
        .map(|(name, days, indexes)| daily(name, days, indexes))
        .concat()
}

#[test]
fn findings_are_grouped_with_failures_first_and_each_setting_is_named_once() {
    let audit = audit(&several_tables(), &Brief::default());
    let tasks = audit.tasks(true);
    let told: Vec<_> = tasks.iter().map(|task| (&*task.concerns[0].cause, task.concerns.len())).collect();
    assert_eq!(told[..2], [("lock_table", 2), ("fast_path", 4)]);
    assert_eq!(told.iter().map(|(_, findings)| findings).sum::<usize>(), audit.report.concerns.len());
    let document = audit.document();
    for text in [document.text(100), document.markdown(), document.html()] {
        assert_eq!(text.matches("max_locks_per_transaction").count(), 1, "{text}");
        assert!(!text.contains("confrelid") && !text.contains("ancestor cache"), "{text}");
    }
}

#[test]
fn following_the_settings_does_all_that_they_claim() {
    let (example, queries) = (decode(EXAMPLE_SCHEMA.into()).unwrap(), brief(EXAMPLE_QUERIES));
    for (schema, brief) in [(several_tables(), Brief::default()), (example, queries)] {
        let before = audit(&schema, &brief);
        let block = before.settings_block();
        let lines: Vec<&str> = block.lines().map(|line| line.split('#').next().unwrap()).collect();
        let after = system(&schema, &lines).audit(&brief, &|_| {}).unwrap();
        let claims: Vec<_> = before
            .report
            .concerns
            .iter()
            .filter_map(|concern| Some((concern.id(), concern.with_settings?)))
            .collect();
        assert!(!claims.is_empty() && after.report.settings.is_empty(), "{block}");
        let settings = before.json()["settings"].to_string();
        for (id, claimed) in claims {
            assert_eq!(settings.contains(&format!("\"{id}\"")), claimed == Severity::Ok, "{id}: {settings}");
            let left = after.report.concerns.iter().find(|concern| concern.id() == id);
            assert_eq!(left.map_or(Severity::Ok, |concern| concern.finding.severity), claimed, "{id}");
        }
    }
}

#[test]
fn what_is_only_extrapolated_or_has_one_partition_is_no_warning() {
    let worst = |schema: &str, cause: &str| {
        let report = audit(schema, &Brief::default()).report;
        let finding = report.concerns.into_iter().find(|concern| concern.cause == cause).unwrap().finding;
        (finding.severity, finding.basis == Basis::Extrapolated)
    };
    assert_eq!(worst(&daily("t", 200, 3), "page_faults"), (Severity::Info, true));
    assert_eq!(worst(&daily("t", 1, 90), "fast_path").0, Severity::Info);
    assert_eq!(worst(&daily("t", 2, 90), "fast_path").0, Severity::Warning);
    // No server was timed with so many, but one with fewer was past the cliff already.
    let (severity, is_extrapolated) = worst(&daily("t", 9000, 1), "planning_time");
    assert!(severity >= Severity::Warning && is_extrapolated);
}

#[test]
fn names_stay_text_in_every_format() {
    let audit = audit(&daily(NAME, 64, 3), &brief("select '```', '</pre>' from \"nope\u{1b}[2J\";"));
    let (document, sarif) = (audit.document(), audit.sarif().to_string());
    let (text, markdown, html) = (document.text(200), document.markdown(), document.html());
    assert!(text.contains("<img src=x>|*a* [b](http://c) @d `e` # f") && !text.contains('\u{1b}'));
    assert!(
        markdown.contains(r"&lt;img src=x&gt;\|\*a\* \[b\](http:<!---->//c) @<!---->d \`e\` \# f"),
        "{markdown}"
    );
    assert!(html.contains("&lt;img src=x&gt;") && html.contains("&lt;/pre&gt;"));
    assert!(!markdown.contains("<img") && !html.contains("<img") && !markdown.contains("\n# f"));
    let message = audit.sarif()["runs"][0]["results"][0]["message"]["text"].as_str().unwrap().to_owned();
    assert!(
        message.contains("<img src=x>") && !message.contains("](") && !sarif.contains('\u{1b}'),
        "{message}"
    );
}

#[test]
fn growth_has_dates_only_within_the_retention() {
    let reached = |retention: &str| {
        let mut shaping = Shaping::default();
        shaping.retentions.push(("t".to_owned(), retention.to_owned()));
        let system = system(&daily("t", 10, 3), &[]).shaped(&shaping).map_err(|error| error.0)?;
        let forecast = support::examined(&system).forecasts.remove(0);
        let dated = forecast.milestones.iter().filter(|milestone| milestone.date.is_some());
        Ok::<_, String>((forecast.most_leaves, dated.map(|milestone| milestone.partitions).max()))
    };
    assert_eq!(reached("2 weeks"), Ok((Some(15), None)));
    let (most, last) = reached("1 year").unwrap();
    assert!(most == Some(366) && last.is_some_and(|last| (30..=366).contains(&last)), "{last:?}");
    assert!(reached("20 years").unwrap().1 > Some(366));
    assert!(reached("90").unwrap_err().contains("a day or more"));
}

#[test]
fn an_upgrade_says_what_the_old_server_needs_and_what_each_release_asks() {
    let schema: String = (0..12_000).map(|n| format!("create table t{n} (id int);\n")).collect();
    let upgrade = |settings: &[&str], versions| {
        system(&schema, settings).upgrade(versions, &Brief::default()).map(|upgrade| upgrade.json())
    };
    let failing = upgrade(&["max_connections=20"], [Version::V15, Version::V18]).unwrap();
    assert!(failing["dump"] == "critical" && failing["seconds"]["value"].as_f64() > Some(1.0), "{failing}");
    let step = failing["steps"][0]["text"].as_str().unwrap();
    let value = step.split("max_locks_per_transaction = ").nth(1).unwrap().split(' ').next().unwrap();
    let advised = format!("max_locks_per_transaction={value}");
    let passing = upgrade(&["max_connections=20", &advised], [Version::V15, Version::V18]).unwrap();
    assert_eq!(passing["dump"], "ok");

    let small = system(&daily("t", 3, 1), &[]);
    let versions = Version::ALL.into_iter().filter(|version| *version >= Version::V12);
    for (old, new) in versions.clone().flat_map(|old| versions.clone().map(move |new| (old, new))) {
        let text = small.upgrade([old, new], &Brief::default()).map(|upgrade| upgrade.document().text(1000));
        assert_eq!(text.is_ok(), old < new);
        let text = text.unwrap_or_default();
        assert_eq!(text.contains("--no-data-checksums"), old < Version::V18 && new >= Version::V18);
        assert_eq!(text.contains("REINDEX"), old == Version::V12 && new > old);
    }
}
