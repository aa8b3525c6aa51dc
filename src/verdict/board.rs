//! Draws facts such as `cell(2,3,x)` as a grid. It reads facts as text, in either dialect.

use std::collections::{BTreeMap, BTreeSet};

const SIDES: std::ops::RangeInclusive<usize> = 2..=30;

/// Which facts form a grid, and its labels. Squares are numbered row by row, from the top left.
#[derive(Clone, Debug)]
pub struct Board {
    name: String,
    /// From the top, and from the left.
    pub rows: Vec<String>,
    pub columns: Vec<String>,
    column_first: bool,
}

/// The squares on which a person would click to make a move.
#[derive(Debug, PartialEq, Eq)]
pub struct Footprint {
    /// Those that the move names, in order, or else the only one that it changes.
    pub path: Vec<usize>,
    /// The column or row that it names, if it names no square and changes only that line.
    pub line: Vec<usize>,
}

/// A fact's name, and the symbols among its arguments at any depth.
fn split(fact: &str) -> Option<(&str, Vec<&str>)> {
    let is_kif = fact.starts_with('(');
    let (mut names, mut leaves) = (Vec::new(), Vec::new());
    let mut after_open = false;
    for piece in fact.split_inclusive(['(', ')', ',', ' ']) {
        let word = piece.trim_end_matches(['(', ')', ',', ' ']);
        let is_functor = if is_kif { after_open && !piece.ends_with(')') } else { piece.ends_with('(') };
        after_open = piece.ends_with('(');
        if !word.is_empty() {
            if is_functor { names.push(word) } else { leaves.push(word) }
        }
    }
    Some((names.first()?, leaves))
}

/// Numbers by value, or single letters.
fn coordinate(text: &str) -> Option<(Option<i64>, &str)> {
    let number = text.parse().ok();
    (number.is_some() || text.len() == 1).then_some((number, text))
}

/// Where the one piece stands that several of a move's arguments describe, as in `move(piece(white,rook,1),a,3)`.
fn square_of_named_piece(arguments: &[&str], squares: &[Vec<String>]) -> Option<usize> {
    let words = format!(" {} ", arguments.join(" "));
    let is_named = |piece: &String| piece.contains(' ') && words.contains(&format!(" {piece} "));
    let mut found = (0..squares.len()).filter(|&square| squares[square].iter().any(is_named));
    found.next().filter(|_| found.next().is_none())
}

impl Board {
    /// The board that `facts` suggest; give it all that any state may hold. The first coordinate is the row, unless
    /// it is a letter or `is_column_first` says otherwise of the relation: then rows count upwards, as in chess.
    pub fn find<'a>(facts: impl IntoIterator<Item = &'a str>, is_column_first: impl Fn(&str) -> bool) -> Option<Self> {
        let mut squares: BTreeMap<&str, BTreeSet<_>> = BTreeMap::new();
        for (name, leaves) in facts.into_iter().filter_map(split) {
            if let [first, second, ..] = leaves[..] {
                squares.entry(name).or_default().insert(coordinate(first).zip(coordinate(second)));
            }
        }
        let candidates = squares.into_iter().filter_map(|(name, squares)| {
            let count = squares.len();
            let (firsts, seconds): (BTreeSet<_>, BTreeSet<_>) = squares.into_iter().collect::<Option<_>>()?;
            (SIDES.contains(&firsts.len()) && SIDES.contains(&seconds.len())).then_some((name, count, firsts, seconds))
        });
        let (name, _, firsts, seconds) =
            candidates.max_by_key(|&(name, count, ..)| (name.starts_with("cell"), count))?;
        let column_first = firsts.iter().all(|(number, _)| number.is_none()) || is_column_first(name);
        let [firsts, mut seconds] =
            [firsts, seconds].map(|side| side.into_iter().map(|(_, text)| text.to_owned()).collect::<Vec<_>>());
        if column_first {
            seconds.reverse();
        }
        let (rows, columns) = if column_first { (seconds, firsts) } else { (firsts, seconds) };
        Some(Self { name: name.to_owned(), rows, columns, column_first })
    }

    /// What stands on each square, by row, and the facts that are not on the board.
    pub fn place<'a>(&self, facts: &'a [String]) -> (Vec<Vec<String>>, Vec<&'a str>) {
        let (squares, others) = self.squares(facts);
        let row = |row: &[Vec<String>]| row.iter().map(|pieces| pieces.join("+")).collect::<Vec<_>>();
        (squares.chunks(self.columns.len()).map(row).collect(), others)
    }

    /// The pieces on each square, and the facts that are not on the board.
    pub fn squares<'a>(&self, facts: &'a [String]) -> (Vec<Vec<String>>, Vec<&'a str>) {
        let mut squares = vec![Vec::new(); self.rows.len() * self.columns.len()];
        let mut others = Vec::new();
        for fact in facts {
            match self.piece(fact) {
                Some((square, piece)) => squares[square].push(piece),
                None => others.push(fact.as_str()),
            }
        }
        (squares, others)
    }

    /// The squares that differ between two states.
    pub fn changes(&self, before: &[String], after: &[String]) -> Vec<usize> {
        let (before, after) = (self.squares(before).0, self.squares(after).0);
        let is_within = |these: &[String], those: &[String]| these.iter().all(|piece| those.contains(piece));
        (0..before.len())
            .filter(|&at| !is_within(&before[at], &after[at]) || !is_within(&after[at], &before[at]))
            .collect()
    }

    /// Where the move with this text is made among `squares`. If it names none, `changes` gives those that it changes.
    pub fn footprint(&self, text: &str, squares: &[Vec<String>], changes: impl FnOnce() -> Vec<usize>) -> Footprint {
        let arguments = split(text).map(|(_, leaves)| leaves).unwrap_or_default();
        let (mut path, mut rest) = (Vec::<usize>::new(), arguments.as_slice());
        while let [first, second, ..] = rest {
            let square = self.square(first, second);
            path.extend(square);
            rest = &rest[if square.is_some() { 2 } else { 1 }..];
        }
        // A square with several pieces may be a board itself, within which the other arguments count.
        if path.first().is_some_and(|&first| squares[first].len() > 1) {
            path.truncate(1);
        }
        if let [target] = path[..] {
            path.splice(..0, square_of_named_piece(&arguments, squares).filter(|&source| source != target));
        }
        if !path.is_empty() {
            return Footprint { path, line: Vec::new() };
        }
        let (changed, width) = (changes(), self.columns.len());
        let named_line = |labels: &[String], line_of: &dyn Fn(usize) -> usize| {
            let line = line_of(*changed.first()?);
            (changed.iter().all(|&square| line_of(square) == line) && arguments.contains(&labels[line].as_str()))
                .then(|| (0..self.rows.len() * width).filter(|&square| line_of(square) == line).collect::<Vec<_>>())
        };
        let column = named_line(&self.columns, &|square| square % width);
        let line = column.or_else(|| named_line(&self.rows, &|square| square / width)).unwrap_or_default();
        Footprint { path: if changed.len() == 1 { changed } else { Vec::new() }, line }
    }

    fn piece(&self, fact: &str) -> Option<(usize, String)> {
        let (_, leaves) = split(fact).filter(|(name, _)| *name == self.name)?;
        let ([first, second], content) = leaves.split_first_chunk()?;
        Some((self.square(first, second)?, if content.is_empty() { "●".to_owned() } else { content.join(" ") }))
    }

    fn square(&self, first: &str, second: &str) -> Option<usize> {
        let (row, column) = if self.column_first { (second, first) } else { (first, second) };
        let find = |labels: &[String], label: &str| labels.iter().position(|known| known == label);
        Some(find(&self.rows, row)? * self.columns.len() + find(&self.columns, column)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn draw(facts: &[&str]) -> Option<Vec<Vec<String>>> {
        let owned: Vec<String> = facts.iter().map(ToString::to_string).collect();
        Some(Board::find(facts.iter().copied(), |_| false)?.place(&owned).0)
    }

    #[test]
    fn finds_grids_in_both_dialects() {
        assert_eq!(draw(&["(cell 1 2 x)", "(cell 10 1 o)", "(step 3)"]).unwrap(), [["", "x"], ["o", ""]]);
        assert_eq!(
            draw(&["at(sq(a,1),piece(white,king))", "at(sq(b,2),rock)"]).unwrap(),
            [["", "rock"], ["white king", ""]]
        );
        assert_eq!(draw(&["score(white,1)", "score(black,2)", "over"]), None);
    }

    #[test]
    fn finds_where_a_move_is_made() {
        let board = Board::find(["cell(1,1,x)", "cell(2,2,x)", "cell(2,3,x)"], |_| false).unwrap();
        let squares = board.squares(&["cell(1,2,white,rook)".to_owned()]).0;
        let footprint = |text, changes: &[usize]| {
            let Footprint { path, line } = board.footprint(text, &squares, || changes.to_vec());
            (path, line)
        };
        assert_eq!(footprint("(move rook 2 3 1 1)", &[]), (vec![5, 0], vec![]));
        assert_eq!(footprint("move(piece(white,rook),2,3)", &[]), (vec![1, 5], vec![]));
        assert_eq!(footprint("drop(2)", &[4]), (vec![4], vec![1, 4]));
        assert_eq!(footprint("shift(2)", &[3, 4, 5]), (vec![], vec![3, 4, 5]));
        assert_eq!(footprint("mark(6)", &[5]), (vec![5], vec![]));
        assert_eq!(footprint("bid(2)", &[]), (vec![], vec![]));
    }
}
