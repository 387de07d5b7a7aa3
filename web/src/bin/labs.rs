//! The worker for a lab's own page, and for an embed.

fn main() {
    pgcliff_web::engine::serve(Box::new(pgcliff_web::engine::Labs::default()));
}
