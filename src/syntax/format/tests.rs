use std::path::Path;

use super::*;
use crate::syntax::{parse_file, tokens};

const SPELLINGS: [Spelling; 3] = [Spelling::AsWritten, Spelling::Ascii, Spelling::Unicode];

fn formatted(text: &str, spelling: Spelling) -> String {
    format(&Source::new("test", text), spelling).unwrap_or_else(|errors| panic!("{errors:?} in\n{text}"))
}

/// The tree as text, without its spans, and the comments.
fn tree_and_comments(text: &str) -> (String, Vec<String>) {
    let source = Source::new("test", text);
    let tree = format!("{:?}", parse_file(&source, source.file().span, &mut NodeIds::default()).tree);
    let tree = tree.split("Span {").map(|part| part.split_once('}').map_or(part, |(_, rest)| rest)).collect();
    let comments = tokens(&source, source.file().span).into_iter().filter(|token| token.kind == Kind::Comment);
    (tree, comments.map(|comment| source.text(comment.span).trim_end().to_owned()).collect())
}

#[track_caller]
fn assert_properties(text: &str, spelling: Spelling) {
    let once = formatted(text, spelling);
    assert_eq!(formatted(&once, spelling), once, "not idempotent on\n{text}");
    assert!(tree_and_comments(&once) == tree_and_comments(text), "{text}\nbecame\n{once}");
}

/// The tokens of `text`, with what `gap` gives between them, where a blank makes no difference.
fn respaced(text: &str, mut gap: impl FnMut() -> &'static str) -> String {
    let source = Source::new("test", text);
    let code = tokens(&source, source.file().span).into_iter();
    let code = code.filter(|token| !matches!(token.kind, Kind::Comment | Kind::End));
    code.flat_map(|token| [source.text(token.span), if token.kind == Kind::Dot { "" } else { gap() }]).collect()
}

fn specifications(directory: &Path, found: &mut Vec<String>) {
    let mut paths: Vec<_> = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    for path in paths {
        if path.is_dir() {
            specifications(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "txt" || extension == "riscal") {
            found.extend(std::fs::read_to_string(path).ok().map(|text| text.trim_start_matches('\u{FEFF}').to_owned()));
        }
    }
}

#[test]
fn the_properties_hold_on_the_cases_however_they_are_spaced() {
    let mut texts = Vec::new();
    specifications(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases"), &mut texts);
    texts.retain(|text| {
        let source = Source::new("test", text);
        !has_errors(&parse_file(&source, source.file().span, &mut NodeIds::default()).diagnostics)
    });
    assert!(texts.len() > 150);
    let gaps = [" ", " ", " ", "  ", " ", "\n", " ", " ", "\n\n\n", " ", " /* c */ ", " ", " // d\n", " ", " /*\n*/ "];
    let mut state = 1_usize;
    let mut gap = || {
        state = state * 75 % 65_537;
        gaps[state % gaps.len()]
    };
    for (index, text) in texts.iter().enumerate() {
        assert_properties(text, SPELLINGS[index % 3]);
        assert_properties(&respaced(text, || " "), SPELLINGS[(index + 1) % 3]);
        assert_properties(&respaced(text, &mut gap), SPELLINGS[(index + 2) % 3]);
    }
}

#[test]
fn untidy_text_is_laid_out() {
    let text = "\n\nval N : ℕ ; type T=Array [ N , ℕ[ 2 ] ] ;   // kept apart\n\n\n\
        rectype ( 2 ) L=nil|cons ( T,L );\n\
        fun f(x:T,y:T):T\nrequires x≠y ;\n=if x [0]=-1 then x with[ 0 ]=1 + 2 * 3\n\
        else if ∀i ∈ 0 .. N-1.x[i]>0 then y\nelse let z=x in\nz\n;\n\
        proc p():() { var s:Set[T]:={ x|x:T with | { x } |>0 };\n// why\n\
        for var i:ℕ[N]≔0;i<N;i≔i+1 do\ninvariant ¬ ( i>N );\nif i=0 then {print “a”,i;\n} else { }\n\
        match L!nil with { nil->; _->\n{ s=s; } }\n// last\n}\n\
        shared system S { var x:ℕ[3]; ltl [fairness] [] <> [[x=0]]; \
        action up(d:ℕ[1]) with x+d<3 ∧ x≥0 ∧ x≥0 ∧ x≥0 ∧ x≥0 ∧ x≥0 ∧ x≥0 ∧ x≥0 ∧ x≥0 ∧ x≥0 ∧ x≥0 ∧ x≥0 ∧ x≥0 ∧ x≥0 \
        ∧ x≥0; fairness weak; { x≔x·1; } }";
    insta::assert_snapshot!(formatted(text, Spelling::AsWritten));
}

#[test]
fn spellings_convert_both_ways() {
    let unicode = "pred p(A:Set[ℕ[1]]) ⇔ ∀x∈A. x ∈ ⋃{∅[T]} ∧ ¬(⟨x⟩ ≠ ⟨1⋅..⋅2⟩); // ∀\n";
    let ascii = "pred p(A:Set[Nat[1]]) <=> forall x in A. x isin Union {{}[T]} /\\ ~(<<x>> ~= <<1*..*2>>); // ∀\n";
    assert_eq!(formatted(unicode, Spelling::Ascii), ascii);
    assert_eq!(formatted(ascii, Spelling::Unicode), unicode);
}

#[test]
fn what_would_be_read_differently_is_left_alone() {
    for text in ["val a = n!=6;\n", "val a = f(#x:T, y isin S);\n", "val a = 1;\r\n\r\n// b\r\n", ""] {
        assert_eq!(formatted(text, Spelling::Unicode), text);
    }
    assert_properties("val a = { /* b */ // c\n } [T];\nval d = 1 + /* e */ .. + 2;", Spelling::Unicode);
}
