//! Links: `#/<lab>?v=1&key=value`.
//!
//! Reading forgives what mail and chat do to a link: brackets and punctuation around it, `&amp;`,
//! percent-encoding, and line breaks with their quote marks.

use crate::params::Param;
use crate::scenario::{Problem, Scenario, excerpt};
use crate::spec::Page;

/// The defaults of a version are frozen. Changing one needs the next version.
pub const LINK_VERSION: u64 = 1;
const MAX_LINK_BYTES: usize = 8192;
/// The pin of a scenario that has only defaults.
const DEFAULT_PIN: &str = "defaults";

/// What could be made of a link. Bad values have fallen back to their defaults.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parsed {
    pub scenario: Scenario,
    pub problems: Vec<Problem>,
    /// Keys that were ignored.
    pub warnings: Vec<String>,
}

fn percent_decode(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    while let [first, tail @ ..] = rest {
        let digit = |i: usize| char::from(*tail.get(i)?).to_digit(16);
        match (first, digit(0), digit(1)) {
            (b'%', Some(high), Some(low)) => (bytes.push((high * 16 + low) as u8), rest = &tail[2..]),
            _ => (bytes.push(*first), rest = tail),
        };
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

/// The lab's name and the query, from a whole URL, a fragment, or plain `upserts?depth=4`.
fn clean(link: &str) -> (String, String) {
    // Link scanners encode what is already encoded.
    let decoded = percent_decode(&percent_decode(link));
    let mut text: String = decoded
        .split(['\n', '\r'])
        .map(|line| line.trim_start_matches(['>', ' ', '\t']).trim_end())
        .collect();
    while text.contains("&amp;") {
        text = text.replace("&amp;", "&");
    }
    let text = text.replace("&#38;", "&");
    let text = text.trim_start_matches(['<', '(', '[', '"', '\'', '`', ' ']);
    let text = text.trim_end_matches([
        '.', ',', ';', ':', '!', '?', ')', ']', '}', '>', '"', '\'', '`', '*', '\u{201D}', '\u{2019}', ' ',
    ]);
    let fragment = match text.split_once('#') {
        Some((_, fragment)) => fragment,
        None if text.contains("://") => "",
        None => text,
    };
    let (page, query) = fragment.split_once('?').unwrap_or((fragment, ""));
    (page.trim_matches(['/', '#', ' ']).to_ascii_lowercase(), query.to_owned())
}

impl Scenario {
    pub fn parse(link: &str) -> Parsed {
        let mut parsed = Parsed::default();
        if link.len() > MAX_LINK_BYTES {
            parsed.problems.push(Problem {
                key: "link",
                message: format!("A link may have at most {MAX_LINK_BYTES} characters."),
            });
            return parsed;
        }
        let (name, query) = clean(link);
        match Page::LABS.into_iter().chain(Page::OTHERS).find(|page| page.name() == name) {
            Some(page) => parsed.scenario.page = page,
            None => {
                let message = format!(
                    "There is no lab \u{201C}{}\u{201D}. The labs are {}.",
                    excerpt(&name),
                    Page::LABS.map(Page::name).join(", ")
                );
                parsed.problems.push(Problem { key: "lab", message });
            }
        }
        parsed.read(query.split('&').map(|pair| pair.split_once('=').unwrap_or((pair, ""))));
        parsed
    }

    /// The scenario and the warnings, or the first problem.
    pub fn parse_strictly(link: &str) -> Result<(Scenario, Vec<String>), Problem> {
        let parsed = Scenario::parse(link);
        parsed.problems.into_iter().next().map_or(Ok((parsed.scenario, parsed.warnings)), Err)
    }

    fn changes(&self, params: impl Iterator<Item = &'static Param>, between: char) -> Vec<String> {
        let changed = |param: &Param| {
            self.given(param.key)
                .filter(|value| **value != self.default_of(param))
                .map(|value| format!("{}{between}{value}", param.key))
        };
        params.filter_map(changed).collect()
    }

    /// The fragment, with every key that is not at its default.
    pub fn link(&self) -> String {
        let start = format!("#/{}?v={LINK_VERSION}", self.page.name());
        [vec![start], self.changes(self.params(), '=')].concat().join("&")
    }

    /// The value of `pin` that keeps this scenario.
    pub fn as_pin(&self) -> String {
        Some(self.changes(self.model_params(), ':').join(","))
            .filter(|pin| !pin.is_empty())
            .unwrap_or(DEFAULT_PIN.to_owned())
    }

    /// The pinned scenario, shown as this one is.
    pub fn pinned(&self) -> Option<Result<Scenario, Problem>> {
        let pin = Some(self.text("pin")).filter(|pin| !pin.is_empty())?;
        let mut parsed = Parsed { scenario: self.clone(), ..Parsed::default() };
        self.model_params().map(|param| param.key).chain(["pin"]).for_each(|key| parsed.scenario.unset(key));
        let pairs = pin
            .split(',')
            .filter(|pair| *pair != DEFAULT_PIN)
            .map(|pair| pair.split_once(':').unwrap_or((pair, "")));
        let in_model = pairs.clone().all(|(key, _)| self.model_params().any(|param| param.key == key));
        if in_model {
            parsed.read(pairs);
        }
        let problem =
            Problem::new("pin", "a scenario of this lab with its keys in range, as in depth:4,indexes:8");
        Some(if in_model && parsed.problems.is_empty() { Ok(parsed.scenario) } else { Err(problem) })
    }
}

impl Parsed {
    fn read<'a>(&mut self, pairs: impl Iterator<Item = (&'a str, &'a str)>) {
        for (key, text) in pairs.filter(|pair| *pair != ("", "")) {
            match (&*key.trim().to_ascii_lowercase(), self.scenario.param(&key.trim().to_ascii_lowercase())) {
                ("v", _) if text.trim().parse() == Ok(LINK_VERSION) => {}
                ("v", _) => self.problems.push(Problem::new(
                    "v",
                    &format!("{LINK_VERSION}; a link with a higher one needs a newer pgcliff"),
                )),
                (_, Some(param)) => self.problems.extend(self.scenario.set(param, text).err()),
                (_, None) => self
                    .warnings
                    .push(format!("`{}` is not a key of this page, and was ignored.", excerpt(key))),
            }
        }
        // Keys that are fine alone may clash. Each round gives one up, so this ends.
        while let Err(problem) = self.scenario.validate() {
            let culprits = [problem.key].into_iter().chain(
                self.scenario.spec().into_iter().flat_map(|spec| spec.params).rev().map(|param| param.key),
            );
            let culprit = culprits
                .chain(self.scenario.params().map(|param| param.key))
                .find(|key| self.scenario.given(key).is_some());
            self.problems.push(problem);
            let Some(key) = culprit else { break };
            self.scenario.unset(key);
        }
    }
}
