//! What runs in a worker. A [`Service`] turns each request into a [`Task`], `scheduler` shares the time
//! among the tasks, and `serve` connects that to the page.

mod comparing;
mod files;
mod held;
mod inspect;
mod labs;
mod prose;
mod scheduler;
mod serve;
mod system;
mod toolbox;
mod tracing;

pub use labs::{Labs, Simulators};
pub use prose::Prose;
pub use serve::serve;
pub use toolbox::Toolbox;

use crate::protocol::{Request, Response};

const WRONG_WORKER: &str = "This request is for another worker.";

pub trait Task {
    /// Does a little work. False once there is no more.
    fn step(&mut self) -> bool;
    /// What there is to show so far.
    fn response(&mut self) -> Option<Response>;
}

/// A task that is done in one step.
impl Task for Response {
    fn step(&mut self) -> bool {
        false
    }

    fn response(&mut self) -> Option<Response> {
        Some(std::mem::replace(self, Response::Progress(1.0)))
    }
}

pub trait Service {
    fn begin(&mut self, request: Request, files: Vec<web_sys::Blob>) -> Result<Box<dyn Task>, String>;
}
