//! How text is grouped, what is said about wrong text, and the limits.

use super::ast::*;
use super::walk::{Node, Nodes};
use super::*;
use crate::source::{Code, Severity};

fn parse(text: &str) -> (Source, Parsed<File>) {
    let source = Source::new("test", text);
    let parsed = parse_file(&source, source.file().span, &mut NodeIds::default());
    (source, parsed)
}

impl Node<'_> {
    fn span(self) -> Span {
        let (Self::Name(&Name { span, .. })
        | Self::Type(&Type { span, .. })
        | Self::Expr(&Expr { span, .. })
        | Self::Command(&Command { span, .. })
        | Self::Temporal(&Temporal { span, .. })) = self;
        span
    }
}

/// The text of `span`, with `‹…›` around each compound expression, command and temporal formula in `children`.
fn grouped(source: &Source, span: Span, mut children: Vec<Node>) -> String {
    children.sort_by_key(|child| child.span());
    let (mut text, mut start) = (String::new(), span.start);
    for child in children {
        let mut inner = Vec::new();
        child.for_each_child(&mut |node| inner.push(node));
        let compound = !matches!(child, Node::Type(_)) && inner.iter().any(|node| !matches!(node, Node::Name(_)));
        let shown = grouped(source, child.span(), inner);
        text += source.text(Span { start, end: child.span().start });
        text += &if compound { format!("‹{shown}›") } else { shown };
        start = child.span().end;
    }
    text + source.text(Span { start, end: span.end })
}

/// Parses `expected` without its `‹…›`, between `before` and `after`, and asks for just those groups.
#[track_caller]
fn assert_groups(before: &str, expected: &str, after: &str) {
    let (source, parsed) = parse(&format!("{before}{}{after}", expected.replace(['‹', '›'], "")));
    assert!(!crate::source::has_errors(&parsed.diagnostics), "{expected}: {:?}", parsed.diagnostics);
    let mut nodes = Vec::new();
    parsed.tree.declarations.nodes(&mut |node| nodes.push(node));
    assert_eq!(grouped(&source, source.file().span, nodes), format!("{before}{expected}{after}"));
}

#[test]
fn expressions_group_as_the_manual_says() {
    for expected in [
        "‹-‹3!››",
        "‹‹-2›^2›",
        "‹‹2^3›^2›",
        "‹12/‹2⋅3››",
        "‹a+‹b-c››",
        "‹1+..+‹n-1››",
        "‹‹1*..*n›/2›",
        "‹A\\‹B∪‹C∩D›››",
        "‹‹A×B×‹C∪D›› = E›",
        "‹‹∑i:T. ‹i+1›› = 10›",
        "‹‹2⋅‹∑i:T. ‹i+1››› = 20›",
        "‹‹‹a with [0] = ‹x+1›› with [1] = y› = b›",
        "‹a with .x = ‹b with .1 = 2››",
        "‹x < ‹y = b››",
        "‹¬‹x = y››",
        "‹‹b = ‹¬c›› ∧ d›",
        "‹‹p⇒q›⇒r›",
        "‹p ∧ ‹∀x:T. ‹q ∨ r›››",
        "‹1 + ‹if c then 1 else ‹2+5›››",
        "‹‹#x:T› + 1›",
        "‹#x∈‹S = 2››",
        "‹‹|‹‹|A|›..‹|B|››|› notin S›",
        "‹{‹|A|› | A∈S, B in A with p}›",
        "‹‹|‹choose s:S with p›|› - 1›",
        "‹‹n!› = ‹L!cons(1,L!nil)››",
        "‹‹‹t.1›.2› != 6›",
        "‹‹match e with { nil -> 0; cons(h:T,t:L) -> ‹#x∈S›; _ -> 2; }› + 1›",
        "‹match ‹choose l:L› with { nil -> 0; }›",
        "‹‹{ } [T]› ∪ ‹Set(S,1,2)››",
        "‹<<a:‹<<1⟩›, b:2>>›",
    ] {
        assert_groups("val v = ", expected, ";");
    }
}

#[test]
fn binders_find_their_dots() {
    for expected in [
        "‹∀i:T.‹r.on››",
        "‹∀i:T with ‹i < ‹r.len››. ‹p(i)››",
        "‹∀i∈S.‹i > 0››",
        "‹∀i:T with ‹i < F›.‹‹s[i]› = 1››",
        "‹∑i∈‹1..3›.1›",
        "‹∀i:T with ‹∃j:T. ‹j > i››. p›",
        "‹∀i∈S.‹‹i > 0› ∧ ‹∃j∈S. j›››",
        "‹∀i∈S.‹‹p(i)› ∧ ‹r.a›››",
        "‹∀x∈‹r with .a = ‹s.b››. p›",
        "‹if ‹∀i∈S.i› then ‹r.a› else 0›",
        "‹∀x∈‹choose s:Set[T]›.p›",
    ] {
        assert_groups("val v = ", expected, ";");
    }
}

#[test]
fn open_forms_leave_tokens_to_outer_forms() {
    for expected in [
        "‹let x = ‹choose y:T with p› in x›",
        "‹let x = ‹#i:T with p›, y = ‹print 1› in x›",
        "‹let x = ‹printtrace in 1› in x›",
        "‹let x = ‹if ‹choose b:T in b› then 1 else ‹choose y:T›› in x›",
        "‹if c then ‹choose x:T in x› else 0›",
        "‹choose x in S, y:T in ‹choose z:T in z else 1› else 2›",
        "‹assert ‹choose b:T› in 1›",
        "‹f(‹print 1›, ‹print \"a\", 2›, ‹#x:T, y:T›, 3)›",
        "‹(‹print 5, 6 in ‹1+2››)›",
        "‹check f with ‹A ∪ B››",
        "‹check f ∧ p›",
    ] {
        assert_groups("val v = ", expected, ";");
    }
}

#[test]
fn commands_are_told_from_expressions() {
    for expected in [
        "‹r[i].on = ‹v = v›;›",
        "‹‹‹f(x)› = 1›;›",
        "‹if a then ‹if b then ‹x = 1;› else ‹x = 2;›››",
        "‹if a then ‹{ ‹x ≔ 1;› }› else {}›",
        "‹‹if a then f() else g()›;›",
        "‹if a then ‹x = ‹choose y:T in y else 0›;››",
        "‹for ‹var i:T = 0›; ‹i = 0›; ‹i = 1› do invariant p; decreases a, b; ‹x = 1;››",
        "‹for ; p; do ;› ‹for x in S do ‹x = 1;››",
        "‹do invariant p; ‹x = 1;› while ‹x = 1›;›",
        "‹choose x:T;› ‹choose x∈S then ‹y = 1;› else ;› ‹choose x:T do ;› ‹‹choose x:T in x›;›",
        "‹match l with { nil -> ‹x = 1;› cons(h:T) -> ‹{ ‹x = 2;› }› _ -> ; }› ‹x = 3;›",
        "‹assert p;› ‹‹assert p in 1›;› ‹print 1, 2;› print \"a\"; check f;",
        "‹‹{1, 2}›;› ‹{ ‹x = 1;› }›;",
        "‹send C[i].a(1);› ‹send = 1;›",
    ] {
        assert_groups("proc p():() { ", expected, " }");
    }
}

#[test]
fn temporal_formulas_group_as_the_manual_says() {
    for expected in [
        "‹‹¬‹⟦U⟧›› U ‹‹[[‹a[‹b[W]›]›]]› Release ‹〚R]]›››",
        "‹‹[]‹<>‹Next ‹[[p]]›››› /\\ ‹‹⟦p⟧› W ‹⟦q⟧›››",
        "‹□‹∃v:T with ‹‹Next(v)› < R›. ‹‹⟦p⟧› ⇒ ‹(‹‹⟦p⟧› U ‹⟦q⟧››)››››",
    ] {
        assert_groups("shared system S { ltl[fairness] ", expected, "; }");
    }
}

#[test]
fn each_mistake_is_reported_once_and_in_words() {
    let mut report = String::new();
    for text in [
        "val a = 1\nval b = 2;",
        "val a = 1 +;\nval b = (2;\nval c = f(,) + g(,);\nval d = 1",
        "fun f(type:T):T = 1;",
        "fun f(max:T):T = max + 1;",
        "fun f(x:ℕ):T = 1;",
        "pred p(x:T) = x == 1;",
        "pred p(x:T) ⇔ x == 1;",
        "pred p(x:T) ⇔ a && b;\npred q() ⇔ a || b;\npred r() ⇔ !a;\npred s() ⇔ a and b;\npred t() ⇔ x in S;",
        "val a := 1;\nval b = {};\nval c = ∅;\nval d = if a then b;",
        "val a = ∀x:T p;\nval b = ∀x∈S;",
        "theorm t ⇔ ⊤;\nval a = 1;\nfunc f():T = 1;",
        "proc p():() { x ≔ 1\n y ≔ ;\n if a then x ≔ 1 else x ≔ 2;\n f(x) ≔ 1;\n while p { x ≔ 1; } }",
        "proc p():T { if a then return 1; return 2; }\nproc q():() { };",
        "proc p():() { x ≔ 1;\nfun f():T = 1;",
        "shared system S { var x:T\n action a(x) { var y:T; y ≔ 1; }\n action b() with p { }\n acton c() { } }",
        "shared system S { init() { } var x:T; init() { } action[1] a() { } action b() fairness week; { } }",
        "distributed system S { var x:T; component C { ltl ⟦p⟧; } ltl □ p; }",
        "val größe = 99999999999999999999;\nval a = 1 → 2;\nval b = \u{1b};",
        "val a = 2·3 − 1·2\u{a0}+ 1;\nproc p():() { print “a”; }",
        "proc p():() { print \"a;\n}\n/* open",
        "val a = 12/2⋅3 + 7%4/2;\npred p ⇔ a ⇒ b ⇒ c ⇒ d;",
        "proc p():() { if c then x = 1 else x = 2; }",
        "// title val N = 3; type T = ℕ[N];",
        "val M = 1; // title val N = 3; type T = ℕ[N];",
    ] {
        let (source, parsed) = parse(text);
        report += &format!("{}\n", text.replace('\u{1b}', "␛"));
        for diagnostic in parsed.diagnostics {
            let place = source.position(diagnostic.span().unwrap().start);
            let help = diagnostic.help.map_or(String::new(), |help| format!(" ({help})"));
            let severity = diagnostic.severity.name();
            report += &format!("  → {}:{} {severity}: {}{help}\n", place.line, place.column, diagnostic.message);
        }
        report.push('\n');
    }
    insta::assert_snapshot!(report);
}

#[test]
fn a_broken_declaration_keeps_its_name_and_its_neighbours() {
    let (_, parsed) = parse("val a = 1; fun f(x:):T = 1; val b = 2;");
    let kinds: Vec<_> = parsed.tree.declarations.iter().map(|declaration| &declaration.kind).collect();
    assert!(matches!(
        kinds[..],
        [DeclarationKind::Value { .. }, DeclarationKind::Error { name: Some(name) }, DeclarationKind::Value { .. }]
            if name.text == "f"
    ));
}

#[test]
fn recovery_gives_up_on_a_file_of_nonsense() {
    let (_, parsed) = parse(&format!("val a = 1{};", " else".repeat(MAX_NESTING)).repeat(50));
    let severities: Vec<_> = parsed.diagnostics.iter().map(|diagnostic| diagnostic.severity).collect();
    assert_eq!(severities, [[Severity::Error; 4].as_slice(), &[Severity::Note]].concat());
}

#[test]
fn a_prompt_tells_unfinished_text_from_wrong_text() {
    for (text, expected) in [
        ("1 + 2", "expression"),
        ("axiom + 1;", "expression"),
        ("val x = 1; axiom a ⇔ ⊤;", "declarations"),
        ("// nothing", "declarations"),
        ("1 +", "unfinished"),
        ("#x∈(", "unfinished"),
        ("val x = 1", "unfinished"),
        ("1 /* more", "unfinished"),
        ("proc p():T", "unfinished"),
        ("shared system S { action a() {", "unfinished"),
        ("1 + ) (", "wrong"),
        ("val x = ; val y = 1", "wrong"),
    ] {
        let source = Source::new("prompt", text);
        let parsed = parse_prompt(&source, source.file().span, &mut NodeIds::default());
        let found = match parsed.tree {
            Prompt::Unfinished => "unfinished",
            _ if !parsed.diagnostics.is_empty() => "wrong",
            Prompt::Expression => "expression",
            Prompt::Declarations(_) => "declarations",
        };
        assert_eq!(found, expected, "{text}");
    }
}

#[test]
fn nesting_is_taken_up_to_the_limit_and_refused_past_it() {
    let shapes = [
        ("val v = ", "(", "1", ")", ";"),
        ("val v = ", "1+", "1", "", ";"),
        ("val v = ", "¬", "p", "", ";"),
        ("val v = ", "", "a", "[0]", ";"),
        ("val v = ", "printtrace in ", "1", "", ";"),
        ("val v = ", "if a then b else ", "1", "", ";"),
        ("val v = ", "#x∈", "S", "", ";"),
        ("type T = ", "Set[", "Bool", "]", ";"),
        ("proc p():() {", "{", "", "}", "}"),
        ("proc p():() {", "if a then ; else ", ";", "", "}"),
        ("proc p():() {", "do ", ";", "while p;", "}"),
        ("shared system S { ltl ", "⟦p⟧ U ", "⟦p⟧", "", "; }"),
        ("shared system S { ltl ", "□", "⟦p⟧", "", "; }"),
    ];
    let run = move || {
        for (before, open, core, close, after) in shapes {
            let errors = |depth: usize| -> Vec<Code> {
                let (_, parsed) = parse(&[before, &open.repeat(depth), core, &close.repeat(depth), after].concat());
                let errors = parsed.diagnostics.iter().filter(|diagnostic| diagnostic.severity == Severity::Error);
                errors.map(|error| error.code).collect()
            };
            assert_eq!(errors(MAX_NESTING - 2), [], "{open}");
            assert_eq!(errors(MAX_NESTING + 1), [Code::TooLarge], "{open}");
            assert_eq!(errors(8 * MAX_NESTING), [Code::TooLarge], "{open}");
        }
    };
    std::thread::Builder::new().stack_size(4 << 20).spawn(run).unwrap().join().unwrap();
}
