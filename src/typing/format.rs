//! The string of a `print`.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormatPart<'a> {
    Text(&'a str),
    /// `{1}`, `{2}` …: the number as written, which counts from 1.
    Value(usize),
}

pub fn format_parts(format: &str) -> Vec<FormatPart<'_>> {
    let mut parts = Vec::new();
    let mut done = 0;
    for (open, _) in format.match_indices('{') {
        let rest = &format[open + 1..];
        let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
        if digits > 0 && rest[digits..].starts_with('}') {
            parts.push(FormatPart::Text(&format[done..open]));
            parts.push(FormatPart::Value(rest[..digits].parse().unwrap_or(usize::MAX)));
            done = open + digits + 2;
        }
    }
    parts.push(FormatPart::Text(&format[done..]));
    parts.retain(|part| *part != FormatPart::Text(""));
    parts
}
