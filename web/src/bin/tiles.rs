//! The worker for the overview: the simulators without their explanations. It loads beside the page.

/// A third of the default's code.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: rlsf::SmallGlobalTlsf = rlsf::SmallGlobalTlsf::new();

fn main() {
    pgcliff_web::engine::serve(Box::new(pgcliff_web::engine::Simulators::new(&pgcliff_lab::suite::TILES)));
}
