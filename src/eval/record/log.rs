//! The events of an evaluation under way, folded and cut as they come, so that an endless run fills no memory.
//!
//! They stand in one list, in preorder. Each piece of work that is under way has a [`Level`], which owns the end of the
//! list. Invariant: only the innermost level removes events, and only its own, so the positions in all others stay true.

use crate::model::{Frame, Local, Value};
use crate::source::Span;
use crate::verdict::{Event, EventKind, Execution, Extent};

/// What is recorded of an expression. Its calls, choices and assertions always are.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Its tree of parts, unless it lies within `except`.
    Tree {
        except: Span,
    },
    /// It is a quantifier in a tree, whose body is a part for each candidate.
    Candidates,
    /// The values that it compares.
    Operands,
    Calls,
}

impl Mode {
    pub const TREE: Self = Self::Tree { except: Span { start: 0, end: 0 } };
}

#[derive(Clone, Copy)]
pub struct Level {
    pub mode: Mode,
    /// How many candidates or branches it has had.
    pub count: u64,
    /// The nearest event that it is a part of.
    head: usize,
    /// Where its own events start, and those of its latest inner level.
    start: usize,
    last: usize,
    depth: u32,
    /// The address of the frame, and where its variables start among the locals.
    frame: usize,
    first_local: usize,
    /// How many locals were in scope before it.
    outer_locals: usize,
}

pub struct Log {
    pub extent: Extent,
    pub level: Level,
    /// The operands that wait for their comparison to end.
    pub operands: Vec<(Span, Value)>,
    /// The fault that is on its way out has its event.
    pub has_failed: bool,
    /// This branch only finds that a choice has no further candidate.
    pub is_spent: bool,
    events: Vec<Event>,
    outer: Vec<Level>,
    locals: Vec<Local>,
}

fn address(frame: &Frame) -> usize {
    std::ptr::from_ref(frame).addr()
}

impl Log {
    pub fn new(extent: Extent, frame: &Frame) -> Self {
        let (count, head, start, last, depth, first_local, outer_locals) = Default::default();
        let (mode, frame) = (Mode::TREE, address(frame));
        let level = Level { mode, count, head, start, last, depth, frame, first_local, outer_locals };
        let (operands, events, outer, locals) = Default::default();
        Self { extent, level, operands, has_failed: false, is_spent: false, events, outer, locals }
    }

    pub fn finish(mut self, is_unfinished: bool) -> Execution {
        self.cut_past(self.extent.events);
        Execution { events: self.events, extent: self.extent, is_unfinished }
    }

    pub fn push(&mut self, event: Event) {
        self.events.push(Event { depth: self.level.depth, ..event });
    }

    /// Begins a level. Its events are the parts of `head`, or else of what the level around it is.
    pub fn open(&mut self, head: Option<Event>, mode: Mode) {
        self.cut_past(2 * self.extent.events);
        self.level.last = self.events.len();
        self.outer.push(self.level);
        if let Some(head) = head.and_then(|head| self.unless_shared(head)) {
            self.push(head);
            (self.level.head, self.level.depth) = (self.events.len() - 1, self.level.depth + 1);
        }
        let (start, outer_locals) = (self.events.len(), self.locals.len());
        self.level = Level { mode, count: 0, start, last: start, outer_locals, ..self.level };
    }

    /// A clause or a quantifier's body is one event with the part, and the latter with the call, that is all its text.
    fn unless_shared(&mut self, head: Event) -> Option<Event> {
        let is_around = |last: &&mut Event| last.depth + 1 == self.level.depth && last.span == head.span;
        let Some(last) = self.events.last_mut().filter(is_around) else { return Some(head) };
        match (&last.kind, &head.kind) {
            (EventKind::Clause(_) | EventKind::Part, EventKind::Part) => {}
            // The calls that a `check` makes have its span too, but another mode.
            (EventKind::Part, EventKind::Call { .. }) if self.level.mode == Mode::Calls => {
                *last = Event { depth: last.depth, given: std::mem::take(&mut last.given), ..head };
            }
            _ => return Some(head),
        }
        None
    }

    pub fn close(&mut self) {
        self.cut_past(2 * self.extent.events);
        self.locals.truncate(self.level.outer_locals);
        self.level = self.outer.pop().expect("a level is open");
    }

    pub fn head(&mut self) -> &mut Event {
        &mut self.events[self.level.head]
    }

    /// The first event of the latest inner level.
    pub fn last(&mut self) -> Option<&mut Event> {
        self.events.get_mut(self.level.last)
    }

    pub fn keep_only_last(&mut self) {
        self.events.drain(self.level.start..self.level.last);
        self.level.last = self.level.start;
    }

    pub fn drop_last(&mut self) {
        self.events.truncate(self.level.last);
    }

    pub fn drop_all(&mut self) {
        self.level.last = self.level.start;
        self.drop_last();
    }

    pub fn insert_before_last(&mut self, event: Event) {
        self.events.insert(self.level.last, Event { depth: self.level.depth, ..event });
    }

    /// Takes back the latest event, if it is the condition or the choice at `span`.
    pub fn retract(&mut self, span: Span) {
        self.events.pop_if(|last| matches!(last.kind, EventKind::While | EventKind::Choice) && last.span == span);
    }

    /// In the latest inner level, drops the candidates that quantifiers list.
    pub fn fold_candidates(&mut self) {
        let mut quantifier = None;
        for event in self.events.split_off(self.level.last) {
            if quantifier.is_none_or(|depth| event.depth <= depth) {
                quantifier = event.candidates.map(|_| event.depth);
                self.events.push(event);
            }
        }
    }

    /// Past `most` events of this level, puts a gap in place of the middle ones. It starts and ends at the shallowest
    /// event nearby, so that rounds and calls stay whole where they can.
    fn cut_past(&mut self, most: usize) {
        let (start, half) = (self.level.start, self.extent.events / 2);
        let events = &self.events[start..];
        if events.len() <= most {
            return;
        }
        let depth = |at: &usize| events[*at].depth;
        let gap = events[..half].iter().position(|event| matches!(event.kind, EventKind::Gap(_)));
        let from = gap.or_else(|| (half / 2..half).rev().min_by_key(depth)).unwrap_or(0);
        let tail = events.len() - half;
        let to = (tail..tail + half / 2).min_by_key(depth).unwrap_or(tail);
        let weight = |event: &Event| if let EventKind::Gap(count) = event.kind { count } else { 1 };
        let gap = Event::new(EventKind::Gap(events[from..to].iter().map(weight).sum()), events[from].span);
        let gap = Event { depth: depth(&from).min(depth(&to)), ..gap };
        self.events.splice(start + from..start + to, [gap]);
    }

    /// Makes this level that of a call.
    pub fn enter(&mut self, frame: &Frame) {
        (self.level.frame, self.level.first_local) = (address(frame), self.locals.len());
    }

    pub fn is_in(&self, frame: &Frame) -> bool {
        self.level.frame == address(frame)
    }

    pub fn in_scope(&self) -> &[Local] {
        &self.locals[self.level.first_local..]
    }

    /// They stay in scope until this level ends.
    pub fn declare(&mut self, locals: impl IntoIterator<Item = Local>) {
        for local in locals {
            if !self.in_scope().contains(&local) {
                self.locals.push(local);
            }
        }
    }
}
