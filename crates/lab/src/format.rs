//! Numbers for people: round, with units, and with no more digits than they deserve.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Unit {
    #[default]
    Count,
    Seconds,
    Milliseconds,
    Microseconds,
    Bytes,
    Percent,
}

/// Enough of a user's text to recognise it in a message.
pub(crate) fn excerpt(text: &str) -> String {
    const LENGTH: usize = 40;
    let mut shown: String = text.chars().filter(|c| !c.is_control() && *c != '`').take(LENGTH).collect();
    if text.chars().count() > LENGTH {
        shown.push('…');
    }
    shown
}

/// A whole number with thousands separators.
pub fn whole(n: u64) -> String {
    let digits = n.to_string();
    let mut text = String::new();
    for (i, digit) in digits.chars().enumerate() {
        if i > 0 && (digits.len() - i).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// Rounded to `digits` significant digits, without trailing zeros.
pub fn significant(value: f64, digits: i32) -> String {
    if value == 0.0 || !value.is_finite() {
        return "0".to_owned();
    }
    let decimals = (digits - 1 - libm::log10(value.abs()).floor() as i32).min(9);
    let scaled = (value.abs() * libm::pow(10.0, f64::from(decimals))).round() as u64;
    let one = 10_u64.saturating_pow(decimals.unsigned_abs());
    let sign = if value < 0.0 { "\u{2212}" } else { "" };
    if decimals <= 0 {
        return format!("{sign}{}", whole(scaled.saturating_mul(one)));
    }
    let fraction = format!(".{:01$}", scaled % one, decimals as usize);
    format!("{sign}{}{}", whole(scaled / one), fraction.trim_end_matches('0').trim_end_matches('.'))
}

const SECONDS: [(f64, &str); 7] = [
    (1e-9, " ns"),
    (1e-6, " µs"),
    (1e-3, " ms"),
    (1.0, " s"),
    (60.0, " min"),
    (3600.0, " h"),
    (86_400.0, " days"),
];

impl Unit {
    /// The multiples that values of this unit are shown in.
    fn steps(self) -> (f64, &'static [(f64, &'static str)]) {
        match self {
            Unit::Count => (1.0, &[(1.0, ""), (1e3, "k"), (1e6, "M"), (1e9, "G"), (1e12, "T"), (1e15, "P")]),
            Unit::Seconds => (1.0, &SECONDS),
            Unit::Milliseconds => (1e-3, &SECONDS),
            Unit::Microseconds => (1e-6, &SECONDS),
            Unit::Bytes => (1.0, &[(1.0, " B"), (1e3, " kB"), (1e6, " MB"), (1e9, " GB"), (1e12, " TB")]),
            Unit::Percent => (1.0, &[(1.0, "%")]),
        }
    }

    /// The multiple that suits `value`, in this unit, and its symbol.
    pub fn multiple(self, value: f64) -> (f64, &'static str) {
        let (base, steps) = self.steps();
        let step = steps.iter().rev().find(|step| value.abs() * base >= step.0 * 0.9995).unwrap_or(&steps[0]);
        (step.0 / base, step.1)
    }

    /// What a plain number in this unit counts: `ms`, `µs`. A count has no symbol.
    pub(crate) fn symbol(self) -> &'static str {
        self.multiple(1.0).1.trim_start()
    }

    /// As on an axis: `10k`, `1.5 ms`, `18 min`.
    pub fn short(self, value: f64, digits: i32) -> String {
        let (size, symbol) = self.multiple(value);
        if value == 0.0 { "0".to_owned() } else { significant(value / size, digits) + symbol }
    }

    /// As in a sentence or a table. Whole counts keep every digit unless they are `rounded`.
    pub fn long(self, value: f64, rounded: bool) -> String {
        const WORDS: [(f64, &str); 3] = [(1e12, " trillion"), (1e9, " billion"), (1e6, " million")];
        match (self, WORDS.iter().find(|word| value >= word.0)) {
            (Unit::Count, _) if !rounded && value.fract() == 0.0 && (0.0..9e15).contains(&value) => {
                whole(value as u64)
            }
            (Unit::Count, Some((size, word))) => significant(value / size, 3) + word,
            (Unit::Count, None) => significant(value, 3),
            _ if value == 0.0 => format!("0{}", self.multiple(1.0).1),
            (Unit::Bytes | Unit::Percent, _) => self.short(value, 3),
            _ => self.short(value, 2),
        }
    }
}

/// A count, in full up to a million and in words from there.
pub fn count(value: f64) -> String {
    Unit::Count.long(value, value >= 1e6)
}

/// A count with its noun, which is in the plural unless there is one.
pub fn counted(value: f64, noun: &str) -> String {
    let (stem, ending) = match noun.strip_suffix("ry") {
        _ if value == 1.0 => (noun, ""),
        Some(stem) => (stem, "ries"),
        None => (noun, if noun.ends_with('x') { "es" } else { "s" }),
    };
    format!("{} {stem}{ending}", count(value))
}

pub fn ms(value: f64) -> String {
    Unit::Milliseconds.long(value, true)
}

pub fn seconds(value: f64) -> String {
    Unit::Seconds.long(value, true)
}

pub fn bytes(value: f64) -> String {
    Unit::Bytes.long(value, true)
}

pub fn percent(share: f64) -> String {
    significant((share * 1000.0).round() / 10.0, 3) + "%"
}

/// How much `new` differs from `old`, with its sign.
pub fn change(old: f64, new: f64) -> String {
    format!("{}{}", if new >= old * 1.0005 { "+" } else { "" }, percent(new / old - 1.0))
}

/// What goes before "as fast" or "as many": "1.9 times", or "about" for a ratio within a percent of 1.
pub fn times(ratio: f64) -> String {
    if (0.99..1.01).contains(&ratio) {
        return "about".to_owned();
    }
    let (steps, digits) = if (1.0..1.1).contains(&ratio) { (100.0, 3) } else { (10.0, 2) };
    // Rounded down, so that 1.99 does not read as a threshold of 2 that it has not reached.
    significant(if ratio < 10.0 { (ratio * steps + 1e-9).floor() / steps } else { ratio }, digits) + " times"
}

/// The date so many days after 1970-01-01.
pub fn date(days: u64) -> String {
    // 400 Gregorian years always have this many days.
    let (mut year, mut day, mut month) = (1970 + days / 146_097 * 400, days % 146_097, 0);
    loop {
        let leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let length = [31, 28 + u64::from(leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31][month];
        if day < length {
            return format!("{year}-{:02}-{:02}", month + 1, day + 1);
        }
        (year, day, month) = (year + (month as u64 + 1) / 12, day - length, (month + 1) % 12);
    }
}

/// Reads `32,300`, `32 300`, `1e6`, `10k`, `1.5M` and `64MiB`. As in PostgreSQL's settings, `64MB` is the
/// same as the last. None unless it is a whole number.
pub fn parse_whole(text: &str) -> Option<u64> {
    parse_parts(text, 1)
}

/// As [`parse_whole`], in so many parts of one: `0.5` is 500 of 1,000. The standard library's reader of
/// fractions would add 20 kB to the page.
pub(crate) fn parse_parts(text: &str, parts: u64) -> Option<u64> {
    let groups: Vec<&str> = text.trim().split([',', ' ', '_', '\u{A0}', '\u{202F}']).collect();
    // `1,5` is a decimal comma or a slip, and must not become 15.
    if groups.iter().skip(1).any(|group| {
        !matches!(group.bytes().take_while(u8::is_ascii_digit).count(), 0 | 3) || group.is_empty()
    }) {
        return None;
    }
    let text = groups.concat().to_ascii_lowercase();
    let suffixes = [
        ("kib", 1 << 10),
        ("mib", 1 << 20),
        ("gib", 1 << 30),
        ("tib", 1 << 40),
        ("kb", 1 << 10),
        ("mb", 1 << 20),
        ("gb", 1 << 30),
        ("tb", 1 << 40),
        ("k", 1_000),
        ("m", 1_000_000),
        ("g", 1_000_000_000),
        ("b", 1_000_000_000),
        ("", 1),
    ];
    let (number, factor) =
        suffixes.iter().find_map(|(suffix, factor)| Some((text.strip_suffix(suffix)?, *factor)))?;
    let (mantissa, exponent) = number.split_once('e').unwrap_or((number, "0"));
    let (integer, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits: u128 = format!("{integer}{fraction}").parse().ok()?;
    let scaled = digits
        .checked_mul(factor * u128::from(parts))?
        .checked_mul(10_u128.checked_pow(exponent.parse().ok()?)?)?;
    let divisor = 10_u128.checked_pow(fraction.len().try_into().ok()?)?;
    scaled.is_multiple_of(divisor).then(|| (scaled / divisor).try_into().ok())?
}
