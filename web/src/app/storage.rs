//! What the browser keeps for the next visit. An embed keeps nothing.

use crate::browser;

/// The file as it was loaded, which has a version of its own.
pub const CALIBRATION: &str = "pgcliff.calibration";
/// A saved system, which has a version of its own. It is there only if the user has asked for that.
pub const SYSTEM: &str = "pgcliff.system";
/// `light` or `dark`.
pub const THEME: &str = "pgcliff.theme.v1";

pub fn read(key: &str) -> Option<String> {
    browser::storage()?.get_item(key).ok()?
}

/// False where storage is full or turned off. The value then still holds for this visit.
pub fn write(key: &str, value: Option<&str>) -> bool {
    let write = |storage: web_sys::Storage| {
        value.map_or_else(|| storage.remove_item(key), |value| storage.set_item(key, value))
    };
    browser::storage().is_some_and(|storage| write(storage).is_ok())
}
