//! The worker for the overview: the simulators without their explanations. It loads beside the page.

fn main() {
    pgcliff_web::engine::serve(Box::new(pgcliff_web::engine::Simulators::new(&pgcliff_lab::suite::TILES)));
}
