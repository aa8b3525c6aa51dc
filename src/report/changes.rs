//! A state in words: whole, or as what a step changed.

use std::ops::Range;

use super::places::{Place, Sequences};
use super::values::{Notation, bag, is_buffer, selected_parts};
use super::words::count;
use crate::model::{BUFFER_SUFFIX, Elements, Value};
use crate::verdict::{Named, Shown, State, Step, ValueNames};

/// A value of at most this many characters is written out wherever it helps. A longer one is not repeated.
const SHORT: usize = 24;
/// The most members that are listed as coming to one collection or going from it.
const MAX_MEMBERS: usize = 20;

/// `x = 1` for each variable, or each fact. Empty buffers are left out.
pub fn whole(names: &ValueNames, state: &State, notation: Notation) -> Vec<String> {
    match state {
        State::Facts(facts) => facts.clone(),
        State::Variables(variables) => variables
            .iter()
            .filter(|(name, value)| !(is_buffer(name) && value.parts().is_empty()))
            .map(|(name, value)| format!("{name} = {}", notation.for_variable(names, name).value(value)))
            .collect(),
    }
}

/// How `new` differs from `old`, which has the same variables.
pub fn of_variables(names: &ValueNames, old: &Named, new: &Named) -> Vec<String> {
    let changes = Changes { names, sequences: &Sequences::default(), full: false };
    let mut items = Vec::new();
    for ((name, old), (_, new)) in old.iter().zip(new).filter(|((_, old), (_, new))| old != new) {
        let notation = Notation::new(false).for_variable(names, name);
        Change { changes, notation, arguments: &Named::new() }.describe(&Place::of(name), old, new, &mut items);
    }
    items
}

#[derive(Clone, Copy)]
pub struct Changes<'a> {
    pub names: &'a ValueNames,
    pub sequences: &'a Sequences,
    /// Leave nothing out.
    pub full: bool,
}

impl<'a> Changes<'a> {
    /// `pc[0]: 0 → 1` or `net: -a +b` for each changed part, `sends Server.request(1)` for each new message, or `-fact`
    /// and `+fact`.
    pub fn between(self, before: &State, step: &Step) -> Vec<String> {
        let (mut changes, mut sent, notation) = (Vec::new(), Vec::new(), Notation::new(self.full));
        match (before, &step.state) {
            (State::Variables(before), State::Variables(after)) => {
                for ((name, old), (_, new)) in before.iter().zip(after) {
                    if let Some(action) = name.strip_suffix(BUFFER_SUFFIX) {
                        let kept = old.parts().len().saturating_sub(usize::from(action == step.action));
                        let messages = new.parts().iter().skip(kept);
                        sent.extend(messages.map(|message| format!("sends {action}{}", notation.message(message))));
                    } else if old != new {
                        self.of_variable(name, step).describe(&Place::of(name), old, new, &mut changes);
                    }
                }
            }
            (State::Facts(before), State::Facts(after)) => {
                for (sign, from, without) in [('-', before, after), ('+', after, before)] {
                    let facts = from.iter().filter(|fact| !without.contains(fact));
                    changes.extend(facts.map(|fact| format!("{sign}{fact}")));
                }
            }
            _ => unreachable!("the states of a trace are of one kind"),
        }
        [changes, sent].concat()
    }

    /// A cell of `--show`.
    pub fn shown(self, Shown { expression, value }: &Shown) -> String {
        let notation = Notation::new(self.full).for_variable(self.names, expression);
        value.as_ref().map_or_else(|why| format!("✗ {why}"), |value| notation.value(value))
    }

    pub fn of_variable(self, name: &str, step: &'a Step) -> Change<'a> {
        let notation = Notation::new(self.full).for_variable(self.names, name);
        Change { changes: self, notation, arguments: &step.arguments }
    }
}

/// What one step did to one variable.
pub struct Change<'a> {
    changes: Changes<'a>,
    notation: Notation<'a>,
    arguments: &'a Named,
}

impl Change<'_> {
    fn describe(&self, place: &Place, old: &Value, new: &Value, items: &mut Vec<String>) {
        let text = |value| self.notation.value(value);
        if let Some(moves) = self.moves(place, old, new) {
            // `+1` alone could be taken for an addition, and says nothing of where in a sequence it went.
            let is_clear = match (old, new) {
                (Value::Set(old), Value::Set(new)) => !matches!(old.iter().chain(new).next(), Some(Value::Int(_))),
                _ => bag(new).is_some(),
            };
            let now = (!is_clear).then(|| text(new)).filter(|now| is_short(now)).map(|now| format!(" (now {now})"));
            return items.push(format!("{}: {moves}{}", place.path, now.unwrap_or_default()));
        }
        let replaced = || format!("{}: {} → {}", place.path, text(old), text(new));
        let Some(parts) = selected_parts(old) else { return items.push(replaced()) };
        let first = items.len();
        for ((selector, old), new) in parts.zip(new.parts().iter()).filter(|((_, old), new)| old != new) {
            self.describe(&place.part(selector), old, new, items);
        }
        let is_row = matches!(old, Value::Array(row) if matches!(row[0], Value::Bool(_) | Value::Int(_)));
        if is_row && items.len() > first + 2 && is_short(&text(old)) {
            items.splice(first.., [replaced()]);
        }
    }

    /// `-a +b`: what has left a set, a bag or a sequence, and what has joined it. `None` for any other change.
    pub fn moves(&self, place: &Place, old: &Value, new: &Value) -> Option<String> {
        let [went, came] = match (old, new) {
            (Value::Set(old), Value::Set(new)) => [(old, new), (new, old)].map(|(from, without)| {
                from.iter().filter(|member| !without.contains(*member)).map(|member| (member, String::new())).collect()
            }),
            (Value::Array(before), Value::Array(after)) => {
                let is_sequence = before.len() != after.len() || self.changes.sequences.has(place, old);
                let [went, came] = is_sequence.then(|| splice(before, after))??;
                let is_placed = !is_short(&self.notation.value(new));
                [(before, went), (after, came)].map(|(elements, range)| {
                    let place = |index| if is_placed { format!(" at {index}") } else { String::new() };
                    range.map(|index| (&elements[index], place(index))).collect()
                })
            }
            _ => bag_moves(old, new)?,
        };
        Some([self.signed('-', went), self.signed('+', came)].concat().join(" "))
    }

    fn signed(&self, sign: char, members: Moved) -> Vec<String> {
        let listed = if self.changes.full { members.len() } else { members.len().min(MAX_MEMBERS) };
        let texts = members[..listed].iter().map(|(member, remark)| format!("{sign}{}{remark}", self.member(member)));
        let rest = (listed < members.len()).then(|| format!("{sign}({} more)", count((members.len() - listed) as u64)));
        texts.chain(rest).collect()
    }

    /// A long one that is an argument of the step goes by its parameter's name.
    fn member(&self, member: &Value) -> String {
        let text = self.notation.value(member);
        match self.arguments.iter().find(|(_, argument)| argument == member) {
            Some((name, _)) if !is_short(&text) => name.clone(),
            _ if text.starts_with('-') => format!("({text})"),
            _ => text,
        }
    }
}

/// Members, each with a remark to follow it.
type Moved<'v> = Vec<(&'v Value, String)>;

fn is_short(text: &str) -> bool {
    text.chars().count() <= SHORT
}

/// What went and what came, if no count changes by more than one.
fn bag_moves<'v>(old: &'v Value, new: &'v Value) -> Option<[Moved<'v>; 2]> {
    let mut moved = [Vec::new(), Vec::new()];
    for ((key, before), (_, after)) in bag(old)?.zip(bag(new)?) {
        let (before, after) = (before?, after?);
        match before.abs_diff(after) {
            0 => {}
            1 if before.min(after) == 0 => moved[usize::from(after > before)].push((key, String::new())),
            1 => moved[usize::from(after > before)].push((key, format!(" (now {after} times)"))),
            _ => return None,
        }
    }
    Some(moved)
}

/// The positions in `old` of what went, and in `new` of what came: at a queue's two ends or in one place, whichever is
/// less. `None` if it is plainer to say that elements were replaced.
fn splice(old: &Elements, new: &Elements) -> Option<[Range<usize>; 2]> {
    let is_same = |(left, right): &(&Value, &Value)| left == right;
    let start = old.iter().zip(new.iter()).take_while(is_same).count();
    let common = old.len().min(new.len());
    let end = old.iter().rev().zip(new.iter().rev()).take(common - start).take_while(is_same).count();
    let in_place = [start..old.len() - end, start..new.len() - end];
    let continues = |&taken: &usize| (taken..old.len()).all(|index| old[index] == new[index - taken]);
    let taken = (old.len() - common..old.len()).find(continues).unwrap_or(old.len());
    let at_ends = [0..taken, old.len() - taken..new.len()];
    let size = |ranges: &[Range<usize>; 2]| ranges[0].len() + ranges[1].len();
    if size(&at_ends) < size(&in_place) { Some(at_ends) } else { (old.len() != new.len()).then_some(in_place) }
}
