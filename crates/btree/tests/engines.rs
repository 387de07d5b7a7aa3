//! The fast and the statistical engine against the ones that they stand in for.

use fastrand::Rng;
use pgcliff_btree::{
    BufferShare, Build, Engine, Fast, KeyKind, Keys, Plain, Policy, Settings, Statistical, Stretch,
    USABLE_BYTES, Writer, bulk_load_runs,
};

fn random_settings(rng: &mut Rng) -> Settings {
    let (few, min_len) = (rng.u32(1..=400), rng.u32(1..=200));
    let kinds = [
        KeyKind::Int8Asc,
        KeyKind::Int8Desc,
        KeyKind::Int8Random,
        KeyKind::Uuid4,
        KeyKind::Uuid4,
        KeyKind::Uuid7 { per_ms: few },
        KeyKind::Text { min_len: 1, max_len: rng.u32(1..=6) },
        KeyKind::Text { min_len, max_len: min_len + rng.u32(0..=300) },
        KeyKind::GroupSeq { groups: few, burst: rng.u32(1..=9) },
        KeyKind::GroupUuid { groups: few },
        KeyKind::Int4Uniform { distinct: few * few },
        KeyKind::Int4Skewed { distinct: few },
        KeyKind::Int4ZerosThenDesc { zeros: few * 10 },
    ];
    Settings {
        keys: Keys { kind: rng.choice(kinds).unwrap(), seed: rng.u64(..) },
        fillfactor: rng.u32(10..=100),
        deduplicate: rng.bool(),
        unique: false,
        policy: rng.choice(Policy::ALL).unwrap(),
        range_percent: rng.u32(0..=100),
        build: rng.choice([Build::Stock, Build::Randomised]).unwrap(),
        version_12: rng.u8(..8) == 0,
    }
}

#[test]
fn the_fast_engine_makes_the_plain_engines_pages() {
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let settings = random_settings(rng);
        let mut rows = if rng.bool() { 0 } else { rng.u32(..10_000) };
        let (mut plain, mut fast) = (Plain::new(settings, rows), Fast::new(settings, rows));
        for _ in 0..3 {
            rows += rng.u32(..12_000);
            plain.grow_to(rows);
            fast.grow_to(rows);
            let layout = plain.layout();
            assert_eq!(layout, fast.layout(), "{settings:?}");
            let (leaves, totals) = (&layout.levels[0], fast.totals());
            assert_eq!(leaves.iter().map(|page| page.tids).sum::<u32>(), rows);
            assert_eq!(
                totals.high_key_bytes,
                leaves.iter().map(|page| f64::from(page.high_key)).sum::<f64>()
            );
            let unused = totals.leaves * f64::from(USABLE_BYTES) - totals.used_bytes;
            let free: f64 = leaves.iter().map(|page| f64::from(page.free)).sum();
            assert!((free..=free + 4.0 * totals.leaves).contains(&unused));
            assert_eq!(plain.next_split(rows + 500), fast.next_split(rows + 500));
            rows = plain.rows();
        }
    }
}

#[test]
fn a_build_from_runs_equals_a_build_from_rows() {
    for (seed, deduplicate) in (0..20).zip([true, false].into_iter().cycle()) {
        let distinct = 1 + seed as u32 * 7;
        let keys = Keys { kind: KeyKind::Int4Skewed { distinct }, seed };
        let mut runs = vec![0; distinct as usize];
        (0..30_000).for_each(|row| runs[keys.key(row).high as usize] += 1);
        let from_rows = Plain::new(Settings { deduplicate, ..Settings::new(keys) }, 30_000);
        assert_eq!(bulk_load_runs(&runs, deduplicate), from_rows.layout());
    }
}

const WINDOW: u32 = 100_000;

fn splits_per_window(bulk: u32, mut splits_at: impl FnMut(u32) -> f64) -> Vec<f64> {
    let totals: Vec<f64> = (bulk..=10_000_000).step_by(WINDOW as usize).map(&mut splits_at).collect();
    totals.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

/// The height and the position of the wave within `range`. Noise moves the highest window about on
/// a broad crest, so the position is the centre of the wave's upper half.
fn wave(splits: &[f64], bulk: u32, range: std::ops::Range<f64>) -> (f64, f64) {
    let rows = (0..).map(|i| f64::from(bulk) + (f64::from(i) + 0.5) * f64::from(WINDOW));
    let points: Vec<(f64, f64)> =
        rows.zip(splits.iter().copied()).filter(|(rows, _)| range.contains(rows)).collect();
    let peak = points.iter().fold(0.0_f64, |peak, point| peak.max(point.1));
    let floor = points.iter().fold(peak, |floor, point| floor.min(point.1));
    let weight = |splits: f64| (splits - (peak + floor) / 2.0).max(0.0);
    let moment: f64 = points.iter().map(|(rows, splits)| rows * weight(*splits)).sum();
    (peak, moment / points.iter().map(|point| weight(point.1)).sum::<f64>())
}

#[test]
fn the_statistical_engine_agrees_with_five_exact_seeds() {
    for (policy, bulk) in
        [(Policy::Stock, 0), (Policy::Shifted, 0), (Policy::Stock, 4_000_000), (Policy::Shifted, 4_000_000)]
    {
        let settings = |seed| Settings { policy, ..Settings::new(Keys { kind: KeyKind::Uuid4, seed }) };
        let mut model = Statistical::new(settings(1), u64::from(bulk)).unwrap();
        let expected = splits_per_window(bulk, |rows| {
            model.grow_to(f64::from(rows));
            model.totals().leaf_splits
        });
        let mut mean = vec![0.0; expected.len()];
        for seed in 1..=5 {
            let mut exact = Fast::new(settings(seed), bulk);
            let splits = splits_per_window(bulk, |rows| {
                exact.grow_to(rows);
                exact.totals().leaf_splits
            });
            mean.iter_mut().zip(splits).for_each(|(mean, splits)| *mean += splits / 5.0);
            let mut model = Statistical::new(settings(seed), u64::from(bulk)).unwrap();
            model.grow_to(1e7);
            let error = model.totals().leaves / exact.totals().leaves - 1.0;
            assert!(error.abs() < 0.01, "{policy:?} after {bulk}, seed {seed}: leaves are off by {error}");
        }
        let waves = match (policy, bulk) {
            (Policy::Stock, 0) => vec![1.6e6..3.2e6, 3.2e6..6.4e6, 6.4e6..1e7],
            (Policy::Stock, _) => vec![4e6..6e6, 7e6..1e7],
            (_, 0) => vec![],
            _ => Vec::from([4e6..6e6; 1]),
        };
        for range in waves {
            let (ours, theirs) = (wave(&expected, bulk, range.clone()), wave(&mean, bulk, range));
            let close = (ours.0 / theirs.0 - 1.0).abs() < 0.1 && (ours.1 / theirs.1 - 1.0).abs() < 0.02;
            assert!(close, "{policy:?} after {bulk}: {ours:?} against {theirs:?}");
        }
    }
}

#[test]
fn counting_the_traffic_changes_no_page_and_does_not_depend_on_the_steps() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let settings = random_settings(rng);
        let bulk_rows = rng.u64(..2) * rng.u64(..10_000);
        let checkpoint_at = bulk_rows + rng.u64(..2) * rng.u64(..20_000);
        let stretch = Stretch { settings, bulk_rows, checkpoint_at, rows: checkpoint_at + rng.u64(..5000) };
        let share = BufferShare::new(rng.u64(1..100), 1, settings.keys.kind.heap_rows_per_page());
        let (mut at_once, mut in_steps) = (Writer::new(stretch, share), Writer::new(stretch, share));
        at_once.grow_to(stretch.rows);
        for rows in (0..stretch.rows).step_by(777).chain([stretch.rows]) {
            in_steps.grow_to(rows);
        }
        let counts = |writer: &Writer| (writer.wal(), writer.reads(), writer.leaves());
        assert_eq!(counts(&at_once), counts(&in_steps), "{stretch:?}");
        let mut unwatched = Fast::new(settings, bulk_rows as u32);
        unwatched.grow_to(stretch.rows as u32);
        assert_eq!(at_once.totals(), unwatched.totals(), "{stretch:?}");
    }
}

#[test]
fn a_short_warm_up_gives_the_reads_of_a_run_that_is_watched_from_its_start() {
    for kind in [
        KeyKind::Uuid4,
        KeyKind::GroupSeq { groups: 900, burst: 3 },
        KeyKind::Int4Skewed { distinct: 50_000 },
    ] {
        let (settings, share) = (Settings::new(Keys { kind, seed: 1 }), BufferShare::new(500, 1, 200));
        let stretch = Stretch { settings, bulk_rows: 0, checkpoint_at: 500_000, rows: 520_000 };
        let mut watched = Writer::new(Stretch { checkpoint_at: 0, ..stretch }, share);
        watched.grow_to(stretch.checkpoint_at);
        let before = watched.reads();
        watched.grow_to(stretch.rows);
        let mut warmed = Writer::new(stretch, share);
        warmed.grow_to(stretch.rows);
        let ratio = warmed.reads() as f64 / (watched.reads() - before) as f64;
        assert!((ratio - 1.0).abs() < 0.02, "{kind:?}: {ratio}");
    }
}
