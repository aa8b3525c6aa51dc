//! Symbols that are not RISCAL's, and the ones that they stand for.

/// Characters that can only mean one thing, and that thing. Word processors and PDF viewers produce them.
const LOOK_ALIKES: &[(&str, &str)] = &[
    ("·∙•∗＊", "⋅"),
    ("−–‐‑－", "-"),
    ("⟹", "⇒"),
    ("⟺", "⇔"),
    ("⩽≦", "≤"),
    ("⩾≧", "≥"),
    ("∖⧵", "\\"),
    ("∣", "|"),
    ("∊", "∈"),
    ("⌀", "∅"),
    ("⨯✕", "×"),
    ("◊⋄♢⬦", "◇"),
    ("☐◻", "□"),
    ("◯", "○"),
    ("⟼", "↦"),
    ("⇝⤳", "↝"),
    ("\u{37E}；", ";"),
    ("∶：", ":"),
    ("，", ","),
    ("（", "("),
    ("）", ")"),
];

/// Symbols that come out of a PDF in pieces. TeX sets the stroke of `≠` before the `=`.
const PIECES: &[(&str, &str)] = &[
    ("=\u{338}", "≠"),
    ("\u{338}=", "≠"),
    ("∈\u{338}", "∉"),
    ("∊\u{338}", "∉"),
    ("\u{338}∈", "∉"),
    ("∶=", "≔"),
    ("：=", "≔"),
    ("⇐⇒", "⇔"),
    ("−>", "->"),
    ("–>", "->"),
];

/// Text from other notations, and what it stands for. That is offered, never taken. A symbol with several readings,
/// such as `⊂`, belongs in `advice`.
const FOREIGN: &[(&str, &str)] = &[
    ("&&", "∧"),
    ("&", "∧"),
    ("⋀", "∧"),
    ("⋁", "∨"),
    ("→", "⇒"),
    ("⟶", "⇒"),
    ("↔", "⇔"),
    ("←", "≔"),
    ("…", ".."),
    ("—", "-"),
    ("∼", "¬"),
    ("Ø", "∅"),
    ("ø", "∅"),
    ("ε", "∈"),
    ("ϵ", "∈"),
    ("𝔹", "Bool"),
    ("≮", "≥"),
    ("<\u{338}", "≥"),
    ("≯", "≤"),
    (">\u{338}", "≤"),
    ("≰", ">"),
    ("≤\u{338}", ">"),
    ("≱", "<"),
    ("≥\u{338}", "<"),
    ("∄", "¬∃"),
    ("∃\u{338}", "¬∃"),
];

/// The look-alike that starts `text`, and its proper spelling.
pub fn meant(text: &str) -> Option<(&str, &'static str)> {
    starting(PIECES, text).or_else(|| {
        let character = text.chars().next().filter(|character| !character.is_ascii())?;
        let (_, meant) = LOOK_ALIKES.iter().find(|(alikes, _)| alikes.contains(character))?;
        Some((&text[..character.len_utf8()], *meant))
    })
}

/// The symbol of another notation that starts `text`, and a guess at RISCAL's.
pub fn guessed(text: &str) -> Option<(&str, &'static str)> {
    starting(FOREIGN, text)
}

fn starting<'a>(table: &[(&'static str, &'static str)], text: &str) -> Option<(&'a str, &'static str)> {
    table.iter().copied().find(|(written, _)| text.starts_with(written))
}
