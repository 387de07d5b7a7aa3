//! Keeping the address equal to the scenario. One gesture makes one entry, however many values it
//! passes through.

use gloo_timers::callback::Timeout;
use wasm_bindgen::JsValue;

use crate::browser;

/// Changes of one key that are closer than this, in milliseconds, belong to one gesture.
const GESTURE: f64 = 1000.0;
/// Safari throws if the address changes more than about three times a second for long.
const SETTLE: u32 = 350;

#[derive(Default)]
pub struct History {
    /// The key that changed last, and when.
    last: Option<(&'static str, f64)>,
    written_at: f64,
    pending: Option<(String, Timeout)>,
}

fn write(link: &str, push: bool) {
    if let Ok(history) = browser::window().history() {
        let _ = if push {
            history.push_state_with_url(&JsValue::NULL, "", Some(link))
        } else {
            history.replace_state_with_url(&JsValue::NULL, "", Some(link))
        };
    }
}

impl History {
    /// `key` is empty for a change that always deserves its own entry.
    pub fn record(&mut self, link: String, key: &'static str, dragging: bool) {
        let now = browser::now();
        let continues = !key.is_empty()
            && self.last.is_some_and(|(last, at)| last == key && (dragging || now - at < GESTURE));
        self.last = Some((key, now));
        if !continues {
            self.flush();
        }
        if continues && now - self.written_at < f64::from(SETTLE) {
            let later = link.clone();
            self.pending = Some((link, Timeout::new(SETTLE, move || write(&later, false))));
        } else {
            (self.pending, self.written_at) = (None, now);
            write(&link, !continues);
        }
    }

    /// Writes a change that is still waiting.
    pub fn flush(&mut self) {
        if let Some((link, _)) = self.pending.take() {
            write(&link, false);
        }
    }

    /// The user went back or forward.
    pub fn forget(&mut self) {
        (self.last, self.pending) = (None, None);
    }
}
