//! Advice for the names and operators that people bring from other languages.
//!
//! Invariant: a fix is given only where the text can mean one thing, and it means that afterwards.

use super::shapes::Kind;
use crate::syntax::ast::BinaryOperator;

/// What a name is used as.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Type,
    Value,
    Operation,
    Field,
}

const BLOCKS: &str = "commands are grouped by `{ … }`, and by no word";
const LENGTH: &str = "the length of an array or a sequence is `|a|`, and the size of a set `|S|`";
pub const ABSOLUTE: &str = "the absolute value of a number is `if x < 0 then -x else x`";
pub const CHAIN: &str = "comparisons do not chain: write `a < b ∧ b < c`, or add parentheses";

/// The words, in any case, and what to write in their place.
#[rustfmt::skip]
const SYNONYMS: &[(Role, &str, &str)] = &[
    (Role::Type, "bool boolean", "Bool"),
    (Role::Type, "void unit", "Unit"),
    (Role::Value, "true", "true"),
    (Role::Value, "false", "false"),
];

#[rustfmt::skip]
const NAMES: &[(Role, &str, &str)] = &[
    (Role::Type, "int integer long short", "every type is finite: write `ℤ[a,b]` or `Int[a,b]` for the numbers from a to b"),
    (Role::Type, "nat natural unsigned", "every type is finite: write `ℕ[n]` or `Nat[n]` for the numbers from 0 to n"),
    (Role::Type, "real float double", "all numbers are integers, of a type `ℕ[n]` or `ℤ[a,b]`"),
    (Role::Type, "string str char", "there are no characters or strings: use numbers, or an `enumtype`"),
    (Role::Type, "array list seq vector", "write `Array[n,T]` for n elements, or `Seq[n,T]` for at most n"),
    (Role::Type, "set", "write `Set[T]`, with the type of the elements"),
    (Role::Value, "break continue exit", "a loop ends only by its condition: add a variable such as `found` to that"),
    (Role::Value, "skip pass", "the command that does nothing is `{ }`"),
    (Role::Value, "end fi od endif endwhile endfor done", BLOCKS),
    (Role::Value, "null none undefined", "every value is of its type: set one aside for \"none\", such as -1 in `ℤ[-1,N]`"),
    (Role::Value, "inf infinity", "every type is finite: use a number past all others, such as `N+1`"),
    (Role::Operation, "old", "in a loop's invariant, write `old_x`; a parameter never changes, so `ensures` has just `x`"),
    (Role::Operation, "len length size card", LENGTH),
    (Role::Operation, "abs", ABSOLUTE),
    (Role::Operation, "mod rem", "the remainder is `a%b`; it is negative or 0 if `a` is negative"),
    (Role::Operation, "div floor", "write `a/b`, which rounds toward zero"),
    (Role::Operation, "pow power", "a power is written `a^b`"),
    (Role::Operation, "sqrt", "the root of n, rounded down, is `max r∈0..n with r^2 ≤ n. r`"),
    (Role::Operation, "not", "a negation is written `¬F` or `~F`"),
    (Role::Operation, "range", "the integers from a to b are `a..b`, which includes b"),
    (Role::Operation, "assume", "state what is assumed of the inputs as `requires F;`, before the body; `assert F;` tests a formula"),
    (Role::Operation, "println printf write writeln", "write `print x;` or `print \"x is {1}\", x;`"),
    (Role::Field, "length len size count", LENGTH),
];

fn lookup(table: &[(Role, &str, &'static str)], role: Role, name: &str) -> Option<&'static str> {
    let fits = |words: &str| words.split(' ').any(|word| word.eq_ignore_ascii_case(name));
    table.iter().find(|(own, words, _)| *own == role && fits(words)).map(|(.., text)| *text)
}

/// The word of RISCAL that means just what the unknown name does elsewhere.
pub fn synonym(role: Role, name: &str) -> Option<&'static str> {
    lookup(SYNONYMS, role, name)
}

pub fn of_name(role: Role, name: &str) -> Option<&'static str> {
    lookup(NAMES, role, name)
}

/// For an operator whose operands show that another was meant.
pub fn of_operator(operator: BinaryOperator, left: &Kind, right: &Kind) -> Option<&'static str> {
    use BinaryOperator::*;
    use Kind::{Bool, Int, Map, Set};
    Some(match (left, operator, right) {
        (Set(_), Add | Or, Set(_)) => "the union of two sets is `A ∪ B`",
        (Set(_), Multiply | And, Set(_)) => "the intersection of two sets is `A ∩ B`, and their product `A × B`",
        (Set(_), Subtract, Set(_)) => "the difference of two sets is `A \\ B`",
        (Set(_), Add | Subtract, _) => "write `S ∪ {x}` to add an element, and `S \\ {x}` to take one out",
        (Set(_), Less | LessOrEqual | Greater | GreaterOrEqual, Set(_)) => {
            "write `A ⊆ B` for a subset, or `A ⊆ B ∧ A ≠ B` for a proper one"
        }
        (Map(..), Add, Map(..)) => "two sequences are joined by `s ++ t`",
        (Bool, LessOrEqual, Bool) => "`<=` compares numbers; an implication is `F ⇒ G`, with its premise first",
        (Bool, Power, Bool) => "`^` is a power; \"and\" is `∧` or `/\\`, and exactly one is true if `(F) ≠ (G)`",
        (Int, Implies, _) => "`=>` is an implication; \"at least\" is `≥` or `>=`",
        (Int, And | Or, Int) => "`∧` and `∨` join formulas; there are no operators on bits",
        _ => return None,
    })
}

/// For a value that stands where `wanted`, in the words of the error, should.
pub fn of_mismatch(wanted: &str, found: &Kind) -> Option<&'static str> {
    Some(match (wanted, found) {
        ("an integer", Kind::Bool) => "Booleans are not integers: `if F then 1 else 0` makes one",
        ("a Boolean", Kind::Int) => "a number is no formula: compare it, as in `x ≠ 0`",
        ("a set", Kind::Int) => "`{x}` is the set of one number, and `a..b` that of those from a to b",
        ("a set or a sequence", Kind::Int) => ABSOLUTE,
        ("a tuple", Kind::Int) => "all numbers are integers; `.1` selects a tuple's component",
        _ => return None,
    })
}
