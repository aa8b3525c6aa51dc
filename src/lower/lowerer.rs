//! The state of lowering one declaration or expression: its frame, and what its names stand for.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::constants::LocalConstant;
use super::messages::Buffer;
use super::probes::Probes;
use super::submission::Submitted;
use super::{Lowered, Lowering};
use crate::base::control::Control;
use crate::eval::Reached;
use crate::model::build::{index, literal, read, select};
use crate::model::{
    ConstantId, Expr, ExprKind, Formula, Frame, Local, Model, OperationId, Selector, Type, Value, Variable,
};
use crate::source::{Code, Diagnostic, Source, Span};
use crate::syntax::ast::{self, NodeId};
use crate::typing::{DefinitionId, DefinitionKind, Typing};

pub type Globals = FxHashMap<DefinitionId, Global>;

#[derive(Clone)]
pub enum Global {
    Type(Type),
    /// Its type, and its position in that.
    Constructor(Type, usize),
    Constant(ConstantId),
    Operation(Signature),
    /// The scope in which its state can be read.
    System(Arc<Scope>),
}

#[derive(Clone)]
pub struct Signature {
    pub id: OperationId,
    pub parameters: Vec<Type>,
    pub result: Type,
    /// Whether it is an operation of a component, which is told its instance.
    pub takes_this: bool,
}

/// What a [`Local`] is for. A component's text is lowered once for each instance, and all use the same locals.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Slot {
    Named(DefinitionId),
    /// The `old_x` of the loop with this id.
    Old(NodeId, DefinitionId),
    /// An argument of a constructor that the node with this id gives no name.
    Argument(NodeId, u32, usize),
    /// The value that a variable of the system has before or after a call of a procedure that assigns it.
    Handed(DefinitionId, bool),
    /// One that lowering adds to the node with this id.
    Temporary(NodeId, &'static str),
}

#[derive(Clone, Default)]
pub struct Scope {
    pub frame: Frame,
    pub locals: FxHashMap<Slot, Local>,
    /// The state variables that have an element for each instance of their component.
    pub instanced: FxHashSet<Local>,
    pub this: Option<Expr>,
    /// The name of the operation or system, if probes may stand here.
    pub owner: Option<Span>,
    /// The loop whose invariants, or the `transition` whose formula, is being lowered, and the `old_x` that they have read.
    pub olds: Option<(NodeId, Vec<(Local, Local)>)>,
    /// The type of each `forSet` and `chooseSet`, which get a local only when they are read.
    pub rounds: FxHashMap<DefinitionId, Type>,
}

pub struct Lowerer<'a> {
    pub typing: &'a Typing,
    pub source: &'a Source,
    pub model: &'a Model,
    pub globals: &'a Globals,
    pub control: &'a Control,
    pub submitted: Option<&'a Submitted>,
    /// With coverage: where the evaluation of constants is recorded.
    pub reached: Option<&'a Reached>,
    pub scope: Scope,
    pub probes: Probes,
    pub local_constants: FxHashMap<DefinitionId, LocalConstant<'a>>,
    /// The types of the `rectype` that is being declared.
    pub family: FxHashMap<DefinitionId, Type>,
    pub buffers: FxHashMap<DefinitionId, Buffer>,
    /// The procedures of the system at hand whose commands stand in place of each call.
    pub inlined: FxHashMap<DefinitionId, &'a ast::Operation>,
    /// Whether a `[]` or an `∅` without a type has been met.
    pub has_open_types: bool,
    /// The type that each `<k->v, …>` takes its keys from, where its place has one.
    pub expected_maps: FxHashMap<NodeId, Type>,
    /// The values of the temporal quantifiers' variables, and those of them that were read.
    pub fixed: FxHashMap<DefinitionId, (Value, Type)>,
    pub fixed_read: Vec<DefinitionId>,
    /// The names of the `let`s around the expression at hand, each of which is a level of the model's tree.
    pub let_depth: usize,
}

impl<'a> Lowerer<'a> {
    pub fn new(typing: &'a Typing, source: &'a Source, so_far: &'a Lowered, coverage: bool) -> Self {
        Self {
            typing,
            source,
            model: &so_far.model,
            globals: &so_far.globals,
            control: &so_far.control,
            submitted: so_far.submitted.as_ref(),
            reached: None,
            scope: Scope::default(),
            probes: Probes::new(&so_far.model, coverage),
            local_constants: FxHashMap::default(),
            family: FxHashMap::default(),
            buffers: FxHashMap::default(),
            inlined: FxHashMap::default(),
            has_open_types: false,
            expected_maps: FxHashMap::default(),
            fixed: FxHashMap::default(),
            fixed_read: Vec::new(),
            let_depth: 0,
        }
    }

    /// Lowers an expression that stands alone, in a frame that starts as that of `scope`.
    pub fn formula(&mut self, scope: Scope, lower: impl FnOnce(&mut Self) -> Lowering<Expr>) -> Lowering<Formula> {
        self.apart(scope, lower).map(|(frame, body)| Formula { frame, body })
    }

    /// Runs `lower` in `scope` in place of the one at hand, and gives the frame that it leaves.
    pub fn apart<T>(&mut self, scope: Scope, lower: impl FnOnce(&mut Self) -> Lowering<T>) -> Lowering<(Frame, T)> {
        let outer = std::mem::replace(&mut self.scope, scope);
        let family = std::mem::take(&mut self.family);
        let result = lower(self);
        self.family = family;
        let frame = std::mem::replace(&mut self.scope, outer).frame;
        Ok((frame, result?))
    }

    pub fn meaning(&self, node: NodeId) -> DefinitionId {
        self.typing.meaning(node).expect("typing resolves every name")
    }

    pub fn global(&self, name: &ast::Name) -> Lowering<&'a Global> {
        self.globals.get(&self.meaning(name.id)).ok_or_else(|| {
            let message = format!("`{}` is used in a bound of its own declaration", name.text);
            Diagnostic::error(Code::NotConstant, message).label(name.span, "this is not complete yet").into()
        })
    }

    pub fn signature(&self, name: &ast::Name) -> Lowering<&'a Signature> {
        let Global::Operation(signature) = self.global(name)? else { unreachable!("`{}` is an operation", name.text) };
        Ok(signature)
    }

    pub fn local(&mut self, slot: Slot, name: &str, ty: Type, span: Span) -> Local {
        let frame = &mut self.scope.frame;
        *self.scope.locals.entry(slot).or_insert_with(|| {
            frame.push(Variable { name: name.to_owned(), ty, span });
            Local(frame.len() as u32 - 1)
        })
    }

    pub fn declare(&mut self, name: &ast::Name, ty: Type) -> Local {
        self.local(Slot::Named(self.meaning(name.id)), &name.text, ty, name.span)
    }

    pub fn temporary(&mut self, node: NodeId, name: &'static str, ty: Type, span: Span) -> Local {
        self.local(Slot::Temporary(node, name), name, ty, span)
    }

    pub fn type_of(&self, local: Local) -> &Type {
        &self.scope.frame[local.index()].ty
    }

    pub fn read(&self, local: Local, span: Span) -> Expr {
        read(&self.scope.frame, local, span)
    }

    /// The way from a state variable to the element of the instance at hand, if it has one for each.
    pub fn own_part(&self, variable: Local) -> Option<Selector> {
        self.scope.this.clone().filter(|_| self.scope.instanced.contains(&variable)).map(index)
    }

    pub fn name(&mut self, name: &ast::Name) -> Lowering<Expr> {
        let (id, span) = (self.meaning(name.id), name.span);
        let definition = self.typing.definition(id);
        if let Some((value, ty)) = self.fixed.get(&id) {
            self.fixed_read.push(id);
            return Ok(literal(value.clone(), ty.clone(), span));
        }
        if let Some(ty) = self.scope.rounds.get(&id) {
            self.local(Slot::Named(id), &name.text, ty.clone(), definition.span);
        }
        if let Some(&variable) = self.scope.locals.get(&Slot::Named(id)) {
            let assignable = matches!(definition.kind, DefinitionKind::Variable | DefinitionKind::StateVariable);
            let local = if assignable && *definition.name != name.text { self.old(name, variable) } else { variable };
            let whole = self.read(local, span);
            return Ok(match self.own_part(variable) {
                Some(own) => select(whole, own, span),
                None => whole,
            });
        }
        Ok(match definition.kind {
            DefinitionKind::Value => self.local_constant(id, span)?,
            DefinitionKind::Implicit => Expr { span, ..self.scope.this.clone().expect("`this` stands in a component") },
            _ => match self.global(name)? {
                &Global::Constant(id) => {
                    Expr { kind: ExprKind::Constant(id), ty: self.model.constants[id.index()].ty.clone(), span }
                }
                _ => Expr { kind: ExprKind::Call(self.signature(name)?.id, Vec::new()), ty: Type::bool(), span },
            },
        })
    }

    fn old(&mut self, name: &ast::Name, variable: Local) -> Local {
        let (looping, mut olds) = self.scope.olds.take().expect("`old_x` stands in a loop's invariant");
        let slot = Slot::Old(looping, self.meaning(name.id));
        let old = self.local(slot, &name.text, self.type_of(variable).clone(), name.span);
        if !olds.contains(&(old, variable)) {
            olds.push((old, variable));
        }
        self.scope.olds = Some((looping, olds));
        old
    }
}
