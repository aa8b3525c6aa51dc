//! An order of terms that depends on their text alone. Numbers come first, by value.

use std::cmp::Ordering;

use super::{Symbol, Term, Terms};

impl Terms {
    pub fn compare(&self, left: Term, right: Term) -> Ordering {
        if left == right {
            return Ordering::Equal;
        }
        let by_functor = if self.functor(left) == self.functor(right) {
            self.is_symbol(right).cmp(&self.is_symbol(left))
        } else {
            let (left, right) = (self.symbol_of(left), self.symbol_of(right));
            let value = |symbol: &Symbol| symbol.number.unwrap_or(f64::INFINITY);
            value(left).total_cmp(&value(right)).then_with(|| left.text.cmp(&right.text))
        };
        by_functor.then_with(|| self.compare_all(self.arguments(left), self.arguments(right)))
    }

    pub fn compare_all(&self, left: &[Term], right: &[Term]) -> Ordering {
        match left.iter().zip(right).find(|(left, right)| left != right) {
            Some((&left, &right)) => self.compare(left, right),
            None => left.len().cmp(&right.len()),
        }
    }

    pub fn sort(&self, terms: &mut [Term]) {
        terms.sort_unstable_by(|&left, &right| self.compare(left, right));
    }
}

/// Shorter lists are sorted by comparing.
const MIN_KEYED: usize = 8;

/// Sorts as [`Terms::sort`] does, but sooner where the same terms come again and again.
///
/// A term's key spells its start: the rank of each symbol in turn, and a zero for each closing bracket.
#[derive(Default)]
pub struct Sorter {
    /// By term: the rank of each symbol that there was at the first sort, from 1 on. Others have 0.
    ranks: Vec<u32>,
    bits_per_symbol: u32,
    /// By term: its key, or 0 if it has none so far.
    keys: Vec<u64>,
    keyed: Vec<(u64, Term)>,
}

impl Sorter {
    pub fn sort(&mut self, terms: &Terms, list: &mut [Term]) {
        if list.len() < MIN_KEYED || self.find_keys(terms, list).is_none() {
            return terms.sort(list);
        }
        self.keyed.sort_unstable_by_key(|&(key, _)| key);
        list.iter_mut().zip(&self.keyed).for_each(|(place, &(_, term))| *place = term);
        let mut start = 0;
        for ties in self.keyed.chunk_by(|left, right| left.0 == right.0) {
            terms.sort(&mut list[start..start + ties.len()]);
            start += ties.len();
        }
    }

    /// Fails if a term has a symbol with no rank.
    fn find_keys(&mut self, terms: &Terms, list: &[Term]) -> Option<()> {
        if self.ranks.is_empty() {
            self.rank_symbols(terms);
        }
        self.keys.resize(terms.count(), 0);
        self.keyed.clear();
        for &term in list {
            if self.keys[term.0 as usize] == 0 {
                let mut key = 0;
                self.spell(terms, term, &mut key, &mut { u64::BITS })?;
                self.keys[term.0 as usize] = key;
            }
            self.keyed.push((self.keys[term.0 as usize], term));
        }
        Some(())
    }

    fn rank_symbols(&mut self, terms: &Terms) {
        let mut symbols: Vec<Term> =
            (0..terms.count() as u32).map(Term).filter(|&term| terms.is_symbol(term)).collect();
        terms.sort(&mut symbols);
        self.ranks = vec![0; terms.count()];
        symbols.iter().zip(1..).for_each(|(symbol, rank)| self.ranks[symbol.0 as usize] = rank);
        self.bits_per_symbol = symbols.len().ilog2() + 2;
    }

    /// Writes as much of the term as fits into the `free` low bits of the key.
    fn spell(&self, terms: &Terms, term: Term, key: &mut u64, free: &mut u32) -> Option<()> {
        let Some(left) = free.checked_sub(self.bits_per_symbol) else { return Some(()) };
        let rank = self.ranks.get(terms.functor(term).0 as usize).filter(|&&rank| rank > 0)?;
        let is_compound = !terms.is_symbol(term);
        *key |= (2 * u64::from(*rank) + u64::from(is_compound)) << left;
        *free = left;
        if is_compound {
            terms.arguments(term).iter().try_for_each(|&argument| self.spell(terms, argument, key, free))?;
            *free = free.saturating_sub(self.bits_per_symbol);
        }
        Some(())
    }
}
