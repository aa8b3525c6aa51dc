//! Top-level declarations, and types as they are written.

use std::sync::Arc;

use super::assignments::Assignments;
use super::checker::Checker;
use super::shapes::{Kind, Ty};
use super::suspects::Activity;
use super::{DefinitionId, DefinitionKind, Space};
use crate::base::stack::deeper;
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{
    Body, ClauseKind, Declaration, DeclarationKind, Expr, File, FormulaKind, Name, Operation, Parameter, TermType,
    Type, TypeKind,
};

pub type Parameters = Vec<(Arc<str>, Ty)>;

impl Checker<'_> {
    pub fn file(&mut self, file: &File) {
        let mut doubtful = file.doubtful.iter().peekable();
        for declaration in &file.declarations {
            while let Some(&span) = doubtful.next_if(|span| span.start < declaration.span.end) {
                self.unreadable(span);
            }
            self.declaration(declaration);
        }
        self.point_to_later_declarations();
        for id in std::mem::take(&mut self.undefined) {
            let definition = self.typing.definition(id);
            if !self.unread.contains(&*definition.name) {
                let message = format!("`{}` is declared but never defined", definition.name);
                let diagnostic = Diagnostic::error(Code::ForwardDeclaration, message)
                    .label(definition.span, "this has no body")
                    .help("add a definition whose parameters have the same shapes");
                self.report(diagnostic);
            }
        }
        let is_doubtful = |span: Span| {
            let next = file.doubtful.partition_point(|doubtful| doubtful.end <= span.start);
            file.doubtful.get(next).is_some_and(|doubtful| doubtful.start < span.end)
        };
        self.diagnostics.retain(|diagnostic| !diagnostic.span().is_some_and(is_doubtful));
    }

    fn declaration(&mut self, declaration: &Declaration) {
        match &declaration.kind {
            DeclarationKind::Import { .. } => self.addition(declaration.span, "an `import`"),
            DeclarationKind::Constant { name } => {
                let ty = self.typing.types.label(Ty::INT, "ℕ");
                self.declare_in(Space::Values, name, DefinitionKind::Constant, ty);
            }
            DeclarationKind::Value { name, ty, value } => {
                let ty = self.initialiser(ty.as_ref(), value);
                self.declare_in(Space::Values, name, DefinitionKind::Constant, ty);
            }
            DeclarationKind::Formula { kind, name, body } => {
                self.expect(body, Ty::BOOL);
                let kind =
                    if *kind == FormulaKind::Theorem { DefinitionKind::Theorem } else { DefinitionKind::Constant };
                self.declare_in(Space::Values, name, kind, Ty::BOOL);
            }
            DeclarationKind::Type { name, ty, condition } => self.type_declaration(name, ty, condition.as_ref()),
            DeclarationKind::Terms { height, types } => self.terms(height.as_ref(), types),
            DeclarationKind::Operation(operation) => self.operation(operation),
            DeclarationKind::System(system) => self.system(system),
            DeclarationKind::Error { name } => self.unread.extend(name.iter().map(|name| self.source.text(name.span))),
        }
    }

    /// The type of a `val`: the one written, or else that of its value.
    pub fn initialiser(&mut self, written: Option<&Type>, value: &Expr) -> Ty {
        let Some(written) = written else { return self.expr(value) };
        let ty = self.ty(written);
        self.expect_for(value, ty, Some(written.span));
        ty
    }

    fn type_declaration(&mut self, name: &Name, written: &Type, condition: Option<&Expr>) {
        let mut ty = self.ty(written);
        if let Some(condition) = condition {
            self.scoped(|checker| {
                checker.declare_implicit("value", condition.id, name.span, ty);
                checker.expect(condition, Ty::BOOL);
            });
            ty = self.typing.types.restrict(ty);
            ty = self.limit(ty, name.span);
        }
        self.declare_in(Space::Types, name, DefinitionKind::Type, ty);
    }

    fn terms(&mut self, height: Option<&Expr>, types: &[TermType]) {
        height.into_iter().for_each(|height| self.constant_integer(height));
        let ids: Vec<DefinitionId> = types.iter().map(|ty| self.term_type(&ty.name)).collect();
        let arguments = types.iter().zip(&ids).flat_map(|(ty, &id)| self.constructors(id, ty, height.is_some()));
        let all_arguments: Vec<Ty> = arguments.collect();
        for (ty, id) in types.iter().zip(ids) {
            let nested = self.typing.types.nest(self.typing.definition(id).ty, &all_arguments);
            self.definition_mut(id).ty = self.limit(nested, ty.name.span);
        }
    }

    fn term_type(&mut self, name: &Name) -> DefinitionId {
        let ty = self.typing.types.make(Kind::Term(self.next_definition()));
        let ty = self.typing.types.label(ty, &name.text);
        self.declare_in(Space::Types, name, DefinitionKind::Type, ty)
    }

    pub fn operation(&mut self, operation: &Operation) {
        let parameters = self.parameters(&operation.parameters);
        let result = operation.result.as_ref().map_or(Ty::BOOL, |ty| self.ty(ty));
        let id = self.declare_operation(operation, &parameters, result);
        if self.owner.is_some() {
            self.typing.footprints.insert(id, Default::default());
            self.member = Some((id, Vec::new()));
        }
        self.activity = Activity::default();
        self.scoped(|checker| {
            checker.declare_parameters(&operation.parameters, &parameters);
            for clause in &operation.clauses {
                match &clause.kind {
                    ClauseKind::Requires(formula) | ClauseKind::Invariant(formula) => checker.expect(formula, Ty::BOOL),
                    ClauseKind::Ensures(formula) => checker.scoped(|checker| {
                        checker.declare_implicit("result", formula.id, operation.name.span, result);
                        checker.expect(formula, Ty::BOOL);
                    }),
                    ClauseKind::Decreases(terms) => terms.iter().for_each(|term| checker.expect(term, Ty::INT)),
                    ClauseKind::Modular => {}
                }
            }
            checker.body(operation, result);
        });
        self.typing.acting.extend(self.activity.acts.then_some(id));
    }

    fn body(&mut self, operation: &Operation, result: Ty) {
        let origin = operation.result.as_ref().map(|ty| ty.span);
        match &operation.body {
            Body::Forward => {}
            Body::Missing => self.warn_of_missing_body(operation),
            Body::Expr(value) => self.expect_for(value, result, origin),
            Body::Procedure { span, commands, result: value } => {
                self.assignments = Some(Assignments::default());
                self.returns_nothing = self.typing.types.agree(result, Ty::UNIT);
                self.commands(commands);
                self.returns_nothing = false;
                match value {
                    Some(value) => self.expect_for(value, result, origin),
                    // A `return` in the wrong place is a syntax error already.
                    None if self.typing.types.agree(result, Ty::UNIT) || self.unread.remove("return") => {}
                    None => {
                        let message = format!("`{}` must end with a `return`", operation.name.text);
                        let diagnostic = Diagnostic::error(Code::TypeMismatch, message)
                            .label(operation.name.span, format!("its result is {}", self.describe(result)))
                            .label(Span { start: span.end.saturating_sub(1), ..*span }, "it ends here without one");
                        self.report(diagnostic.help("add `return e;` as its last command"));
                    }
                }
                self.assignments = None;
            }
        }
    }

    fn declare_operation(&mut self, operation: &Operation, parameters: &Parameters, result: Ty) -> DefinitionId {
        let name = &operation.name;
        let forward = matches!(operation.body, Body::Forward);
        let types: Vec<Ty> = parameters.iter().map(|&(_, ty)| ty).collect();
        let doubtful = |types: &[Ty]| types.contains(&Ty::UNKNOWN);
        let id = match self.overloads(self.typing.operations_of(self.owner, &name.text), &types).first().copied() {
            Some(earlier) if !forward && self.undefined.remove(&earlier) => {
                let declared = self.typing.definition(earlier);
                let (wanted, origin) = (declared.ty, declared.span);
                let span = operation.result.as_ref().map_or(name.span, |ty| ty.span);
                self.agree(span, result, wanted, Some(origin));
                self.refer(name, earlier);
                earlier
            }
            Some(earlier) if !doubtful(&types) && !doubtful(&self.parameter_types(earlier)) => {
                let message = format!("`{}` is declared twice with parameters of the same shapes", name.text);
                let diagnostic = Diagnostic::error(Code::DuplicateName, message)
                    .label(name.span, "declared again here")
                    .label(self.typing.definition(earlier).span, "first declared here")
                    .help("bounds and type names do not tell overloads apart: give one of them another name");
                self.report(diagnostic);
                self.define(name, DefinitionKind::Operation(operation.kind), result)
            }
            _ => {
                let id = self.define(name, DefinitionKind::Operation(operation.kind), result);
                self.typing
                    .operations
                    .entry(self.owner)
                    .or_default()
                    .entry(name.text.as_str().into())
                    .or_default()
                    .push(id);
                self.undefined.extend(forward.then_some(id));
                id
            }
        };
        let definition = self.definition_mut(id);
        definition.kind = DefinitionKind::Operation(operation.kind);
        definition.span = name.span;
        definition.parameters = parameters.clone();
        id
    }

    /// Also the fields of a record type.
    pub fn parameters(&mut self, parameters: &[Parameter]) -> Parameters {
        self.distinct(parameters.iter().map(|parameter| &parameter.name));
        parameters.iter().map(|parameter| (parameter.name.text.as_str().into(), self.ty(&parameter.ty))).collect()
    }

    fn declare_parameters(&mut self, written: &[Parameter], parameters: &Parameters) {
        for (parameter, &(_, ty)) in written.iter().zip(parameters) {
            self.declare_local(&parameter.name, DefinitionKind::Parameter, ty);
        }
    }

    pub fn ty(&mut self, written: &Type) -> Ty {
        deeper(|| {
            let kind = match &written.kind {
                TypeKind::Error => return Ty::UNKNOWN,
                TypeKind::Named(name) => return self.named_type(name),
                TypeKind::Unit => return Ty::UNIT,
                TypeKind::Bool => return Ty::BOOL,
                TypeKind::Int(min, max) => {
                    self.constant_integer(min);
                    self.constant_integer(max);
                    Kind::Int
                }
                TypeKind::Nat(max) => {
                    self.constant_integer(max);
                    Kind::Int
                }
                TypeKind::Tuple(parts) => Kind::Tuple(parts.iter().map(|part| self.ty(part)).collect()),
                TypeKind::Record(fields) => Kind::Record(self.parameters(fields)),
                TypeKind::Map(key, value) => Kind::Map(self.ty(key), self.ty(value)),
                TypeKind::Array(length, element) | TypeKind::Sequence(length, element) => {
                    if matches!(written.kind, TypeKind::Sequence(..)) {
                        self.addition(written.span, "`Seq`");
                    }
                    self.constant_integer(length);
                    Kind::Map(Ty::INT, self.ty(element))
                }
                TypeKind::Set(element) => Kind::Set(self.ty(element)),
            };
            let ty = self.make(kind, written.span);
            if let TypeKind::Record(fields) = &written.kind {
                self.mention_fields(ty, fields.iter().map(|field| &field.name));
            }
            self.typing.types.label(ty, self.source.text(written.span))
        })
    }

    pub fn named_type(&mut self, name: &Name) -> Ty {
        let Some(id) = self.resolve_in(Space::Types, name, "type") else { return Ty::UNKNOWN };
        self.typing.types.label(self.typing.definition(id).ty, &name.text)
    }
}
