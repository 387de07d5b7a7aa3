//! Components that pages are made of.

pub mod advice;
pub mod answer;
pub mod canvas;
pub mod chart;
pub mod check;
pub mod controls;
pub mod documents;
pub mod extras;
pub mod frame;
pub mod map;
pub mod panel;
pub mod pglite;
pub mod queries;
pub mod rehearsal;
pub mod share;
pub mod size;
pub mod stepper;
pub mod text;
