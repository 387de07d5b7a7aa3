//! A lab's explanation is written once, in its page of the manual. This turns it into HTML.

use std::collections::BTreeMap;
use std::path::Path;

fn main() -> std::io::Result<()> {
    let out = std::env::var("OUT_DIR").map_err(std::io::Error::other)?;
    println!("cargo::rerun-if-changed=../docs/labs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "wasm32") {
        // The SQL parser recurses as deeply as an expression is long.
        println!("cargo::rustc-link-arg-bin=toolbox=-zstack-size=8388608");
        // Constants lie above the stack. Below 1 MiB the address of each is a byte shorter.
        for module in ["playground", "tiles"] {
            println!("cargo::rustc-link-arg-bin={module}=-zstack-size=786432");
        }
    }
    let mut pages = BTreeMap::new();
    for entry in std::fs::read_dir("../docs/labs")? {
        let path = entry?.path();
        let page = std::fs::read_to_string(&path)?;
        let start = page
            .find("## How it works")
            .ok_or_else(|| std::io::Error::other(format!("{} has no \"How it works\"", path.display())))?;
        let mut html = String::new();
        pulldown_cmark::html::push_html(
            &mut html,
            pulldown_cmark::Parser::new_ext(&page[start..], pulldown_cmark::Options::ENABLE_TABLES),
        );
        let sections = html.replace("<h2>", "</div><div><h2>");
        let lab = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        pages.insert(lab, format!("{}</div>", &sections["</div>".len()..]));
    }
    std::fs::write(Path::new(&out).join("prose.rs"), format!("&{:?}", Vec::from_iter(pages)))
}
