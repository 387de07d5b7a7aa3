//! The cliff map against the labs themselves.

use pgcliff_lab::Detail;
use pgcliff_lab::model::map::CliffMap;
use pgcliff_lab::model::{Outcome, Scenario};
use pgcliff_lab::suite::{DIRECTORY, REGISTRY, TILES};

fn overview(link: &str) -> Scenario {
    DIRECTORY.parse(link).strictly().unwrap().0
}

/// What the lab's own tile says of the schema in one cell.
fn verdict(link: &str, map: &CliffMap, [column, row]: [usize; 2], lab: usize) -> Outcome {
    let link = format!("{link}&{}={}&{}={}", map.x.key, map.x.stops[column], map.y.key, map.y.stops[row]);
    let mut tiles = DIRECTORY.tiles(&overview(&link)).into_iter();
    let tile = tiles.find(|tile| tile.lab().unwrap().title == map.labs[lab]).unwrap();
    REGISTRY.run(tile.into(), Detail::Point).map_or(Outcome::NotExamined, |report| report.outcome)
}

#[test]
fn every_cell_has_the_colour_of_a_lab_that_warns_there_and_that_lab_s_own_verdict() {
    let mut random = fastrand::Rng::with_seed(18);
    for link in [
        "?v=1",
        "?map_x=depth&map_y=indexes&pg=16&partitions=20",
        "?map_x=not_null&map_y=partitions&max_connections=400",
    ] {
        let map = TILES.survey(&overview(link).map_corner().into()).finish();
        let (columns, mut firsts) = (map.x.stops.len(), Vec::new());
        for (place, cell) in map.cells.iter().enumerate() {
            assert_eq!(cell.first.is_some(), (0..map.labs.len()).any(|lab| cell.warns(lab)));
            assert!(cell.first.is_none_or(|first| cell.warns(first)));
            firsts.extend(cell.first);
            // The lab that gives the colour, and one by chance.
            for lab in cell.first.into_iter().chain([random.usize(..map.labs.len())]) {
                let at = [place % columns, place / columns];
                assert_eq!(
                    cell.outcomes[lab],
                    verdict(link, &map, at, lab),
                    "{link}: {} at {at:?}",
                    map.labs[lab]
                );
            }
        }
        assert!(!firsts.is_empty() && firsts.len() < map.cells.len(), "{link}");
    }
}

#[test]
fn a_coarse_picture_comes_after_a_small_part_of_the_work() {
    let mut survey = TILES.survey(&overview("?map_y=depth").into());
    let mut pictures = Vec::new();
    while survey.step() {
        pictures.push(
            survey
                .map()
                .is_some_and(|map| map.cells.iter().all(|cell| cell.outcomes.len() == map.labs.len())),
        );
    }
    let first = pictures.iter().position(|is_whole| *is_whole).unwrap();
    assert!(first > 0 && first * 20 < pictures.len() && pictures[first..].iter().all(|is_whole| *is_whole));
}

#[test]
fn moving_the_point_leaves_the_map_alone_and_its_axes_are_in_the_link() {
    let corner = |link| overview(link).map_corner().link();
    assert_eq!(corner("?partitions=3&indexes=1"), corner("?partitions=730&indexes=9"));
    assert_ne!(corner("?partitions=3"), corner("?partitions=3&depth=2"));
    assert!(corner("?partitions=30000").contains("partitions=100000"));
    assert_eq!(overview("?map_y=depth&map_x=indexes").link(), "#/?v=1&map_x=indexes&map_y=depth");
    let [across, up] = overview("?map_x=indexes").map_dimensions();
    assert_ne!(across, up);
}
