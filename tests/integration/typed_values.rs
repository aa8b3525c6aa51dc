//! Whatever is printed as a value can be typed back in: a seeded property over generated types.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use crate::generated::seeds;
use crate::support::{Finished, Scratch};

const DECLARATIONS: &str = "\
enumtype Color = red | green;
enumtype Msg = stop | red | ask(from:ℤ[-1,0], Bool);
rectype(2) List = nil | cons(head:Bool, tail:List);
type Odd = ℕ[5] with value % 2 = 1;
type Small = ℕ[9] with value < 2;
";

/// A type, and an expression for one of its values that uses no printed form.
struct Sample {
    ty: String,
    value: String,
}

struct Sampler(SplitMix64);

impl Sampler {
    fn below(&mut self, count: usize) -> usize {
        (self.0.next_u64() % count as u64) as usize
    }

    fn one_of(&mut self, ty: &str, values: &[&str]) -> Sample {
        Sample { ty: ty.into(), value: values[self.below(values.len())].into() }
    }

    /// One of a type with few values, to be a key.
    fn small(&mut self) -> Sample {
        match self.below(13) {
            0 => self.one_of("Bool", &["⊤", "⊥"]),
            1 => self.one_of("ℤ[-2,1]", &["0-2", "0", "1"]),
            2 => self.one_of("()", &["()"]),
            3 => self.one_of("Color", &["Color!red", "green"]),
            4 => self.one_of("Msg", &["stop", "Msg!red", "ask(0-1,⊤)"]),
            5 => self.one_of("List", &["nil", "cons(⊤,cons(⊥,nil))"]),
            6 => self.one_of("Odd", &["1", "5"]),
            7 => self.one_of("Small", &["0", "1"]),
            8 => self.one_of("Set[ℕ[3]]", &["∅[ℕ[3]]", "1..2"]),
            9 => self.one_of("Map[Bool,Bool]", &["Map[Bool,Bool](⊥)", "[b:Bool ↦ b]"]),
            10 => self.one_of("Record[a:Bool,b:ℕ[5]]", &["⟨a:⊤,b:3⟩"]),
            11 => self.one_of("Seq[2,Bool]", &["[b | b:Bool with ⊥]", "[b | b:Bool]"]),
            _ => self.one_of("Array[2,ℕ[1]]", &["Array[2,ℕ[1]](1)"]),
        }
    }

    fn any(&mut self, depth: u32) -> Sample {
        if depth == 0 {
            let extremes = "ℤ[0-9223372036854775807-1,0]";
            return if self.below(12) == 0 {
                self.one_of(extremes, &["0-9223372036854775807-1"])
            } else {
                self.small()
            };
        }
        let (Sample { ty, value }, key) = (self.any(depth - 1), self.small());
        let (first, other) = (format!("(choose x:{ty})"), &key.ty);
        let (ty, value) = match self.below(9) {
            0 => (format!("Tuple[{ty},{other}]"), format!("⟨{value},{}⟩", key.value)),
            1 => (format!("Record[p:{other},q:{ty}]"), format!("⟨p:{},q:{value}⟩", key.value)),
            2 => (format!("Set[{ty}]"), [format!("∅[{ty}]"), format!("{{{value}}}")][self.below(2)].clone()),
            3 => (format!("Seq[2,{ty}]"), format!("[{value} | i∈1..{}]", self.below(3))),
            4 => (format!("Array[2,{ty}]"), format!("Array[2,{ty}]({value})")),
            5 if depth == 1 => {
                (format!("Array[70,Set[{ty}]]"), format!("(Array[70,Set[{ty}]](∅[{ty}]) with [3] = {{{value}}})"))
            }
            6 if depth == 1 => {
                (format!("Map[{other},{ty}]"), format!("(Map[{other},{ty}]({first}) with [{}] = {value})", key.value))
            }
            _ => (format!("Map[{other},{ty}]"), format!("Map[{other},{ty}]({value})")),
        };
        Sample { ty, value }
    }
}

fn prompt(scratch: &Scratch, lines: &[String]) -> Vec<String> {
    scratch.write("script", lines.join("\n"));
    let script = std::fs::File::open(scratch.path("script")).unwrap();
    let finished = Finished::of(scratch.command(["repl", "spec.txt", "--full"]).stdin(script));
    assert_eq!(finished.exit, 0, "{}\n{}\n{}", finished.stderr, finished.stdout, scratch.read("spec.txt"));
    finished.stdout.lines().map(str::to_owned).collect()
}

#[test]
fn both_notations_give_the_value_back() {
    for seed in seeds() {
        let mut sampler = Sampler(SplitMix64::seed_from_u64(seed));
        let samples: Vec<Sample> = (0..8).map(|number| sampler.any(number % 4)).collect();
        let declare = |(number, Sample { ty, value }): (usize, &Sample)| {
            format!("val v{number}:{ty} = {value};\nfun same{number}(x:{ty}):ℕ[1] = if x = v{number} then 1 else 0;\n")
        };
        let text = DECLARATIONS.to_owned() + &samples.iter().enumerate().map(declare).collect::<String>();
        let scratch = Scratch::with_spec(text);
        let each = |line: &dyn Fn(usize) -> String| (0..samples.len()).map(line).collect::<Vec<_>>();
        // In a tuple, `false` gets no explanation.
        let printed = prompt(&scratch, &each(&|number| format!("⟨v{number}⟩")));
        let printed = each(&|number| printed[number]['⟨'.len_utf8()..].strip_suffix('⟩').unwrap().to_owned());
        // With no type to go by, `{}` and `[]` are errors, and the keys 0 and 1 make an array.
        let needs_no_type = |text: &&String| !["{}", "[]", "<0->"].iter().any(|form| text.contains(form));
        let alone: Vec<String> = printed.iter().filter(needs_no_type).cloned().collect();
        assert_eq!(prompt(&scratch, &alone), alone, "seed {seed}: on its own");

        // A run has a reader's notation, on lines that may be broken.
        let runs = prompt(&scratch, &each(&|number| format!(":trace same{number}(v{number})"))).concat();
        let runs: String = runs.split_whitespace().collect();
        let for_readers = each(&|number| {
            let call = runs.split_once(&format!("same{number}(x=")).expect("it shows the call").1;
            call.split_once(")→1").expect("it shows the result").0.to_owned()
        });
        for texts in [printed, for_readers] {
            let passed = each(&|number| format!("same{number}({})", texts[number]));
            assert_eq!(prompt(&scratch, &passed), each(&|_| "1".into()), "seed {seed}: {passed:?}");
            let compared = each(&|number| format!("v{number} = {0} ∧ {0} ∈ {{v{number}}}", texts[number]));
            assert_eq!(prompt(&scratch, &compared), each(&|_| "true".into()), "seed {seed}: {compared:?}");
        }
    }
}

#[test]
fn a_state_of_a_trace_can_be_found_and_formatted() {
    let system = "enumtype Msg = ask(from:ℕ[9]);\n\
        shared system S { var net:Map[Msg,Bool] = <_->false>; action add(m:Msg) { net[m] ≔ ⊤; } }\n\
        val both = <<false->0,true->0>->⟨<()->1>⟩>;\n";
    let scratch = Scratch::with_spec(system);
    for flags in [&[][..], &["--ascii"], &["--unicode"]] {
        assert_eq!(scratch.run(["fmt", "spec.txt"].iter().chain(flags)).exit, 0, "{flags:?}");
        let report =
            scratch.run(["check", "spec.txt", "--json", "--find", "net = <ask(from:3)->true, _->false>"]).json();
        assert_eq!(report["runs"][0]["checks"][0]["found"]["length"], 1, "{report}");
    }
}
