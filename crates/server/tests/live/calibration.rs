//! That a calibration runs and cleans up. How well it predicts is for a benchmark to say.

use std::sync::atomic::{AtomicBool, Ordering};

use pgcliff_lab::calibration::Calibration;
use pgcliff_lab::costs::{LOAD_US, RUN_US, TRUNCATE_FILE_US};
use pgcliff_lab::labs::{restore, upserts};
use pgcliff_server::{Error, Session, calibrate, calibrate_for, open_connection};

use crate::scripts::contents;

#[test]
fn a_plain_role_gets_every_cost_and_leaves_nothing() {
    let (server, mut client, _) = crate::start();
    client.batch_execute("create role plain login; grant create on database postgres to plain").unwrap();
    let (before, stop) = (contents(&mut client), AtomicBool::new(false));
    let mut plain = pgcliff_server::connect(&(server.dsn("postgres") + " user=plain")).unwrap();
    let mut session = Session::new(&mut plain, &stop).unwrap();
    let calibration = calibrate_for(&mut session, 1, &|done, total, _| assert!(done <= total)).unwrap();
    for cost in upserts::TIME_COSTS
        .iter()
        .chain(&restore::TIME_COSTS)
        .chain(pgcliff_lab::suite::restore::FURTHER_COSTS)
    {
        assert!(calibration.cost(cost.key).is_some(), "{}", cost.key);
    }
    for cost in pgcliff_lab::suite::stalls::COST_GROUPS.into_iter().flatten() {
        assert!(calibration.cost(cost.key).is_some_and(|value| value > 0.0), "{}", cost.key);
    }
    assert!(calibration.cost(TRUNCATE_FILE_US.key).is_some() && calibration.cost(RUN_US.key).is_some());
    assert_eq!(calibration.cost(LOAD_US.key), None, "it was given no way to open a new connection");
    assert_eq!(Calibration::from_json(&calibration.to_json()), Ok(calibration));

    let shape = session.scenario("upserts?tables=2&partitions=3&leaves_touched=2").unwrap();
    assert!(session.upsert(&shape).unwrap() > 0.0);
    assert_eq!(session.restore(&shape).unwrap().1, before[2] as u64);
    assert_eq!(contents(&mut client), before);
}

#[test]
fn a_session_that_can_reconnect_times_a_new_connection() {
    let (server, mut client, _) = crate::start();
    let (dsn, stop) = (server.dsn("postgres"), AtomicBool::new(false));
    let mut session = Session::open(&mut client, &stop).unwrap().reconnecting_to(&dsn);
    let calibration = session.calibrate(1, &|_, _, _| ()).unwrap();
    for cost in pgcliff_lab::suite::planning::COST_GROUPS.iter().copied().flatten() {
        assert!(calibration.cost(cost.key).is_some(), "{}", cost.key);
    }
}

#[test]
fn calibration_explains_a_missing_permission_and_cleans_up_after_an_interrupt() {
    let (server, mut client, _) = crate::start();
    client.batch_execute("create role plain login").unwrap();
    let (before, stop) = (contents(&mut client), AtomicBool::new(false));
    let mut plain = pgcliff_server::connect(&(server.dsn("postgres") + " user=plain")).unwrap();
    assert!(
        calibrate(&mut Session::new(&mut plain, &stop).unwrap(), &|_, _, _| ())
            .unwrap_err()
            .contains("permission denied")
    );
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let mut watcher = server.connect("postgres").unwrap();
            while contents(&mut watcher)[0] < before[0] + 3 {}
            stop.store(true, Ordering::Relaxed);
        });
        assert_eq!(
            calibrate(&mut Session::new(&mut client, &stop).unwrap(), &|_, _, _| ()).unwrap_err(),
            "interrupted"
        );
    });
    assert_eq!(contents(&mut client), before);
    let error =
        pgcliff_server::connect(&(server.dsn("postgres").replace("5432", "5433") + " password=hunter2"))
            .err()
            .unwrap();
    assert!(error.contains("cannot connect to the socket in") && !error.contains("hunter2"), "{error}");
}

#[test]
fn a_caller_can_tell_errors_apart_without_reading_them() {
    let (server, mut client, _) = crate::start();
    client.batch_execute("create role plain login").unwrap();
    let open = |more: &str| open_connection(&format!("{} {more}", server.dsn("postgres")));
    assert!(matches!(open("password='hunter2"), Err(Error::MalformedDsn)));
    assert!(matches!(open("sslmode=sometimes"), Err(Error::UnknownSslMode)));
    assert!(matches!(open("user=stranger"), Err(Error::Connect { port, .. }) if port == "5432"));

    let mut plain = open("user=plain").unwrap();
    let mut calibrate = |interrupted| {
        Session::open(&mut plain, &AtomicBool::new(interrupted)).unwrap().calibrate(1, &|_, _, _| ())
    };
    assert!(matches!(calibrate(true), Err(Error::Interrupted)));
    assert!(matches!(calibrate(false), Err(Error::CreateSchema(_))));
}
