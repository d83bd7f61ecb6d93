//! The names that Tailwind itself brings to a system that imports it.

use super::is_among;

const HUES: &str = "slate gray zinc neutral stone red orange amber yellow lime green emerald teal cyan sky \
    blue indigo violet purple fuchsia pink rose";
const SHADES: &str = "50 100 200 300 400 500 600 700 800 900 950";
const SIZES: &str = "3xs 2xs xs sm md base lg xl 2xl 3xl 4xl 5xl 6xl 7xl 8xl 9xl";

/// The utilities that take a colour.
const COLOURED: &str = "accent bg border caret decoration divide fill from outline placeholder ring \
    shadow stroke text to via";
/// What those take besides a colour.
const KEYWORDS: &str = "auto balance base black bottom center clip collapse contain cover current dashed \
    dotted double ellipsis fixed hidden inherit inner inset justify left local none nowrap pretty repeat \
    right scroll separate solid start transparent wavy white wrap";
/// Utilities whose values are no kind of token: a list of properties, a template, a ratio.
const UNTOKENED: &str = "aspect auto-cols auto-rows col col-end col-span col-start content cursor flex \
    grid-cols grid-rows grow list mask order origin row row-end row-span row-start shrink transition will-change";

/// The hue and the shade that `name` ends in, as `red-500`.
pub fn stock_color(name: &str) -> Option<&str> {
    let mut words = name.rsplit('-');
    let (shade, hue, _) = (words.next()?, words.next()?, words.next()?);
    (is_among(HUES, hue) && is_among(SHADES, shade))
        .then(|| &name[name.len() - hue.len() - shade.len() - 1..])
}

/// Whether Tailwind's default theme declares this custom property, colours aside.
pub fn is_default_variable(name: &str) -> bool {
    let name = name.trim_start_matches('-').trim_end_matches("--line-height");
    let (scale, step) = name.rsplit_once('-').unwrap_or((name, ""));
    let steps = match scale {
        "spacing" => "",
        "blur" | "breakpoint" | "container" | "drop-shadow" | "inset-shadow" | "radius"
        | "shadow" | "text" | "text-shadow" => SIZES,
        "color" => "black white",
        "font" => "sans serif mono",
        "font-weight" => "thin extralight light normal medium semibold bold extrabold black",
        "leading" => "tight snug normal relaxed loose",
        "tracking" => "tighter tight normal wide wider widest",
        "ease" | "ease-in" => "in out",
        "animate" => "spin ping pulse bounce",
        _ => return name.starts_with("default-"),
    };
    is_among(steps, step)
}

/// `("bg", "brand")` for `bg-brand`, unless the rest is one of Tailwind's own words.
pub fn coloured(utility: &str) -> Option<(&str, &str)> {
    utility
        .split_once('-')
        .filter(|(stem, rest)| is_among(COLOURED, stem) && !is_among(KEYWORDS, rest))
}

pub fn takes_no_token(utility: &str) -> bool {
    is_among(UNTOKENED, utility)
}
