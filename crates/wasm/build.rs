fn main() {
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        // The SQL parser recurses as deeply as an expression is long.
        println!("cargo::rustc-link-arg-cdylib=-zstack-size=8388608");
    }
}
