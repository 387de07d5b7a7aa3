//! pgcliff's charts and pictures.
//!
//! Each is laid out once, as a [`Scene`] in CSS pixels, and painted on any plotters backend. The
//! canvas and an exported SVG are therefore one drawing.

mod chart;
mod figure;
mod map;
mod released;
mod scale;
mod scene;
pub mod splits;
mod theme;

pub use chart::{Options, Plot, chart};
pub use figure::{map_slide, slide};
pub use map::{Grid, map};
pub use released::figure;
pub use scale::Scale;
pub use scene::{SUBPIXELS, Scene};
pub use theme::Theme;
