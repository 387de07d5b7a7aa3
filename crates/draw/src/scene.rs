//! A list of marks, and painting it.

use plotters_backend::text_anchor::{HPos, Pos, VPos};
use plotters_backend::{
    BackendColor, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind, FontFamily, FontStyle,
};
use serde::{Deserialize, Serialize};

/// Backends take whole coordinates, so they are given this many to a pixel. The canvas or the SVG
/// scales them back, which also takes care of the device's pixel ratio.
pub const SUBPIXELS: f64 = 4.0;
const FONT: &str = "system-ui, -apple-system, 'Segoe UI', Inter, Roboto, Helvetica, Arial, sans-serif";

pub(crate) type Point = (f64, f64);

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pen {
    pub rgb: u32,
    pub alpha: f64,
    /// A line's width, or a text's size.
    pub size: f64,
    /// -1 puts text before its point, 0 around it, 1 after it.
    pub align: i8,
    pub bold: bool,
}

impl Pen {
    pub fn new(rgb: u32, size: f64) -> Pen {
        Pen { rgb, alpha: 1.0, size, align: 1, bold: false }
    }

    pub fn faded(self, alpha: f64) -> Pen {
        Pen { alpha, ..self }
    }

    pub fn aligned(self, align: i8) -> Pen {
        Pen { align, ..self }
    }

    pub fn bold(self) -> Pen {
        Pen { bold: true, ..self }
    }

    fn backend_color(&self) -> BackendColor {
        let [_, r, g, b] = self.rgb.to_be_bytes();
        BackendColor { alpha: self.alpha, rgb: (r, g, b) }
    }
}

/// A cautious estimate, since a scene is laid out without knowing its font.
pub(crate) fn text_width(text: &str, size: f64) -> f64 {
    text.chars()
        .map(|c| {
            if " iljtfr.,()1".contains(c) {
                0.38
            } else if c.is_ascii_uppercase() || "mw%".contains(c) {
                0.76
            } else {
                0.61
            }
        })
        .sum::<f64>()
        * size
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Mark {
    Line(Vec<Point>),
    Rect(Point, Point),
    Dot(Point),
    Text(Point, String),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Scene {
    pub size: (f64, f64),
    marks: Vec<(Mark, Pen, Point)>,
}

impl Scene {
    pub fn new(size: (f64, f64)) -> Scene {
        Scene { size, marks: Vec::new() }
    }

    fn push(&mut self, mark: Mark, pen: Pen) {
        self.marks.push((mark, pen, (0.0, 0.0)));
    }

    pub(crate) fn line(&mut self, points: &[Point], pen: Pen) {
        self.push(Mark::Line(points.to_vec()), pen);
    }

    pub(crate) fn dashed(&mut self, points: &[Point], pen: Pen, pattern: &[f64]) {
        let (Some(first), Some(mut left)) = (points.first(), pattern.first().copied()) else {
            return self.line(points, pen);
        };
        let (mut piece, mut step) = (vec![*first], 0);
        for pair in points.windows(2) {
            let (mut from, to) = (pair[0], pair[1]);
            let mut length = libm::hypot(to.0 - from.0, to.1 - from.1);
            while length > left {
                from = (from.0 + (to.0 - from.0) * left / length, from.1 + (to.1 - from.1) * left / length);
                piece.push(from);
                if step % 2 == 0 {
                    self.line(&piece, pen);
                }
                (piece, length, step) = (vec![from], length - left, step + 1);
                left = pattern[step % pattern.len()];
            }
            left -= length;
            piece.push(to);
        }
        if step % 2 == 0 {
            self.line(&piece, pen);
        }
    }

    pub(crate) fn rect(&mut self, from: Point, to: Point, pen: Pen) {
        self.push(Mark::Rect(from, to), pen);
    }

    /// A disc whose radius is the pen's size.
    pub(crate) fn dot(&mut self, at: Point, pen: Pen) {
        self.push(Mark::Dot(at), pen);
    }

    pub(crate) fn text(&mut self, at: Point, text: impl Into<String>, pen: Pen) {
        self.push(Mark::Text(at, text.into()), pen);
    }

    pub(crate) fn place(&mut self, other: Scene, offset: Point) {
        self.marks.extend(
            other.marks.into_iter().map(|(mark, pen, own)| (mark, pen, (own.0 + offset.0, own.1 + offset.1))),
        );
    }

    /// `text_scale` undoes whatever the backend does to a font's size.
    pub fn paint<B: DrawingBackend>(
        &self,
        backend: &mut B,
        text_scale: f64,
    ) -> Result<(), DrawingErrorKind<B::ErrorType>> {
        for (mark, pen, offset) in &self.marks {
            let at = |point: &Point| {
                (
                    ((point.0 + offset.0) * SUBPIXELS).round() as i32,
                    ((point.1 + offset.1) * SUBPIXELS).round() as i32,
                )
            };
            match mark {
                Mark::Line(points) => backend.draw_path(points.iter().map(at), pen)?,
                Mark::Rect(from, to) => backend.draw_rect(at(from), at(to), pen, true)?,
                Mark::Dot(centre) => {
                    backend.draw_circle(at(centre), (pen.size * SUBPIXELS) as u32, pen, true)?
                }
                Mark::Text(point, text) => {
                    backend.draw_text(text, &Pen { size: pen.size * text_scale, ..*pen }, at(point))?
                }
            }
        }
        backend.present()
    }

    #[cfg(feature = "svg")]
    pub fn to_svg(&self) -> String {
        /// plotters-svg divides every font size by this.
        const FONT_RATIO: f64 = 1.24;
        let (width, height) = ((self.size.0 * SUBPIXELS) as u32, (self.size.1 * SUBPIXELS) as u32);
        let mut svg = String::new();
        self.paint(&mut plotters_svg::SVGBackend::with_string(&mut svg, (width, height)), FONT_RATIO)
            .expect("writing to a string cannot fail");
        let size = format!(
            "width=\"{}\" height=\"{}\" stroke-linecap=\"round\" stroke-linejoin=\"round\"",
            self.size.0, self.size.1
        );
        svg.replacen(&format!("width=\"{width}\" height=\"{height}\""), &size, 1)
    }
}

impl BackendStyle for Pen {
    fn color(&self) -> BackendColor {
        self.backend_color()
    }

    fn stroke_width(&self) -> u32 {
        (self.size * SUBPIXELS) as u32
    }
}

/// Both backends set text themselves, and never ask for glyphs.
impl BackendTextStyle for Pen {
    type FontError = std::fmt::Error;

    fn color(&self) -> BackendColor {
        self.backend_color()
    }

    fn size(&self) -> f64 {
        self.size * SUBPIXELS
    }

    fn style(&self) -> FontStyle {
        if self.bold { FontStyle::Bold } else { FontStyle::Normal }
    }

    fn anchor(&self) -> Pos {
        Pos::new([HPos::Right, HPos::Center, HPos::Left][(self.align + 1) as usize], VPos::Center)
    }

    fn family(&self) -> FontFamily<'_> {
        FontFamily::Name(FONT)
    }

    fn layout_box(&self, text: &str) -> Result<((i32, i32), (i32, i32)), Self::FontError> {
        Ok(((0, 0), (text_width(text, self.size * SUBPIXELS) as i32, (self.size * SUBPIXELS) as i32)))
    }

    fn draw<E, F: FnMut(i32, i32, BackendColor) -> Result<(), E>>(
        &self,
        _: &str,
        _: (i32, i32),
        _: F,
    ) -> Result<Result<(), E>, Self::FontError> {
        Err(std::fmt::Error)
    }
}
