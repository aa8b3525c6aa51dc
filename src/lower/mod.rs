//! From a typed syntax tree and the values of its constants to a [`Model`].
//!
//! Invariant: only text without errors is lowered, so every name has a meaning and all shapes agree. What can still
//! be wrong depends on values: an empty type, arrays of different lengths, a constant that fails, a limit of size.

mod clauses;
mod commands;
mod constants;
mod declarations;
mod empty;
mod expressions;
mod lowerer;
mod maps;
mod members;
mod messages;
mod operations;
mod probes;
mod sequences;
mod set_parameters;
mod submission;
mod systems;
mod temporal;
mod terms;
mod types;

use crate::base::control::{Control, Cutoff};
use crate::model::{Formula, Model, Type};
use crate::source::{Code, Diagnostic, Source};
use crate::syntax::ast;
use crate::typing::{DefinitionId, Typing};
pub use constants::{given, settable};
pub use declarations::{lower, lower_onto};
use lowerer::{Global, Globals, Lowerer};
pub use submission::DeadEnds;
use submission::Submitted;

/// Why a specification has no model for some values of its constants.
#[derive(Clone, Debug)]
pub enum Rejection {
    Axiom(Diagnostic),
    Error(Vec<Diagnostic>),
    Cut(Cutoff),
}

impl From<Diagnostic> for Rejection {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Error(vec![diagnostic])
    }
}

type Lowering<T> = Result<T, Rejection>;

#[derive(Clone)]
pub struct Lowered {
    pub model: Model,
    globals: Globals,
    control: Control,
    submitted: Option<Submitted>,
}

impl Lowered {
    /// The formula of a typed expression. Its inputs are the variables of `system`.
    pub fn expression(
        &self,
        typing: &Typing,
        source: &Source,
        tree: &ast::Expr,
        system: Option<DefinitionId>,
    ) -> Result<Formula, Vec<Diagnostic>> {
        let mut lowerer = Lowerer::new(typing, source, self, false);
        let scope = match system.and_then(|system| self.globals.get(&system)) {
            Some(Global::System(scope)) => (**scope).clone(),
            _ => Default::default(),
        };
        lowerer.formula(scope, |lowerer| lowerer.expr(tree)).map_err(|rejection| match rejection {
            Rejection::Axiom(diagnostic) => vec![diagnostic],
            Rejection::Error(diagnostics) => diagnostics,
            Rejection::Cut(_) => {
                let message = "a bound in this expression was still being evaluated when time ran out";
                vec![Diagnostic::error(Code::ConstantFails, message).label(tree.span, "")]
            }
        })
    }

    /// The declared types, each under its name, in no order.
    pub fn types(&self) -> impl Iterator<Item = &Type> {
        self.globals.values().filter_map(|global| if let Global::Type(ty) = global { Some(ty) } else { None })
    }
}
