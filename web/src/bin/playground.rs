//! The page: the interface, which asks its workers for every figure.

/// A third of the default's code.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: rlsf::SmallGlobalTlsf = rlsf::SmallGlobalTlsf::new();

fn main() {
    pgcliff_web::start_page();
}
