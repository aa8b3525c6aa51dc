//! The front end: a text, parsed and typed once, from which a model is made for each choice of the constants.
//!
//! The checker, the prompt and the editor all start here.

mod defines;
mod dependents;
mod imports;
mod waiting;

use std::sync::Arc;

pub use defines::{Define, combinations};
pub use imports::{Importer, read_files};
pub use waiting::Waiting;

use crate::base::control::Control;
use crate::base::sort;
use crate::lower::{self, DeadEnds, Lowered, Rejection};
use crate::model::{Formula, Type};
use crate::source::{Code, Diagnostic, Severity, Source, Span, has_errors, nearest};
use crate::syntax::ast::{self, NodeIds};
use crate::syntax::{parse_expression, parse_file};
use crate::typing::{DefinitionId, Typing};

/// Declarations without a syntax or type error, and the expressions typed beside them.
#[derive(Clone, Debug, Default)]
pub struct Specification {
    ids: NodeIds,
    pieces: Vec<Arc<ast::File>>,
    expressions: Vec<Arc<Expression>>,
    typing: Typing,
}

#[derive(Debug)]
struct Expression {
    tree: ast::Expr,
    system: Option<DefinitionId>,
    warnings: Vec<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ExpressionId(usize);

impl Specification {
    /// Parses and types the source's file and its imports. There is a specification unless some diagnostic is an error.
    pub fn load(source: &Source) -> (Option<Self>, Vec<Diagnostic>) {
        let (specification, diagnostics) = Self::load_contracts(source);
        let diagnostics = requiring_bodies(diagnostics);
        (specification.filter(|_| !has_errors(&diagnostics)), diagnostics)
    }

    /// As [`Self::load`], but an operation without a body draws only a warning. A call of it gives any result that
    /// meets its postcondition, so checking it would say nothing.
    pub fn load_contracts(source: &Source) -> (Option<Self>, Vec<Diagnostic>) {
        let mut specification = Self::default();
        let (files, diagnostics) = read_files(source, &mut specification.ids, &mut specification.typing);
        specification.pieces = files.into_iter().map(Arc::new).collect();
        ((!has_errors(&diagnostics)).then_some(specification), diagnostics)
    }

    /// Adds the declarations at `piece` and gives their warnings. After an error nothing has changed.
    pub fn add_declarations(&mut self, source: &Source, piece: Span) -> Result<Vec<Diagnostic>, Vec<Diagnostic>> {
        let mut extended = self.clone();
        let diagnostics = requiring_bodies(extended.declare(source, piece));
        if has_errors(&diagnostics) {
            return Err(diagnostics);
        }
        *self = extended;
        Ok(diagnostics)
    }

    fn declare(&mut self, source: &Source, piece: Span) -> Vec<Diagnostic> {
        let parsed = parse_file(source, piece, &mut self.ids);
        let mut typed = self.typing.declare(source, &parsed.tree);
        typed.extend(imports::refuse_imports(&parsed.tree));
        self.pieces.push(Arc::new(parsed.tree));
        in_order(parsed.diagnostics, typed)
    }

    /// Types the expression at `piece`. It sees the state of `system`, as that system's invariants do.
    pub fn add_expression(
        &mut self,
        source: &Source,
        piece: Span,
        system: Option<&str>,
    ) -> Result<ExpressionId, Vec<Diagnostic>> {
        self.add(source, piece, system, false)
    }

    /// As [`Self::add_expression`], for one that must be Boolean.
    pub fn add_formula(&mut self, source: &Source, piece: Span, system: &str) -> Result<ExpressionId, Vec<Diagnostic>> {
        self.add(source, piece, Some(system), true)
    }

    fn add(
        &mut self,
        source: &Source,
        piece: Span,
        system: Option<&str>,
        is_formula: bool,
    ) -> Result<ExpressionId, Vec<Diagnostic>> {
        let system = system.map(|name| self.system(name)).transpose().map_err(|unknown| vec![unknown])?;
        let parsed = parse_expression(source, piece, &mut self.ids);
        let typed = self.typing.expression(source, &parsed.tree, system, is_formula);
        let diagnostics = in_order(parsed.diagnostics, typed);
        if has_errors(&diagnostics) {
            return Err(diagnostics);
        }
        self.expressions.push(Arc::new(Expression { tree: parsed.tree, system, warnings: diagnostics }));
        Ok(ExpressionId(self.expressions.len() - 1))
    }

    pub fn warnings(&self, id: ExpressionId) -> &[Diagnostic] {
        &self.expressions[id.0].warnings
    }

    fn system(&self, name: &str) -> Result<DefinitionId, Diagnostic> {
        self.typing.system(name).ok_or_else(|| {
            let diagnostic = Diagnostic::error(Code::UnknownName, format!("there is no system `{name}`"));
            match nearest(name, self.system_names()) {
                Some(near) => diagnostic.help(format!("did you mean `{near}`?")),
                None => diagnostic,
            }
        })
    }

    pub fn system_names(&self) -> impl Iterator<Item = &str> {
        self.systems().map(|name| name.text.as_str())
    }

    pub fn systems(&self) -> impl Iterator<Item = &ast::Name> {
        self.declarations().filter_map(|declaration| match &declaration.kind {
            ast::DeclarationKind::System(system) => Some(&system.name),
            _ => None,
        })
    }

    /// A warning for each use of something that RISCAL itself would refuse.
    pub fn portability(&self, source: &Source) -> Vec<Diagnostic> {
        let mut uses = self.typing.additions().to_vec();
        uses.retain(|&(span, _)| source.file().span.contains(span));
        sort::by_key(&mut uses, |&(span, _)| span);
        let warn = |(span, what)| {
            Diagnostic::warning(Code::NotPortable, format!("RISCAL itself does not accept {what}")).label(span, "")
        };
        uses.into_iter().map(warn).collect()
    }

    /// Those of an imported file come before those of the file that imports it.
    pub fn declarations(&self) -> impl Iterator<Item = &ast::Declaration> {
        self.pieces.iter().flat_map(|piece| &piece.declarations)
    }

    /// The constants that `-D` may set, in file order.
    pub fn settable(&self) -> Vec<&str> {
        self.declarations().filter_map(lower::settable).map(|name| name.text.as_str()).collect()
    }

    /// The constants that `-D` must set.
    pub fn without_value(&self) -> Vec<&str> {
        let names = self.declarations().filter_map(|declaration| match &declaration.kind {
            ast::DeclarationKind::Constant { name } => Some(name.text.as_str()),
            _ => None,
        });
        names.collect()
    }

    /// Evaluates the constants, in file order, and builds the model. With `coverage`, every command has a probe.
    pub fn lower(
        &self,
        source: &Source,
        constants: &[(String, i64)],
        coverage: bool,
        control: &Control,
    ) -> Result<Lowered, Rejection> {
        let declarations: Vec<_> = self.declarations().collect();
        lower::lower(&declarations, &self.typing, source, constants, coverage, control)
    }

    /// Adds these declarations to the model of a task. Neither sees a name of the other.
    pub fn lower_as_submission(
        &self,
        task: &Lowered,
        dead_ends: DeadEnds,
        source: &Source,
        constants: &[(String, i64)],
        control: &Control,
    ) -> Result<Lowered, Rejection> {
        let declarations: Vec<_> = self.declarations().collect();
        lower::lower_onto(
            task.for_submission(dead_ends, control),
            &declarations,
            &self.typing,
            source,
            constants,
            false,
        )
    }

    /// Whether a value of one type can be given for the other, with at most a range test.
    pub fn agree(&self, lowered: &Lowered, source: &Source, one: &Type, other: &Type) -> bool {
        lowered.agree(&self.typing, source, one, other)
    }

    /// The formula of an added expression in a model of this specification. Its inputs are its system's variables.
    pub fn formula(&self, lowered: &Lowered, source: &Source, id: ExpressionId) -> Result<Formula, Vec<Diagnostic>> {
        let Expression { tree, system, .. } = &*self.expressions[id.0];
        lowered.expression(&self.typing, source, tree, *system)
    }
}

fn requiring_bodies(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.iter_mut().filter(|it| it.code == Code::NoBody).for_each(|it| it.severity = Severity::Error);
    diagnostics
}

/// By place, but with type errors last: a syntax error may be their cause.
fn in_order(mut syntax: Vec<Diagnostic>, mut typing: Vec<Diagnostic>) -> Vec<Diagnostic> {
    let unreadable = has_errors(&syntax);
    // The body may be what could not be read.
    typing.retain(|it| !(unreadable && it.code == Code::NoBody));
    let (late, early): (Vec<_>, _) = typing.into_iter().partition(|it| unreadable && it.severity == Severity::Error);
    syntax.extend(early);
    sort::by_key(&mut syntax, |diagnostic| diagnostic.span().map(|span| span.start));
    syntax.extend(late);
    syntax
}
