//! The first load. The same module runs the page and, a second time, its worker.

fn main() {
    if web_sys::window().is_some() {
        pgcliff_web::start_page();
    } else {
        pgcliff_web::engine::serve(Box::new(pgcliff_web::engine::Labs::default()));
    }
}
