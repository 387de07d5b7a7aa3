//! What the catalog keeps of a script beside its counts.

use pgcliff_catalog::{Catalog, KeyPart, Oid, Patches, Version};

fn run(sql: &str) -> Catalog {
    let mut catalog = Catalog::new(Version::V18, Patches::default());
    for traced in pgcliff_import::trace(&mut catalog, sql.to_owned()).unwrap() {
        assert_eq!(traced.error, None, "{}", traced.sql);
    }
    catalog
}

fn oid(catalog: &Catalog, table: &str) -> Oid {
    catalog.resolve(&table.into()).unwrap()
}

fn types(catalog: &Catalog, table: &str) -> String {
    let types = catalog.columns(oid(catalog, table)).map(|column| {
        let base = column.base_type.unwrap();
        let modifiers: String = base.modifiers.iter().map(|number| format!(":{number}")).collect();
        format!("{}{modifiers}{}", base.name, if base.is_array { "[]" } else { "" })
    });
    types.collect::<Vec<_>>().join(" ")
}

#[test]
fn types_have_their_names_in_pg_type() {
    let catalog = run("create domain cents as bigint; create domain price as cents;
        create table t (a serial, b character varying(9), c char, d timestamp(3) with time zone, e decimal(7),
            f double precision, g float(10), h boolean[], i pg_catalog.int8, j price, k public.citext, l integer array)");
    assert_eq!(
        types(&catalog, "t"),
        "int4 varchar:9 bpchar:1 timestamptz:3 numeric:7:0 float8 float4 bool[] int8 int8 citext int4[]"
    );
}

#[test]
fn a_column_knows_the_default_of_its_nearest_domain() {
    let catalog =
        run("create domain a as int default 1; create domain b as a; create domain c as a default 2;
        create domain d as int; create domain e as int default 4;
        create table t (a a, b b, c c, d d, e e, f a[]);
        alter domain d set default 3; alter domain e drop default");
    let defaults = catalog.columns(oid(&catalog, "t")).map(|column| Some(column.domain_default?.sql()));
    let defaults: Vec<String> = defaults.map(|default| default.unwrap_or("none".to_owned())).collect();
    assert_eq!(defaults, ["1", "1", "2", "3", "none", "none"]);
}

#[test]
fn declarations_follow_a_table_to_its_copies() {
    let catalog = run("create table p (a int not null, b text collate \"C\" default 'x') partition by list (b collate \"POSIX\" text_pattern_ops);
        create table c partition of p (a default 1 + 2) default;
        alter table p add d date default now(), alter a type bigint;
        create table bare (like p); create table whole (like p including all)");
    let defaults = |table| {
        let columns = catalog.columns(oid(&catalog, table));
        columns.filter_map(|column| Some(column.default?.sql())).collect::<Vec<_>>()
    };
    assert_eq!([types(&catalog, "c"), types(&catalog, "bare")], ["int8 text date"; 2]);
    assert_eq!(defaults("c"), ["1 + 2", "'x'", "now ( )"]);
    assert_eq!((defaults("bare").len(), defaults("whole").len()), (0, 2));
    assert_eq!(catalog.column(oid(&catalog, "c"), "b").unwrap().collation, Some("C"));
    let parent = catalog.table(oid(&catalog, "p")).unwrap();
    let options = &parent.key_options()[0];
    assert_eq!(options.collation.as_deref(), Some("POSIX"));
    assert_eq!(options.operator_class.as_deref(), Some("text_pattern_ops"));
    assert_eq!(parent.partition_key.as_ref().unwrap().parts, [KeyPart::Column("b".into())]);
}

#[test]
fn an_enum_keeps_its_order() {
    let catalog = run("create type mood as enum ('sad', 'ok'); create table t (m mood);
        alter type mood add value 'glad'; alter type mood add value 'dull' before 'ok';
        alter type mood add value if not exists 'ok'; alter type mood rename value 'sad' to 'blue';
        alter type mood rename to feeling");
    let labels = catalog.column(oid(&catalog, "t"), "m").unwrap().labels.unwrap();
    assert_eq!(labels.join(" "), "blue dull ok glad");
    assert_eq!(catalog.enum_labels(&"feeling".into()), Some(labels));
}

#[test]
fn a_check_is_sql_under_its_columns_present_names() {
    let catalog = run(
        "create table t (a int, j jsonb, check ((t.a + 1) * 2 >= pg_catalog.abs(a)::int8 and j ?| '{X}'));
        alter table t add constraint late check (a <> 0 or current_date is null) not valid;
        alter table t rename a to \"B\"",
    );
    let checks: Vec<_> =
        catalog.checks(oid(&catalog, "t")).map(|check| (check.expression.sql(), check.is_valid)).collect();
    assert_eq!(checks[0].0, r#"( "B" + 1 ) * 2 >= pg_catalog . abs ( "B" ) :: int8 and "j" ?| '{X}'"#);
    assert_eq!(checks[1].0, r#""B" <> 0 or current_date is null"#);
    assert_eq!((checks[0].1, checks[1].1), (true, false));
}

#[test]
fn a_view_keeps_its_latest_query() {
    let catalog = run("create table t (a int); create view v as select 1 a;
        create or replace view v (a) as select a from t with local check option");
    let view = catalog.table(oid(&catalog, "v")).unwrap().view().unwrap();
    assert_eq!((&*view.query, view.columns.join(" ")), ("select a from t", "a".to_owned()));
}

#[test]
fn settings_are_part_of_their_transaction() {
    for (sql, zone) in [
        ("set timezone = 'Asia/Tokyo'", "Asia/Tokyo"),
        ("set time zone -7", "-7"),
        ("set time zone interval '-03:30' hour to minute", "-3.5"),
        ("select set_config('TimeZone', 'CET', false)", "CET"),
        ("set timezone to 'CET'; reset timezone", "UTC"),
        ("set timezone to 'CET'; reset all", "UTC"),
        ("set timezone to 'CET'; set time zone default", "UTC"),
        ("begin; set timezone = 'CET'; rollback", "UTC"),
        ("begin; set local timezone = 'CET'", "CET"),
        ("begin; set timezone = 'EET'; set local timezone = 'CET'; commit", "EET"),
        ("begin; savepoint s; set timezone = 'CET'; rollback to s; commit", "UTC"),
    ] {
        assert_eq!(run(sql).time_zone(), zone, "{sql}");
    }
    assert_eq!(run("set search_path = \"$user\", 'A', b").search_path().join(" "), "A b");
}

#[test]
fn a_savepoint_takes_back_what_followed_it() {
    let catalog =
        run("begin; create table a (x int primary key); savepoint s; create table b (x int unique);
        savepoint later; drop table a; rollback to s; create table c (); rollback to savepoint s;
        create table d (); release s; commit");
    assert_eq!(catalog.tables().map(|(_, table)| &*table.name).collect::<String>(), "ad");
    assert_eq!(catalog.constraint_rows(), catalog.census().rows().total());
}
