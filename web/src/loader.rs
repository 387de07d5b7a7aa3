//! The script in index.html, which knows where this build's files are and how to get them.

use wasm_bindgen::prelude::*;

use crate::protocol::WorkerKind;

#[wasm_bindgen]
extern "C" {
    pub type Module;

    /// The source of the script that wasm-bindgen made for it.
    #[wasm_bindgen(method, getter)]
    pub fn bindings(this: &Module) -> String;

    #[wasm_bindgen(method, getter)]
    pub fn compiled(this: &Module) -> js_sys::WebAssembly::Module;

    /// None if the site no longer has it. A module is downloaded only once.
    #[wasm_bindgen(catch, js_name = pgcliffLoad)]
    pub async fn load(name: &str) -> Result<Option<Module>, JsValue>;

    /// Where one of this build's files is.
    #[wasm_bindgen(js_name = pgcliffAddress)]
    pub fn address(file: &str) -> String;
}

/// Starts the download of a worker that is likely to be needed soon. A failure shows once it is.
pub fn prefetch(worker: WorkerKind) {
    wasm_bindgen_futures::spawn_local(async move { drop(load(worker.module_name()).await) });
}
