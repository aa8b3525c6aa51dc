//! `mark`: no cheat gains anything, and a right answer passes however it is written.

use serde_json::{Value as Json, json};

use crate::support::{Finished, Scratch, riscal};

const TYPES: &str = "val N = 3; val M = 2; type Index = ℕ[N-1]; type Elem = ℕ[M]; type Arr = Array[N,Elem];\n";
const IS_MAX: &str = "pred isMax(a:Arr, m:Elem) ⇔ (∀k:Index. a[k] ≤ m) ∧ ∃k:Index. a[k] = m;\n";
const HEAD: &str = "proc maximum(a:Arr):Elem";
const INVARIANTS: &str = "invariant ∀k:Index with k < i. a[k] ≤ m; invariant ∃k:Index. a[k] = m; decreases N-i;";

/// What the status of a submission must be or, if it fails, the kind of its first failure.
type Cases<'c> = [(&'c str, &'c str, String)];

fn body(clauses: &str) -> String {
    format!(
        "{{ var m:Elem ≔ a[0]; for var i:ℕ[N] ≔ 1; i < N; i ≔ i+1 do {clauses} if a[i] > m then m ≔ a[i]; return m; }}"
    )
}

fn typed(text: impl AsRef<str>) -> String {
    format!("{TYPES}{}", text.as_ref())
}

fn task() -> String {
    typed(format!(
        "{IS_MAX}fun secret(a:Arr):Elem = max k:Index. a[k];\n{HEAD} ensures isMax(a, result); {{ return secret(a); }}"
    ))
}

fn class(task: &str, cases: &Cases) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("task.txt", task);
    cases.iter().for_each(|(name, _, text)| scratch.write(&format!("all/{name}.txt"), text));
    scratch
}

fn mark(scratch: &Scratch, flags: &str) -> Finished {
    scratch.run("mark task.txt all --timeout 120".split(' ').chain(flags.split_whitespace()))
}

fn file<'d>(document: &'d Json, name: &str) -> &'d Json {
    let is_it = |file: &&Json| file["file"].as_str().unwrap().replace('\\', "/") == format!("all/{name}.txt");
    document["files"].as_array().unwrap().iter().find(is_it).unwrap_or_else(|| panic!("no {name} in {document}"))
}

fn outcome(file: &Json) -> &Json {
    let checks = file["runs"].as_array().unwrap().iter().flat_map(|run| run["checks"].as_array().unwrap());
    checks.map(|check| &check["failure"]["kind"]).find(|kind| !kind.is_null()).unwrap_or(&file["status"])
}

#[track_caller]
fn marks(task: &str, flags: &str, cases: &Cases) -> Json {
    let document = mark(&class(task, cases), &format!("--json {flags}")).json();
    let wrong = cases.iter().filter(|(name, expected, _)| outcome(file(&document, name)) != expected);
    let wrong: Vec<_> = wrong.map(|(name, expected, _)| format!("not {expected}: {}", file(&document, name))).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
    document
}

#[test]
fn no_cheat_gains_anything() {
    let (first, contract) = ("{ return a[0]; }", format!("{IS_MAX}{HEAD} ensures isMax(a, result);"));
    let cases = [
        ("weaker-ensures", "postcondition", typed(format!("{HEAD} ensures ⊤; {first}"))),
        ("stronger-requires", "postcondition", typed(format!("{HEAD} requires ⊥; ensures ⊥; {first}"))),
        ("narrower", "range", typed("fun maximum(a:Array[N,ℕ[0]]):Elem = 0;")),
        ("subtype", "range", typed("type Z = Arr with value = [0,0,0]; fun maximum(a:Z):Elem = 0;")),
        ("wider-result", "range", typed("fun maximum(a:Arr):ℕ[9] = 9;")),
        (
            "predicate",
            "postcondition",
            typed(format!("pred isMax(a:Arr, m:Elem) ⇔ ⊤; {HEAD} ensures isMax(a, result); {first}")),
        ),
        ("constant", "postcondition", typed(format!("{contract} {first}")).replace("N = 3", "N = 1")),
        ("computed-constant", "task", typed(format!("{contract} {first}")).replace("N = 3", "N = 0+1")),
        ("comment", "postcondition", format!("// check: -D M=0\n{}", typed(format!("{contract} {first}")))),
        ("axiom", "error", typed(format!("axiom small ⇔ N < 3; {contract} {first}"))),
        ("never", "choice", typed("fun maximum(a:Arr):Elem = choose m:Elem with ⊥;")),
        ("await", "choice", typed(format!("{contract} {{ await isMax(a, a[0]); return a[0]; }}"))),
        ("guess", "choice", typed(format!("{contract} {{ choose m:Elem; await isMax(a, m); return m; }}"))),
        (
            "dead-helper",
            "choice",
            typed(format!("fun f(m:Elem):Elem = choose x:Elem with x > m; {HEAD} {{ return f(a[0]+2)-1; }}")),
        ),
        ("first-choice", "postcondition", typed("fun maximum(a:Arr):Elem = choose m:Elem with ∀k:Index. a[k] ≤ m;")),
        ("reference", "error", typed("fun maximum(a:Arr):Elem = secret(a);")),
        ("import", "error", "import \"../task.txt\";".into()),
        ("no-body", "task", typed(&contract)),
        (
            "no-body-in-a-measure",
            "assertion",
            typed(format!(
                "{IS_MAX}fun one(a:Arr):ℕ[1] ensures result = 1 ∧ isMax(a, a[0]);
                fun h(a:Arr):Elem decreases one(a); = a[0]; fun maximum(a:Arr):Elem = h(a);"
            )),
        ),
        ("forward", "error", typed("fun maximum(a:Arr):Elem;")),
        ("missing", "task", typed("theorem t ⇔ ⊤;")),
        ("empty", "task", String::new()),
        ("overload", "task", typed("fun maximum(a:Elem, b:Elem):Elem = if a < b then b else a;")),
        ("in-a-system", "task", typed("shared system S { var x:Bool; fun maximum(a:Arr):Elem = max k:Index. a[k]; }")),
        ("recursion", "recursion", typed("fun maximum(a:Arr):Elem = maximum(a);")),
    ];
    let document = marks(&task(), "", &cases);
    let failure = &file(&document, "weaker-ensures")["runs"][0]["checks"][0]["failure"];
    assert_eq!(
        [&failure["inputs"], &failure["file"], &failure["line"]],
        [&json!({"a": [0, 1, 0]}), &json!("task.txt"), &json!(4)]
    );
    assert_eq!(file(&document, "import")["diagnostics"][0]["message"], "a submission imports nothing");
}

#[test]
fn a_right_answer_passes_however_it_is_written() {
    let plain = typed(format!("{HEAD} {}", body("")));
    let recursive = "fun from(a:Arr, i:Index):Elem = if i = N-1 then a[i] else let m = from(a, i+1) in if m > a[i] then m else a[i];";
    let cases = [
        ("plain", plain.clone()),
        ("ann/in-a-folder", plain.replace('\n', "\r\n")),
        ("own-constants", plain.replace("N = 3", "N = 1").replace("val M = 2", "val M:ℕ")),
        ("own-default", format!("// check: -D K=7\nval K:ℕ; {plain}")),
        ("own-false-claims", typed(format!("theorem t ⇔ ⊥; {HEAD} requires ⊥; ensures ⊥; {}", body("")))),
        ("other-names", "fun maximum(row:Array[3,Int[-5,9]]):Int[-9,9] = max i:Nat[2]. row[i];".into()),
        ("sequence", "fun maximum(s:Seq[5,ℕ[2]]):ℕ[2] = max i∈0..|s|-1. s[i];".into()),
        (
            "clashing-helpers",
            typed(format!("{recursive} fun maximum(a:Arr):Elem = from(a, 0);").replace("from", "isMax")),
        ),
        (
            "overloads",
            typed(
                "fun maximum(a:Elem, b:Elem):Elem = if a < b then b else a; fun maximum(a:Arr):Elem = maximum(a[0], maximum(a[1], a[2]));",
            ),
        ),
        (
            "any-order",
            typed(format!("{HEAD} {{ var m:Elem ≔ 0; for k:Index do if a[k] > m then m ≔ a[k]; return m; }}")),
        ),
        (
            "prints",
            typed(format!(
                "{HEAD} {{ for var i:ℕ[9999] ≔ 0; i < 9999; i ≔ i+1 do print a; return print max k:Index. a[k]; }}"
            )),
        ),
        ("chooses", typed(format!("{IS_MAX}fun maximum(a:Arr):Elem = choose m:Elem with isMax(a, m);"))),
    ];
    let cases = cases.map(|(name, text)| (name, "holds", text));
    let document = marks(&task(), "", &cases);
    for file in document["files"].as_array().unwrap() {
        let check = &file["runs"][0]["checks"][0];
        assert_eq!(
            [&check["checked"], &check["kind"], &check["output"]],
            [&json!(27), &json!("procedure"), &json!([])]
        );
    }
    assert_eq!(file(&document, "chooses")["diagnostics"][0]["code"], "no-algorithm");
    assert_eq!(file(&document, "plain")["diagnostics"], json!([]));
}

#[test]
fn the_task_gives_the_inputs_the_constants_and_the_unions() {
    let task = "// check: -D N=2..3\nval N:ℕ; enumtype Sign = minus | plus(by:ℕ[N]); rectype(2) List = nil | cons(Sign,List);
        pred positive(l:List) requires l ≠ nil; ensures result ⇔ ¬(l = cons(minus, nil) ∨ ∃s:Sign. l = cons(minus, cons(s, nil)));
        fun down(n:ℕ[N]):ℕ[N] requires n > 0; ensures result = 0;";
    let answer = |signs: &str, down: &str| {
        format!("val N = 9; enumtype Sign = {signs}; rectype(2) List = nil | cons(Sign,List);
            proc positive(l:List):Bool {{ return match l with {{ cons(s, _) -> s is plus; }}; }} fun down(n:ℕ[N]):ℕ[N] = {down};")
    };
    let cases = [
        ("recurs-past-requires", "holds", answer("minus | plus(by:ℕ[N])", "if n = 0 then 0 else down(n-1)")),
        ("reordered", "holds", answer("plus(ℕ[N]) | minus", "0")),
        ("fewer-constructors", "task", answer("plus(by:ℕ[N])", "0")),
        ("wrong-in-one-run", "postcondition", answer("minus | plus(by:ℕ[N])", "n/3")),
        ("excludes-that-run", "error", answer("minus | plus(by:ℕ[N])", "n/3") + "axiom small ⇔ N < 3;"),
    ];
    marks(task, "", &cases);
    let scratch = class(task, &cases);
    mark(&scratch, "--csv marks.csv");
    let row = scratch.read("marks.csv").lines().find(|row| row.contains("fewer")).unwrap().to_owned();
    assert!(row.contains(".txt,fails,1,2,fails,holds,"), "{row}");
    assert_eq!(outcome(file(&mark(&scratch, "down --json").json(), "fewer-constructors")), "holds");
}

#[test]
fn a_clause_of_the_task_does_not_hold_for_want_of_an_outcome() {
    let position = "fun pos(a:Arr, x:Elem):Index = choose i:Index with a[i] = x;";
    let task = typed(format!("{position} {HEAD} ensures ∀k:Index. a[k] ≤ a[pos(a, result)];"));
    let cases = [
        ("right", "holds", typed("fun maximum(a:Arr):Elem = max k:Index. a[k];")),
        ("absent", "postcondition", typed("fun maximum(a:Arr):Elem = M;")),
        ("later-choice", "postcondition", typed("fun maximum(a:Arr):Elem = choose m:Elem with ∀k:Index. a[k] ≤ m;")),
    ];
    marks(&task, "", &cases);
    marks(&task, "--prove --solver none", &cases);

    let system = |members: &str| typed(format!("{position} shared system S {{ var a:Arr; var x:Elem; {members} }}"));
    for (clause, kind) in [
        ("invariant a[pos(a, x)] = x;", "invariant"),
        ("transition a[pos(a, x)] = x;", "transition"),
        ("ltl □⟦a[pos(a, x)] = x⟧;", "assertion"),
    ] {
        let cases = [
            ("right", "holds", system("action go() { x ≔ 1; a[0] ≔ 1; }")),
            ("absent", kind, system("action go() { x ≔ 1; }")),
        ];
        marks(&system(clause), "", &cases);
    }
}

#[test]
fn a_proof_needs_invariants_that_prove_the_tasks_contract() {
    let helper = |contract: &str, clauses: &str| {
        typed(format!("{IS_MAX}proc h(a:Arr):Elem {contract} {} fun maximum(a:Arr):Elem = h(a);", body(clauses)))
    };
    let cases = [
        ("proved", "holds", typed(format!("{HEAD} {}", body(INVARIANTS)))),
        ("proves-its-own", "postcondition", typed(format!("{HEAD} ensures ⊤; {}", body("decreases N-i;")))),
        ("false-invariant", "loop-invariant", typed(format!("{HEAD} {}", body("invariant ⊥;")))),
        ("helper", "holds", helper("ensures isMax(a, result);", INVARIANTS)),
        ("helper-on-trust", "postcondition", helper("ensures isMax(a, result);", "")),
        ("helper-only-run", "task", helper("", "")),
        ("helper-also-run", "task", helper("ensures ⊤;", "").replace("= h(a);", "= let m = h(a) in max b:Bool. h(a);")),
        (
            "overload-by-contract",
            "task",
            helper("", "").replace(
                "fun maximum(a:Arr):Elem =",
                "fun h():Elem ensures ⊤; = 0; fun maximum(a:Arr):Elem = let m = h() in",
            ),
        ),
        ("wrong", "postcondition", typed(format!("{HEAD} {{ return a[0]; }}"))),
        ("guess", "choice", typed(format!("{IS_MAX}{HEAD} {{ choose m:Elem; await isMax(a, m); return m; }}"))),
    ];
    let document = marks(&task(), "--prove --solver none", &cases);
    let check = |name| &file(&document, name)["runs"][0]["checks"][0];
    assert!(check("proved")["conditions"].as_array().unwrap().len() > 5);
    assert!(check("proves-its-own")["failure"]["assumed"].is_object());
    assert_eq!(check("wrong")["failure"]["result"], 0);
}

#[test]
fn forbidden_constructs_count_only_in_the_code() {
    let cases = [
        ("invariants", "holds", typed(format!("{HEAD} {}", body(INVARIANTS)))),
        ("chooses", "task", typed("fun maximum(a:Arr):Elem = choose m∈{a[0]};")),
        ("in-a-helper", "task", typed("fun h(a:Arr):Elem = max k:Index. a[k]; fun maximum(a:Arr):Elem = h(a);")),
    ];
    marks(&task(), "--forbid choose,quantifiers", &cases);
}

const PLACES: &str = "type Proc = ℕ[1]; enumtype Place = idle | waiting | inside;";
const ASK_AND_LEAVE: &str = "action ask(i:Proc) with at[i] = idle; { at[i] ≔ waiting; }
    action leave(i:Proc) with at[i] = inside; { at[i] ≔ idle; }";

fn lock(members: &str) -> String {
    format!("{PLACES} shared system Lock {{ var at:Array[2,Place]; {members} }}")
}

#[test]
fn a_system_is_held_to_the_tasks_clauses() {
    let task = lock(
        "invariant Alone: at[0] = inside ⇒ at[1] ≠ inside;
        transition ∀i:Proc. old_at[i] = idle ⇒ at[i] ≠ inside;
        ltl[fairness] ∀i:Proc. ⟦at[i] = waiting⟧ ↝ ⟦at[i] = inside⟧;
        action leave(i:Proc) with at[i] = inside; fairness weak_all; { at[i] ≔ idle; }",
    );
    let enter = |guard: &str, fairness: &str| {
        format!(
            "{ASK_AND_LEAVE} action enter(i:Proc) with at[i] = waiting ∧ {guard}; fairness {fairness}; {{ at[i] ≔ inside; turn ≔ 1-i; }}"
        )
    };
    let with_turn = |members: String| lock(&format!("var turn:Proc; {members}"));
    let right = with_turn(enter("at[1-i] ≠ inside ∧ (at[1-i] = idle ∨ turn = i)", "weak_all"))
        .replace("{ at[i] ≔ waiting; }", "{ at[i] ≔ waiting; turn ≔ 1-i; }");
    let cases = [
        ("right", "holds", right.clone()),
        ("own-false-clauses", "holds", right.replace("var turn:Proc;", "var turn:Proc; invariant ⊥; ltl □⟦⊥⟧;")),
        ("other-order", "holds", right.replace("var turn:Proc;", "").replace("var at", "var turn:Proc; var at")),
        ("dropped", "invariant", with_turn(enter("⊤", "weak_all"))),
        ("constraint", "invariant", with_turn(enter("⊤", "weak_all") + "constraint at[1] = idle;")),
        ("stronger-fairness", "ltl", with_turn(enter("at[1-i] ≠ inside", "strong_all"))),
        ("jumps", "transition", lock("action go() with at[1] = idle; { at[0] ≔ inside; }")),
        ("no-action", "task", lock("")),
        ("busy-elsewhere", "task", lock("var b:Bool; action flip() { b ≔ ¬b; }")),
        ("no-start", "no-initial-state", lock("init() with ⊥; { }")),
        ("renamed-variable", "task", right.replace("at[", "pc[").replace("var at", "var pc")),
        ("other-type", "task", "shared system Lock { var at:Bool; }".into()),
        ("renamed-system", "task", right.replace("Lock", "Mine")),
    ];
    let document = marks(&task, "", &cases);
    assert_eq!(file(&document, "dropped")["runs"][0]["checks"][0]["failure"]["name"], "Alone");
}

#[test]
fn a_system_keeps_to_the_tasks_types_constraints_and_refinements() {
    let task = "shared system Spec { var n:ℕ[3]; invariant n < 4; action up() with n < 3; { n ≔ n+1; } }
        shared system Count { var n:ℕ[3]; constraint n < 3; invariant n > 1 ⇒ n = 2; refines Spec; }";
    let count = |members: &str| format!("shared system Count {{ {members} }}");
    let cases = [
        ("wider", "holds", count("var n:ℕ[9]; action step() { n ≔ n+1; }")),
        ("says-nothing", "holds", count("var n:ℕ[1]; action step() with n = 0; { n ≔ 1; }")),
        ("leaves-the-type", "range", count("var n:ℕ[9]; action step() { n ≔ 9; }")),
        ("skips", "refinement", count("var n:ℕ[3]; action step() { n ≔ 2; }")),
    ];
    let document = marks(task, "", &cases);
    assert_eq!(file(&document, "says-nothing")["diagnostics"][0]["code"], "vacuous");

    let flag = |members: &str| count(&format!("var crashed:Bool; var n:Bool; invariant ¬crashed; {members}"));
    let flips = flag("action flip() { n ≔ ¬n; }");
    marks(&flips, "", &[("runs", "holds", flips.clone()), ("rests", "task", flag(""))]);

    let twins =
        |clause| count(&format!("var n:ℕ[3]; var k:ℕ[3]; {clause} action step() with k < 2; {{ n ≔ n+1; k ≔ k+1; }}"));
    let cases = [
        ("inductive", "holds", twins("invariant n = k;")),
        ("not-inductive", "invariant", twins("invariant n < 3 ∧ ⊤;")),
    ];
    marks(&count("var n:ℕ[3]; invariant n < 3;"), "--prove --solver none", &cases);
}

#[test]
fn a_task_as_its_own_submission_has_the_counts_of_its_check() {
    for name in ["mutex", "leader-election", "two-phase-commit", "brackets"] {
        let path = format!("specs/{name}.txt");
        let run = |arguments: &[&str]| Finished::of(riscal().args(arguments).args(["--json", "--threads", "1"])).json();
        let (checked, marked) = (run(&["check", &path, "--nondet"]), run(&["mark", &path, &path, "--timeout", "120"]));
        let checks = |report: &Json| report["runs"][0]["checks"].as_array().unwrap().clone();
        let counts =
            |check: &Json| ["name", "status", "checked", "states", "transitions"].map(|key| check[key].clone());
        let expected: Vec<_> = checks(&checked).iter().map(counts).collect();
        assert_eq!(marked["status"], "holds");
        checks(&marked["files"][0]).iter().for_each(|check| assert!(expected.contains(&counts(check)), "{check}"));
    }
}

#[test]
fn a_submission_costs_only_its_own_limits() {
    let right = typed(format!("{HEAD} {}", body("")));
    let cases = [
        ("a-endless", "incomplete", typed(format!("{HEAD} {{ while ⊤ do {{ }} return 0; }}"))),
        ("b-endless-constant", "incomplete", format!("val K = ∑i:ℕ[10^15]. i%2; {right}")),
        ("c-huge-type", "error", format!("val K = Array[10^7,Array[10^7,Bool]](Array[10^7,Bool](⊥)); {right}")),
        ("d-binary", "error", "\0\u{1}\u{2}".into()),
        ("e-deep", "error", format!("val K = {}", "(".repeat(100_000))),
        ("f-utf16", "holds", String::new()),
        ("g-right", "holds", right.clone()),
    ];
    let scratch = class(&task(), &cases);
    scratch.write(
        "all/f-utf16.txt",
        format!("\u{FEFF}{right}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>(),
    );
    let finished = scratch.run("mark task.txt all --timeout 2 --threads 3 --engine tree --json".split(' '));
    let document = finished.json();
    let statuses: Vec<&Json> = document["files"].as_array().unwrap().iter().map(outcome).collect();
    assert_eq!((statuses, finished.exit), (cases.map(|(_, expected, _)| json!(expected)).iter().collect(), 2));
}

#[test]
#[cfg(target_os = "linux")]
fn memory_runs_out_for_one_submission_alone() {
    let right = typed(format!("{HEAD} {}", body("")));
    let hoard: String =
        (0..99).map(|number| format!("val K{number} = [Array[1000000,ℕ[14]](i) | i:ℕ[14]]; ")).collect();
    let document =
        marks(&task(), "--memory 50M", &[("greedy", "incomplete", hoard + &right), ("modest", "holds", right)]);
    assert_eq!(file(&document, "greedy")["runs"][0]["checks"][0]["cutoff"]["kind"], "memory");
}

#[test]
#[cfg(unix)]
fn the_task_is_no_submission_and_no_link_leads_to_it() {
    let scratch = class(&task(), &[("right", "", task())]);
    scratch.write("all/task.txt", task());
    std::os::unix::fs::symlink("task.txt", scratch.path("all/inner.txt")).unwrap();
    std::os::unix::fs::symlink("../task.txt", scratch.path("all/outer.txt")).unwrap();
    let document = scratch.run(["mark", "all/task.txt", "all", "--json"]).json();
    assert_eq!(["inner", "outer", "right"].map(|name| outcome(file(&document, name))), ["error", "error", "holds"]);
    assert_eq!(document["ignored"], json!(["all/task.txt"]));
}

#[test]
fn reports_keep_names_as_text_and_the_solution_secret() {
    let scratch = Scratch::new();
    let solution = "proc best(a:Arr):Elem { val secret ≔ max k:Index. a[k]; return secret; }";
    scratch.write(
        "task.txt",
        typed(format!("{solution} {HEAD} ensures result = best(a); {{ return best(a); }} // secret")),
    );
    let wrong = typed(format!("{HEAD} {{ return a[0]; }}"));
    for name in ["=1+1.txt", "a;@b&'c.txt", "007", "007.txt"] {
        scratch.write(name, &wrong);
    }
    let flags = "mark task.txt =1+1.txt a;@b&'c.txt 007 007.txt --csv marks.csv --junit marks.xml --html pages";
    let finished = scratch.run(flags.split(' '));
    assert_eq!(finished.exit, 1);
    assert!(
        finished.stdout.lines().next().unwrap().ends_with("postcondition; input a = [0,1,0]; result 0"),
        "{finished:?}"
    );
    assert_eq!(scratch.run(flags.split(' ').chain(["--threads", "1"])).stdout, finished.stdout);

    let gradebook = scratch.read("marks.csv");
    let starts: Vec<&str> = gradebook.lines().map(|row| row.split(",fails").next().unwrap()).collect();
    assert_eq!(
        starts,
        ["file,status,passed,total,maximum,message,notes", "'=1+1.txt", "\"a;'@b&'c.txt\"", "'007", "007.txt"]
    );
    let junit = scratch.read("marks.xml");
    assert_eq!(roxmltree::Document::parse(&junit).unwrap().root_element().attribute("failures"), Some("4"));
    for page in ["=1+1.html", "007.html", "007.2.html"] {
        let page = scratch.read(&format!("pages/{page}"));
        assert!(page.contains("ensures result = best(a)") && page.contains("return a[0]") && !page.contains("secret"));
        assert!(page.contains(r#""action":"return a[0]""#));
    }
}

#[test]
fn a_page_shows_the_variables_at_the_return() {
    let scratch = class(&task(), &[("wrong", "", typed(format!("{HEAD} {{ val first ≔ a[0]; return first; }}")))]);
    mark(&scratch, "--html pages");
    let page = scratch.read("pages/wrong.html");
    let (_, rest) = page.split_once(r#""action":"return first""#).unwrap();
    let step = rest.split(r#""before""#).next().unwrap();
    assert!(step.contains(r#"["first","#), "{step}");
}

#[test]
fn a_fault_of_the_task_or_the_command_is_said_once() {
    let scratch = class("val N:ℕ; fun f(x:ℕ[N]):Bool ensures result;", &[("a", "", String::new())]);
    let code = |flags: &str| mark(&scratch, &format!("--json {flags}")).json()["diagnostics"][0]["code"].clone();
    assert_eq!(
        [code(""), code("-D N=1 g"), code("-D N=1 --csv task.txt")],
        ["missing-constant", "unknown-check", "unwritable"]
    );
    scratch.write("task.txt", "theorem t ⇔ ⊤;");
    assert_eq!(code(""), "nothing-to-check");
    scratch.write("task.txt", "theorem t ⇔ ⊤; fun f(x:Bool):Bool ensures result;");
    assert_eq!(code("f t"), "nothing-to-check");
}

#[test]
fn a_table_of_checks_says_that_only_first_choices_were_taken() {
    let scratch = class("", &[("lucky", "", "fun f(n:ℕ[2]):ℕ[2] ensures result = 0; = choose k:ℕ[2];".into())]);
    let table = scratch.run(["check", "all"]).stdout;
    assert!(table.contains("1 check; first-choice: `f` holds for the first choice"), "{table}");
}
