//! Single literals under an environment, for grounding, which reads the rest of a rule in its own way.

use smallvec::{SmallVec, smallvec};

use super::Interpreter;
use crate::game::rules::{Atom, Call, Origin, Pattern, Rule, Test};
use crate::game::stop::{Fault, Stop};
use crate::game::term::{Overgrown, Term};

impl Interpreter {
    fn call_of(&mut self, rule: &Rule, atom: &Atom, environment: &[Term]) -> Result<Call, Stop> {
        let filled = match atom.origin {
            Origin::Relation(relation) if self.rules.relations[relation].ignores_call => Term::HOLE,
            _ => atom
                .pattern
                .fill(&mut self.terms, environment)
                .map_err(|Overgrown| Fault::overgrown(Some(rule.span)))?,
        };
        Ok(Call { origin: atom.origin, atom: filled })
    }

    /// The test passes once for each of these terms that the pattern, if there is one, matches.
    pub fn candidates<'rule>(
        &mut self,
        rule: &Rule,
        test: &'rule Test,
        environment: &[Term],
    ) -> Result<(Option<&'rule Pattern>, SmallVec<[Term; 2]>), Stop> {
        let overgrown = |Overgrown| Fault::overgrown(Some(rule.span));
        Ok(match test {
            Test::Holds(atom) => {
                let call = self.call_of(rule, atom, environment)?;
                (Some(&atom.pattern), SmallVec::from_slice(self.ask(call)?))
            }
            Test::Lacks(atom) => {
                let call = self.call_of(rule, atom, environment)?;
                (None, self.ask(call)?.is_empty().then_some(Term::KNOWN).into_iter().collect())
            }
            Test::Gathers(gathering, atom, result) => {
                let call = self.call_of(rule, atom, environment)?;
                let values = self.ask_values(call)?;
                (Some(result), smallvec![gathering.of(&mut self.terms, values).map_err(overgrown)?])
            }
            Test::Builtin(builtin, arguments) => {
                let solved = builtin.solve(&mut self.terms, arguments, environment).map_err(overgrown)?;
                solved.ok_or_else(|| Fault::unbound(rule.span))?
            }
        })
    }
}
