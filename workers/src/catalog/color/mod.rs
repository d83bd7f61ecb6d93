//! CSS colours in sRGB, and WCAG 2 contrast.

mod computed;

use color::{AlphaColor, Oklab, Srgb};

pub const NORMAL_TEXT_AA: f64 = 4.5;
pub const NORMAL_TEXT_AAA: f64 = 7.0;
pub const LARGE_TEXT_AA: f64 = 3.0;
pub const LARGE_TEXT_AAA: f64 = 4.5;
pub const NON_TEXT: f64 = 3.0;

#[derive(Clone, Copy)]
pub struct Color {
    /// Red, green, blue and alpha, from 0 to 1 and not rounded.
    channels: [f32; 4],
    /// It lay outside sRGB, on which WCAG 2 is defined.
    pub is_clipped: bool,
}

impl Color {
    const BLACK: Self = Self { channels: [0.0, 0.0, 0.0, 1.0], is_clipped: false };
    const WHITE: Self = Self { channels: [1.0; 4], is_clipped: false };

    /// Any CSS colour that needs no page to compute, or the bare `210 40% 96%` of older themes.
    pub fn parse(text: &str) -> Option<Self> {
        let parsed = if are_hsl_channels(text) {
            computed::parse(&format!("hsl({text})"))
        } else {
            computed::parse(text)
        };
        let channels = parsed?.to_alpha_color::<Srgb>().components;
        channels.iter().all(|channel| channel.is_finite()).then(|| Self {
            channels: channels.map(|channel| channel.clamp(0.0, 1.0)),
            is_clipped: channels.iter().any(|channel| !(-0.0001..=1.0001).contains(channel)),
        })
    }

    pub fn is_opaque(self) -> bool {
        self.channels[3] == 1.0
    }

    /// With eight digits if it is translucent.
    pub fn hex(self) -> String {
        format!("{:x}", AlphaColor::<Srgb>::new(self.channels).to_rgba8())
    }

    /// Painted on an opaque colour, as a browser does it.
    pub fn over(self, below: Self) -> Self {
        let alpha = self.channels[3];
        let mix = |at: usize| self.channels[at] * alpha + below.channels[at] * (1.0 - alpha);
        Self { channels: [mix(0), mix(1), mix(2), 1.0], ..self }
    }

    /// Where it lies for [`distance`]: in Oklab, with alpha as a fourth axis.
    pub fn point(self) -> [f32; 4] {
        AlphaColor::<Srgb>::new(self.channels).convert::<Oklab>().components
    }

    fn luminance(self) -> f64 {
        let [red, green, blue, _] = self.channels.map(|channel| match f64::from(channel) {
            dark @ ..=0.04045 => dark / 12.92,
            light => ((light + 0.055) / 1.055).powf(2.4),
        });
        0.2126 * red + 0.7152 * green + 0.0722 * blue
    }
}

fn are_hsl_channels(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
        && text.ends_with('%')
        && text.matches('%').count() >= 2
}

/// `210 40% 96%` or `13, 110, 253`: a colour only once a function is put around it.
pub fn are_channels(text: &str) -> bool {
    let numbers = text.split([',', ' ']).filter(|part| !part.is_empty());
    let is_rgb = numbers.clone().count() == 3 && numbers.clone().all(|it| it.parse::<u8>().is_ok());
    is_rgb || (are_hsl_channels(text) && Color::parse(text).is_some())
}

/// Leaves lightness aside: a darker blue is still the same blue.
pub fn hue_distance(a: [f32; 4], b: [f32; 4]) -> f32 {
    (a[1] - b[1]).hypot(a[2] - b[2])
}

pub fn distance(a: [f32; 4], b: [f32; 4]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum::<f32>().sqrt()
}

/// The ratio, unrounded. On a translucent background it is the least over any grey behind it.
pub fn contrast(foreground: Color, background: Color) -> f64 {
    let signed = |backdrop| {
        let background = background.over(backdrop);
        (foreground.over(background).luminance() + 0.05) / (background.luminance() + 0.05)
    };
    let unsigned = |ratio: f64| ratio.max(ratio.recip());
    let on_white = signed(Color::WHITE);
    if background.is_opaque() {
        return unsigned(on_white);
    }
    let on_black = signed(Color::BLACK);
    // Lighter on one and darker on the other, it vanishes on some grey between.
    if (on_white > 1.0) == (on_black > 1.0) {
        unsigned(on_white).min(unsigned(on_black))
    } else {
        1.0
    }
}

/// For display. Rounding up could show 4.5 for a pair that fails 4.5.
pub fn rounded_down(ratio: f64) -> f64 {
    // Black on white is 21, though floating point may put it a hair under.
    (ratio * 100.0 + 1e-10).floor() / 100.0
}
