//! Systems. A distributed one becomes a shared one: a variable of `component C[N]` is an array with an element for
//! each instance, and each instance has a copy of the component's actions.

use rustc_hash::FxHashMap;

use super::Lowering;
use super::clauses::clause_names;
use super::lowerer::{Lowerer, Scope, Slot};
use super::members::is_inlined;
use super::messages::Buffer;
use crate::base::sort;
use crate::model::build::{array_of, assign, block, literal};
use crate::model::subtyping::parts;
use crate::model::{Action, Component, Expr, ExprKind, Fairness, Local, Stmt, System, Type, Value, View};
use crate::syntax::ast;
use crate::typing::DefinitionId;

/// The most instances of one component.
pub const MAX_INSTANCES: usize = 1024;

/// A component, or a shared system.
pub struct Part<'a> {
    /// `None` for the system itself.
    pub name: Option<&'a ast::Name>,
    /// The `N` of `component C[N]`.
    pub instances: Option<usize>,
    pub members: &'a ast::Members,
}

/// A system's variables, which its operations need before the rest of it can be lowered.
pub struct State<'a> {
    pub parts: Vec<Part<'a>>,
    pub scope: Scope,
    buffers: FxHashMap<DefinitionId, Buffer>,
    views: Vec<View>,
    defaults: Vec<Stmt>,
}

impl Part<'_> {
    /// The number of each instance, if they are numbered.
    fn each(&self) -> Vec<Option<usize>> {
        self.instances.map_or(vec![None], |count| (0..count).map(Some).collect())
    }

    /// As reports write it: `x`, `Server.x` or `Client[1].x`.
    pub fn qualify(&self, instance: Option<usize>, member: &str) -> String {
        self.component(instance).map_or_else(|| member.to_owned(), |component| format!("{component}.{member}"))
    }

    /// `Server` or `Client[1]`.
    fn component(&self, instance: Option<usize>) -> Option<String> {
        let name = &self.name?.text;
        Some(instance.map_or_else(|| name.clone(), |instance| format!("{name}[{instance}]")))
    }

    pub fn this_type(&self) -> Type {
        Type::int(0, self.instances.unwrap_or(1) as i64 - 1)
    }
}

impl<'a> Lowerer<'a> {
    pub fn state<'t: 'a>(&mut self, written: &'t ast::System) -> Lowering<State<'t>> {
        let mut parts = vec![Part { name: None, instances: None, members: &written.members }];
        for ast::Component { name, instances, members, .. } in &written.members.components {
            let count =
                instances.as_ref().map(|count| self.constant_count(count, "the number of instances", MAX_INSTANCES));
            parts.push(Part { name: Some(name), instances: count.transpose()?, members });
        }
        let (mut views, mut defaults) = (Vec::new(), Vec::new());
        for part in &parts {
            self.state_variables(part, &mut views, &mut defaults)?;
        }
        Ok(State { parts, scope: self.scope.clone(), buffers: self.buffers.clone(), views, defaults })
    }

    /// Prepares for lowering a member of the system.
    pub fn enter_system(&mut self, state: &State<'a>) {
        self.buffers = state.buffers.clone();
        for (_, operation) in state.parts.iter().flat_map(|part| &part.members.operations) {
            if is_inlined(self.typing, operation) {
                self.inlined.insert(self.meaning(operation.name.id), operation);
            }
        }
    }

    /// Also gives the scope in which later expressions read the state.
    pub fn system(&mut self, written: &'a ast::System, state: State<'a>) -> Lowering<(System, Scope)> {
        self.enter_system(&state);
        let State { parts, scope: state, views, defaults: mut declarations, .. } = state;
        let span = written.name.span;
        let mut system = System {
            name: written.name.text.clone(),
            span,
            frame: Vec::new(),
            state_len: 0,
            declarations: block(Vec::new(), span),
            inits: Vec::new(),
            invariants: Vec::new(),
            constraints: Vec::new(),
            steps: Vec::new(),
            actions: Vec::new(),
            temporal: Vec::new(),
            clause_names: clause_names(&written.members),
            views,
            components: Vec::new(),
        };
        self.scope = Scope { owner: Some(span), ..state.clone() };
        for part in &parts {
            for instance in part.each() {
                self.instance(part, instance, &mut system, &mut declarations)?;
            }
        }
        self.scope.this = None;
        for property in &written.members.properties {
            system.temporal.push(self.property(property, &state)?);
        }
        sort::by_key(&mut system.invariants, |clause| clause.span);
        sort::by_key(&mut system.constraints, |clause| clause.span);
        system.declarations = block(declarations, span);
        system.state_len = state.frame.len();
        system.frame = std::mem::take(&mut self.scope.frame);
        Ok((system, state))
    }

    /// Makes room in the state for a part's variables and buffers. What no initialiser fills starts as its default.
    fn state_variables(&mut self, part: &Part<'a>, views: &mut Vec<View>, defaults: &mut Vec<Stmt>) -> Lowering<()> {
        let mut entries = Vec::new();
        for variable in &part.members.variables {
            let ty = self.ty(&variable.ty)?;
            let local = self.state_variable(part, &variable.name, &variable.name.text, ty)?;
            entries.push((variable.name.text.clone(), local, false, variable.value.is_some()));
        }
        for action in &part.members.actions {
            if let Some((name, local)) = self.declare_buffer(part, action)? {
                entries.push((name, local, true, false));
            }
        }
        for &(_, local, _, initialised) in &entries {
            if !initialised || part.instances == Some(0) {
                let span = self.scope.frame[local.index()].span;
                defaults.push(assign(local, Vec::new(), self.default(self.type_of(local), span)?, span));
            }
        }
        for instance in part.each() {
            views.extend(entries.iter().map(|&(ref name, variable, buffer, _)| View {
                name: part.qualify(instance, name),
                variable,
                instance,
                buffer,
            }));
        }
        Ok(())
    }

    /// The place in the state for what `owner` declares, with a value of type `ty` for each instance.
    pub fn state_variable(&mut self, part: &Part, owner: &ast::Name, name: &str, ty: Type) -> Lowering<Local> {
        let ty = part.instances.map_or(ty.clone(), |count| array_of(count, ty));
        self.limit_size(&ty, owner.span)?;
        let local = self.local(Slot::Named(self.meaning(owner.id)), &part.qualify(None, name), ty, owner.span);
        self.scope.instanced.extend(part.instances.map(|_| local));
        Ok(local)
    }

    fn instance(
        &mut self,
        part: &Part<'a>,
        instance: Option<usize>,
        system: &mut System,
        declarations: &mut Vec<Stmt>,
    ) -> Lowering<()> {
        let number = Value::Int(instance.unwrap_or(0) as i64);
        self.scope.this = part.name.map(|name| literal(number, part.this_type(), name.span));
        for variable in part.members.variables.iter().filter(|variable| variable.value.is_some()) {
            declarations.push(self.state_initialiser(variable, instance)?);
        }
        if instance.is_none_or(|number| number == 0) {
            // One that no action calls has its errors and its probes all the same.
            for (_, operation) in part.members.operations.iter().filter(|(_, it)| is_inlined(self.typing, it)) {
                self.inline(operation, &[])?;
            }
        }
        self.system_clauses(part, system)?;
        let init = part.members.init.as_ref().map(|_| system.inits.len());
        system.components.extend(part.component(instance).map(|name| Component { name, init }));
        if let Some(init) = &part.members.init {
            system.inits.push(self.init(init, part, instance)?);
        }
        for action in &part.members.actions {
            system.actions.push(self.action(action, part.qualify(instance, &action.name.text))?);
        }
        Ok(())
    }

    fn state_initialiser(&mut self, variable: &'a ast::Variable, instance: Option<usize>) -> Lowering<Stmt> {
        let (local, span) = (self.scope.locals[&Slot::Named(self.meaning(variable.name.id))], variable.span);
        let whole = self.type_of(local).clone();
        let value = self.initial_value(variable, if instance.is_some() { &parts(&whole)[0] } else { &whole })?;
        Ok(match instance {
            // The first instance's value stands in for the others until they have their own.
            Some(0) => assign(local, Vec::new(), Expr { kind: ExprKind::Fill(Box::new(value)), ty: whole, span }, span),
            _ => assign(local, Vec::from_iter(self.own_part(local)), value, span),
        })
    }

    /// A trace lists the arguments of all `init`s together, so those of a numbered instance carry its name.
    fn init(&mut self, written: &'a ast::Action, part: &Part, instance: Option<usize>) -> Lowering<Action> {
        for parameter in &written.parameters {
            self.scope.locals.remove(&Slot::Named(self.meaning(parameter.name.id)));
        }
        let init = self.action(written, "init".into())?;
        for parameter in &init.parameters {
            let name = &mut self.scope.frame[parameter.index()].name;
            *name = part.qualify(instance, name);
        }
        Ok(init)
    }

    fn action(&mut self, written: &'a ast::Action, name: String) -> Lowering<Action> {
        let (parameters, guard) = self.parameters_and_guard(written)?;
        let mut body = self.command(&written.body)?;
        let message = self.receive(written).map(|(message, mut removal)| {
            removal.push(std::mem::replace(&mut body, block(Vec::new(), written.span)));
            body = block(removal, written.body.span);
            message
        });
        let fairness = written.fairness.map(|it| Fairness { strong: it.strong, each_instance: it.each });
        Ok(Action { name, span: written.name.span, parameters, message, guard, fairness, body })
    }
}
