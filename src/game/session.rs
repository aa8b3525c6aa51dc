//! One play of a game, a step at a time. Moves are known by their place among a seat's legal ones.

use std::cell::OnceCell;

use super::board::find_board;
use super::machine::{Game, Joint, Machine, Position, Standing, State};
use super::rules::ground_term;
use super::rulesheet::{Answer, QueryError, Rulesheet};
use super::stop::{Fault, Stop};
use super::syntax::{Node, parse_text};
use super::term::Terms;
use crate::base::control::Control;
use crate::verdict::Board;

pub struct Session {
    pub game: Game,
    pub(super) machine: Box<dyn Machine>,
    pub(super) state: State,
    pub(super) position: Position,
    /// Each earlier state, and the step made from it.
    history: Vec<(State, Position, Joint)>,
    board: OnceCell<Option<Board>>,
    control: Control,
}

impl Session {
    pub fn new(mut game: Game, control: &Control) -> Result<Self, Stop> {
        let (machine, state, position) = game.run(control, |game, control| {
            let mut machine = game.machine(control);
            let state = machine.initial()?;
            let position = machine.position(&state)?;
            Ok((machine, state, position))
        })?;
        let (history, board) = Default::default();
        Ok(Self { game, machine, state, position, history, board, control: control.clone() })
    }

    /// What ends long work from now on.
    pub(super) fn set_control(&mut self, control: &Control) {
        self.control = control.clone();
        self.machine.set_control(&self.game.until_ready(control));
    }

    pub fn sheet(&self) -> &Rulesheet {
        &self.game.sheet
    }

    pub fn standing(&self) -> Result<Standing, Fault> {
        self.position.standing(self.sheet(), self.machine.terms())
    }

    pub fn is_terminal(&self) -> bool {
        self.position.is_terminal
    }

    /// The seat through which `role` moves in this state, if it does.
    pub fn seat_of(&self, role: usize) -> Option<usize> {
        (0..self.sheet().seats()).find(|&seat| !self.is_terminal() && self.role_at(seat) == Some(role))
    }

    pub fn role_at(&self, seat: usize) -> Option<usize> {
        self.position.role_at(seat, self.sheet())
    }

    /// For each seat, how many moves it has.
    pub fn move_counts(&self) -> Vec<usize> {
        self.position.choices.iter().map(Vec::len).collect()
    }

    pub fn moves(&self, seat: usize) -> Vec<String> {
        self.machine.show_all(&self.position.choices[seat])
    }

    /// The legal move that `written` spells.
    pub fn find_move(&self, seat: usize, written: &Node) -> Option<usize> {
        let mut scratch = Terms::new(self.sheet().dialect());
        let wanted = ground_term(&mut scratch, written)?;
        let is_it = |&legal| scratch.import(self.machine.terms(), legal).is_ok_and(|legal| legal == wanted);
        self.position.choices[seat].iter().position(is_it)
    }

    /// The legal move that a person means: it, its number from 1, or in KIF it without its parentheses.
    pub fn typed_move(&self, seat: usize, typed: &str) -> Option<usize> {
        let spellings = [typed.to_owned(), format!("({typed})")].map(|text| parse_text(&text, self.sheet().dialect()));
        let named = spellings.iter().flatten().find_map(|node| self.find_move(seat, node));
        named.or_else(|| {
            typed.parse::<usize>().ok()?.checked_sub(1).filter(|&choice| choice < self.position.choices[seat].len())
        })
    }

    /// The step in which each seat makes the move written for it, or why there is none.
    pub fn find_step(&self, written: &[Node]) -> Result<Vec<usize>, String> {
        let seats = self.sheet().seats();
        if self.is_terminal() {
            return Err("the game is over".to_owned());
        }
        if written.len() != seats {
            return Err(format!(
                "a step has {seats} {}, not {}",
                if seats == 1 { "move" } else { "moves" },
                written.len()
            ));
        }
        let find = |(seat, node)| self.find_move(seat, node).ok_or_else(|| format!("`{node}` is not legal here"));
        written.iter().enumerate().map(find).collect()
    }

    /// Makes a step: a move for each seat. After an error the session is as it was.
    pub fn play(&mut self, choices: &[usize]) -> Result<(), Stop> {
        loop {
            self.catch_up()?;
            match self.advance(choices) {
                Err(_) if self.game.is_stale() => {}
                result => return result,
            }
        }
    }

    /// Makes the first step that leads to the state with these [`Self::facts`], if one does.
    pub fn play_to(&mut self, facts: &[String]) -> Result<(), Stop> {
        for step in 0..self.position.step_count() {
            self.play(&places(&self.position, &self.position.joint(step)))?;
            if self.facts() == facts {
                break;
            }
            self.undo();
        }
        Ok(())
    }

    /// Makes the same play on the game's new machine, if the game is stale. Moves have the same places on every machine.
    pub(super) fn catch_up(&mut self) -> Result<(), Stop> {
        if self.game.is_stale() {
            let mut session = Self::new(self.game.clone(), &self.control)?;
            for (_, position, joint) in &self.history {
                session.play(&places(position, joint))?;
            }
            *self = Self { board: std::mem::take(&mut self.board), ..session };
        }
        Ok(())
    }

    /// A session at the start of the same game, with a machine of its own on the same engine.
    pub(super) fn twin(&self) -> Result<Self, Stop> {
        let (game, control) = (self.game.clone(), self.control.clone());
        let mut machine = game.machine(&control);
        let state = machine.initial()?;
        let position = machine.position(&state)?;
        Ok(Self { game, machine, state, position, history: Vec::new(), board: OnceCell::new(), control })
    }

    /// The choices of each step so far.
    pub(super) fn choices_made(&self) -> Vec<Vec<usize>> {
        self.history.iter().map(|(_, position, joint)| places(position, joint)).collect()
    }

    /// Makes its play that of another session's [`Self::choices_made`], and keeps its machine.
    pub(super) fn follow(&mut self, play: &[Vec<usize>], control: &Control) -> Result<(), Stop> {
        self.set_control(control);
        let shared = self.choices_made().iter().zip(play).take_while(|(own, other)| own == other).count();
        while self.length() > shared && self.undo() {}
        play[shared..].iter().try_for_each(|choices| self.advance(choices))
    }

    fn advance(&mut self, choices: &[usize]) -> Result<(), Stop> {
        let joint: Joint = self.position.choices.iter().zip(choices).map(|(moves, &choice)| moves[choice]).collect();
        let state = self.machine.successor(&self.state, joint.clone())?;
        let position = self.machine.position(&state)?;
        self.history.push((
            std::mem::replace(&mut self.state, state),
            std::mem::replace(&mut self.position, position),
            joint,
        ));
        Ok(())
    }

    /// Takes back a step, if there is one.
    pub fn undo(&mut self) -> bool {
        self.history.pop().map(|(state, position, _)| (self.state, self.position) = (state, position)).is_some()
    }

    pub fn restart(&mut self) {
        while self.undo() {}
    }

    pub fn length(&self) -> usize {
        self.history.len()
    }

    /// The moves of step number `step`, by seat.
    pub fn step(&self, step: usize) -> Vec<String> {
        self.machine.show_all(&self.history[step].2)
    }

    /// Step number `step` in words, without the moves of those who had to wait for another's choice.
    pub fn describe_step(&self, step: usize) -> String {
        let ((_, before, _), names) = (&self.history[step], self.sheet().role_names());
        let moves = self.step(step).into_iter().enumerate();
        let chosen = moves.filter(|&(seat, _)| before.choices[seat].len() > 1 || before.step_count() == 1);
        let name = |seat| before.role_at(seat, self.sheet()).map_or("nobody", |role| &names[role]);
        chosen.map(|(seat, made)| format!("{} plays {made}", name(seat))).collect::<Vec<_>>().join(", ")
    }

    /// In order.
    pub fn facts(&self) -> Vec<String> {
        self.machine.show_all(&self.machine.sorted_facts(&self.state))
    }

    /// Those before the last step, in any order.
    pub fn previous_facts(&self) -> Option<Vec<String>> {
        self.history.last().map(|(state, ..)| self.machine.show_all(&self.machine.facts(state)))
    }

    /// Those that the joint move of this number would bring.
    pub fn facts_after(&mut self, step: u64) -> Result<Vec<String>, Stop> {
        self.play(&places(&self.position, &self.position.joint(step)))?;
        let facts = self.facts();
        self.undo();
        Ok(facts)
    }

    /// The answers to each query in this state.
    pub fn ask(&self, queries: &[Node], control: &Control) -> Result<Vec<Vec<Answer>>, QueryError> {
        self.sheet().answer(queries, &self.machine.facts(&self.state), self.machine.terms(), control)
    }

    /// The instances of one query that hold in this state, sorted as text.
    pub fn instances(&self, query: Node, control: &Control) -> Result<Vec<String>, QueryError> {
        let mut instances: Vec<_> =
            self.ask(&[query], control)?.into_iter().flatten().map(|answer| answer.instance).collect();
        instances.sort_unstable();
        Ok(instances)
    }

    pub fn board(&self) -> Option<&Board> {
        self.board.get_or_init(|| find_board(&self.game)).as_ref()
    }
}

/// For each seat, the place of its move among the legal ones.
fn places(position: &Position, joint: &Joint) -> Vec<usize> {
    let place = |(moves, made): (&Vec<_>, _)| moves.iter().take_while(|&legal| legal != made).count();
    position.choices.iter().zip(joint).map(place).collect()
}
