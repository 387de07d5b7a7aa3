//! The colours. The tones are Okabe and Ito's colour-blind-safe ones, adjusted so that text in them
//! is legible on the page; web/style/tokens.css repeats them, and a test holds the two equal.

use pgcliff_lab::Tone;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Theme {
    pub surface: u32,
    pub ink: u32,
    pub muted: u32,
    pub grid: u32,
    tones: [u32; 7],
}

impl Theme {
    pub const LIGHT: Theme = Theme {
        surface: 0xffffff,
        ink: 0x1b1f24,
        muted: 0x5b6470,
        grid: 0xe7e9ed,
        tones: [0xc24a00, 0x0068a8, 0x007d5c, 0xa3448a, 0x946600, 0x1f8fc4, 0x68717d],
    };
    pub const DARK: Theme = Theme {
        surface: 0x171b21,
        ink: 0xe6e9ee,
        muted: 0x9aa4b2,
        grid: 0x2a3039,
        tones: [0xff8a4c, 0x5aa9f0, 0x3cc79b, 0xdc8fc6, 0xe6b84a, 0x9adcf5, 0x98a2b0],
    };

    pub fn tone(&self, tone: Tone) -> u32 {
        self.tones[tone as usize]
    }

    /// Lengths of ink and gap. Lines differ in dash too, so that colour is never the only cue.
    pub fn dash(tone: Tone) -> &'static [f64] {
        [&[][..], &[9.0, 5.0], &[5.0, 5.0], &[10.0, 5.0, 1.0, 5.0], &[14.0, 5.0], &[1.0, 5.0], &[2.0, 4.0]]
            [tone as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_style_sheet_has_the_same_colours() {
        let css = include_str!("../../../web/style/tokens.css");
        let tones = [Tone::Stock, Tone::Blue, Tone::Green, Tone::Purple, Tone::Amber, Tone::Sky, Tone::Grey];
        let [light, dark] = [Theme::LIGHT, Theme::DARK];
        let named = [
            ("surface", light.surface, dark.surface),
            ("ink", light.ink, dark.ink),
            ("muted", light.muted, dark.muted),
            ("line", light.grid, dark.grid),
        ];
        for (name, light, dark) in
            tones.map(|tone| (tone.name(), light.tone(tone), dark.tone(tone))).into_iter().chain(named)
        {
            let token = format!("--{name}: light-dark(#{light:06x}, #{dark:06x});");
            assert!(css.contains(&token), "{token}");
        }
    }
}
