//! The top-level declarations, one after the other. Each may evaluate what those before it have put in the model.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::clauses::refuse_choices_in_images;
use super::commands::Clauses;
use super::constants::{given, settable};
use super::lowerer::{Global, Lowerer, Scope, Signature, Slot};
use super::members::is_inlined;
use super::probes::mark_covered;
use super::terms::term_of;
use super::{Lowered, Lowering, Rejection};
use crate::analysis::mark_commuting_loops;
use crate::base::control::Control;
use crate::eval::Reached;
use crate::model::build::block;
use crate::model::subtyping::parts;
use crate::model::{
    Constant, ConstantId, Constructor, Family, FamilyId, Member, Model, Probe, Tag, TermType, Type, TypeKind, Value,
};
use crate::source::{Code, Diagnostic, Source};
use crate::syntax::ast::{self, Body, DeclarationKind, FormulaKind};
use crate::typing::{DefinitionId, Typing};

/// The greatest height of a `rectype`.
pub const MAX_HEIGHT: usize = 4096;

struct Builder<'s> {
    typing: &'s Typing,
    source: &'s Source,
    constants: &'s [(String, i64)],
    /// With coverage: the probes that constants and types have reached.
    reached: Option<Reached>,
    /// The declaration with the body, for each operation.
    definitions: FxHashMap<DefinitionId, &'s ast::Operation>,
    subtypes: Vec<Type>,
    lowered: Lowered,
}

/// Evaluates the constants, in file order, and builds the model. With `coverage`, every command has a probe.
pub fn lower(
    declarations: &[&ast::Declaration],
    typing: &Typing,
    source: &Source,
    constants: &[(String, i64)],
    coverage: bool,
    control: &Control,
) -> Lowering<Lowered> {
    let empty =
        Lowered { model: Model::default(), globals: FxHashMap::default(), control: control.clone(), submitted: None };
    lower_onto(empty, declarations, typing, source, constants, coverage)
}

pub fn lower_onto(
    lowered: Lowered,
    declarations: &[&ast::Declaration],
    typing: &Typing,
    source: &Source,
    constants: &[(String, i64)],
    coverage: bool,
) -> Lowering<Lowered> {
    super::constants::validate(declarations, constants)?;
    let definitions = declarations.iter().filter_map(|declaration| match &declaration.kind {
        DeclarationKind::Operation(operation) => Some((typing.meaning(operation.name.id)?, &**operation)),
        _ => None,
    });
    let reached = coverage.then(|| Reached::new(&lowered.model));
    let mut builder = Builder {
        typing,
        source,
        constants,
        reached,
        subtypes: Vec::new(),
        definitions: definitions.collect(),
        lowered,
    };
    declarations.iter().try_for_each(|declaration| builder.declaration(declaration))?;
    refuse_choices_in_images(&builder.lowered.model)?;
    if let Some(reached) = &builder.reached {
        mark_covered(&mut builder.lowered.model, &builder.subtypes, reached, &builder.lowered.control)?;
    }
    mark_commuting_loops(&mut builder.lowered.model);
    Ok(builder.lowered)
}

impl<'s> Builder<'s> {
    fn lowerer(&self) -> Lowerer<'_> {
        let reached = self.reached.as_ref();
        Lowerer { reached, ..Lowerer::new(self.typing, self.source, &self.lowered, reached.is_some()) }
    }

    fn add_probes(&mut self, probes: Vec<Probe>) {
        self.lowered.model.probes.extend(probes);
        self.reached.iter_mut().for_each(|reached| reached.grow(&self.lowered.model));
    }

    fn id(&self, name: &ast::Name) -> DefinitionId {
        self.lowerer().meaning(name.id)
    }

    fn bind(&mut self, name: &ast::Name, global: Global) {
        self.lowered.globals.insert(self.id(name), global);
    }

    fn declaration(&mut self, declaration: &ast::Declaration) -> Lowering<()> {
        let span = declaration.span;
        if declaration.has_claim() {
            self.lowered.model.claims.extend(declaration.names().into_iter().map(|name| name.span));
        }
        let set = settable(declaration).and_then(|name| given(self.constants, &name.text));
        match &declaration.kind {
            DeclarationKind::Error { .. } => unreachable!("text with an error is not lowered"),
            DeclarationKind::Import { .. } => {}
            DeclarationKind::Constant { name } => {
                self.constant(name, (Value::Int(set.expect("no constant is missing")), Type::any_int()));
            }
            DeclarationKind::Value { name, ty, value } => {
                let constant = self.lowerer().constant(|lowerer| match set {
                    Some(set) => lowerer.overridden(ty.as_ref(), set, span),
                    None => lowerer.initialiser(ty.as_ref(), value, span),
                })?;
                self.constant(name, constant);
            }
            DeclarationKind::Formula { kind: FormulaKind::Theorem, name, body } => self.theorem(name, body)?,
            DeclarationKind::Formula { kind, name, body } => {
                let constant = self.lowerer().constant(|lowerer| lowerer.initialiser(None, body, span))?;
                if *kind == FormulaKind::Axiom && !constant.0.as_bool() {
                    return Err(Rejection::Axiom(self.false_axiom(name, body)));
                }
                self.constant(name, constant);
            }
            DeclarationKind::Type { name, ty, condition } => {
                let ty = self.lowerer().declared_type(name, ty, condition.as_ref())?;
                if condition.is_some() && !self.lowerer().require_a_value(&ty, name.span)? {
                    self.lowered.model.unwitnessed.push(ty.clone());
                }
                self.subtypes.extend(condition.is_some().then(|| ty.clone()));
                self.bind(name, Global::Type(ty));
            }
            DeclarationKind::Terms { height, types } => self.terms(height.as_ref(), types)?,
            DeclarationKind::Operation(operation) => self.operation(operation)?,
            DeclarationKind::System(system) => self.system(system)?,
        }
        Ok(())
    }

    fn system(&mut self, written: &ast::System) -> Lowering<()> {
        let state = self.lowerer().state(written)?;
        for part in &state.parts {
            for (_, operation) in part.members.operations.iter().filter(|(_, it)| !is_inlined(self.typing, it)) {
                let (parameters, result) = self.lowerer().header(operation)?;
                let signature = Signature { takes_this: part.name.is_some(), ..self.new_signature(parameters, result) };
                self.bind(&operation.name, Global::Operation(signature.clone()));
                let mut lowerer = self.lowerer();
                let operation = lowerer.member(operation, &signature, part, &state)?;
                self.add_probes(lowerer.probes.added);
                self.lowered.model.define(signature.id, operation);
            }
        }
        let mut lowerer = self.lowerer();
        let (system, scope) = lowerer.system(written, state)?;
        self.add_probes(lowerer.probes.added);
        self.lowered.model.systems.push(system);
        self.bind(&written.name, Global::System(Arc::new(scope)));
        Ok(())
    }

    fn constant(&mut self, name: &ast::Name, (value, ty): (Value, Type)) {
        self.bind(name, Global::Constant(ConstantId(self.lowered.model.constants.len() as u32)));
        self.lowered.model.constants.push(Constant { name: name.text.clone(), span: name.span, value, ty });
    }

    fn false_axiom(&self, name: &ast::Name, body: &ast::Expr) -> Diagnostic {
        let values: Vec<String> = self.constants.iter().map(|(name, value)| format!("{name} = {value}")).collect();
        let (with, help) = match values.join(", ") {
            none if none.is_empty() => (none, "change the constants so that it holds"),
            values => (format!(" for {values}"), "pass `-D` values for which it holds"),
        };
        Diagnostic::error(Code::FalseAxiom, format!("the axiom `{}` is false{with}", name.text))
            .label(name.span.to(body.span), "nothing is checked unless this holds")
            .help(help)
    }

    fn terms(&mut self, height: Option<&ast::Expr>, written: &[ast::TermType]) -> Lowering<()> {
        let family = FamilyId(self.lowered.model.families.len() as u32);
        let mut lowerer = self.lowerer();
        let height = match height {
            Some(height) => lowerer.constant_count(height, "the height of a `rectype`", MAX_HEIGHT)?,
            // No term of an `enumtype` holds another, so one with arguments has height 1.
            None => written.iter().flat_map(|ty| &ty.constructors).any(|it| !it.arguments.is_empty()).into(),
        };
        let term = |member| Type::new(TypeKind::Term(TermType { family, member, height: Some(height as u32) }));
        let types: Vec<Type> = written.iter().zip(0..).map(|(ty, member)| term(member).named(&ty.name.text)).collect();
        lowerer.family = written.iter().map(|ty| self.id(&ty.name)).zip(types.iter().cloned()).collect();
        let members = written.iter().map(|ty| lowerer.family_member(family, ty)).collect::<Lowering<_>>()?;
        let family = Family { members };
        let types = self.lowered.types_of_task(&types, &family).unwrap_or_else(|| {
            self.lowered.model.families.push(family);
            types
        });
        for (written, ty) in written.iter().zip(types) {
            self.lowerer().require_a_value(&ty, written.name.span)?;
            self.bind(&written.name, Global::Type(ty.clone()));
            let known = self.lowered.model.constructors(term_of(&ty)).iter();
            let positions: FxHashMap<String, usize> = known.map(|it| it.tag.name.clone()).zip(0..).collect();
            for ast::Constructor { name, .. } in &written.constructors {
                self.bind(name, Global::Constructor(ty.clone(), positions[&name.text]));
            }
        }
        Ok(())
    }

    fn new_signature(&mut self, parameters: Vec<Type>, result: Type) -> Signature {
        Signature { id: self.lowered.model.declare(), parameters, result, takes_this: false }
    }

    fn theorem(&mut self, name: &ast::Name, body: &ast::Expr) -> Lowering<()> {
        let signature = self.new_signature(Vec::new(), Type::bool());
        let mut lowerer = self.lowerer();
        lowerer.scope.owner = Some(name.span);
        let parts = (Clauses::default(), block(Vec::new(), body.span), lowerer.expr(body)?);
        let operation = lowerer.finish_operation(name, ast::OperationKind::Theorem, &signature, parts);
        self.add_probes(lowerer.probes.added);
        self.lowered.model.define(signature.id, operation);
        self.bind(name, Global::Operation(signature));
        Ok(())
    }

    fn operation(&mut self, written: &ast::Operation) -> Lowering<()> {
        let (parameters, result) = self.lowerer().header(written)?;
        if matches!(written.body, Body::Forward) {
            // Calls are tested against the definition's types, if those can be named yet.
            let definition = self.definitions[&self.id(&written.name)];
            let (parameters, result) = self.lowerer().header(definition).unwrap_or((parameters, result));
            let signature = self.new_signature(parameters, result);
            self.bind(&written.name, Global::Operation(signature));
            return Ok(());
        }
        let signature = match self.lowerer().signature(&written.name).ok().cloned() {
            Some(forward) => self.lowerer().same_header(forward, &parameters, &result, written.name.span)?,
            None => self.new_signature(parameters, result),
        };
        self.bind(&written.name, Global::Operation(signature.clone()));
        let mut lowerer = self.lowerer();
        let operation = lowerer.operation(written, &signature)?;
        self.add_probes(lowerer.probes.added);
        self.lowered.model.define(signature.id, operation);
        Ok(())
    }
}

impl<'a> Lowerer<'a> {
    fn declared_type(
        &mut self,
        name: &ast::Name,
        ty: &'a ast::Type,
        condition: Option<&'a ast::Expr>,
    ) -> Lowering<Type> {
        let base = self.ty(ty)?;
        let Some(condition) = condition else { return Ok(base.named(&name.text)) };
        let condition = self.formula(Scope::default(), |lowerer| {
            lowerer.local(Slot::Named(lowerer.meaning(condition.id)), "value", base.clone(), name.span);
            lowerer.expr(condition)
        })?;
        Ok(Type::new(TypeKind::Subtype { base, condition: Arc::new(condition) }).named(&name.text))
    }

    fn family_member(&mut self, family: FamilyId, written: &'a ast::TermType) -> Lowering<Member> {
        let constructor = |(constructor, index): (&'a ast::Constructor, u32)| {
            let arguments = self.types(constructor.arguments.iter().map(|argument| &argument.ty))?;
            if arguments.iter().any(|argument| holds_terms(argument, family, false)) {
                let message = "the keys of a map in a `rectype` cannot hold terms of that `rectype`";
                let diagnostic = Diagnostic::error(Code::DifferentKeys, message).label(constructor.span, "");
                return Err(diagnostic.help("use a set of pairs in place of the map").into());
            }
            let names =
                constructor.arguments.iter().map(|argument| Some(argument.name.as_ref()?.text.clone())).collect();
            let (type_name, name) = (written.name.text.clone(), constructor.name.text.clone());
            let tag =
                Tag { family, type_name, is_ambiguous: self.typing.is_ambiguous(&name), name, index, arguments: names };
            Ok(Constructor { tag: Arc::new(tag), arguments })
        };
        Ok(Member { constructors: written.constructors.iter().zip(0..).map(constructor).collect::<Lowering<_>>()? })
    }
}

/// Whether terms of `family` stand in a key of a map in `ty`; or anywhere in it, if `ty` is `in_key` itself.
pub fn holds_terms(ty: &Type, family: FamilyId, in_key: bool) -> bool {
    match ty.kind() {
        TypeKind::Term(term) => in_key && term.family == family,
        TypeKind::Map { key, .. } if holds_terms(key, family, true) => true,
        _ => parts(ty).iter().any(|part| holds_terms(part, family, in_key)),
    }
}
