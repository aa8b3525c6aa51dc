//! The prompt for a specification.

mod walk;
mod walking;
mod workspace;

use std::collections::BTreeSet;

use super::{Command, Errors, Mode, Reply, Setting, usage};
use crate::analysis::CaseNames;
use crate::base::control::Control;
use crate::check::{self, Context, Request};
use crate::eval::{Choices, Reached, Stop};
use crate::model::{Formula, Operation, Value};
use crate::prove;
use crate::report::proof::unproved;
use crate::report::text;
use crate::source::Source;
use crate::specification::Define;
use crate::syntax::ast::{Declaration, NodeIds};
use crate::syntax::{Prompt, parse_prompt};
use crate::verdict::{Evaluation, Extent, Fault, Report, Status, Verdict};
use walk::Walk;
use workspace::{Refused, Workspace};

type Handler = fn(&mut Riscal, &str) -> Reply;

const fn row(name: &'static str, argument: &'static str, help: &'static str, handler: Handler) -> (Command, Handler) {
    (Command { name, argument, help }, handler)
}

const COMMANDS: &[(Command, Handler)] = &[
    row("set", "[NAME=VALUE…]", "give constants values, or list them", |it, text| it.set(text)),
    row("type", "EXPR", "show the type of an expression or an operation", |it, text| it.show_type(text)),
    row("all", "EXPR", "show every result of an expression that chooses", |it, text| {
        it.evaluate(text, Choices::Every, None)
    }),
    row("check", "[NAME…]", "check, also with --all, --nondet or --deadlock", |it, text| it.check(text)),
    row("prove", "[NAME…]", "prove, also with --all or --show", |it, text| it.prove(text)),
    row("system", "[NAME]", "pick the system to walk, or list them", |it, text| it.pick_system(text)),
    row("init", "[N]", "go to an initial state, and list them", |it, text| it.init(text)),
    row("actions", "", "list the enabled actions, numbered", |it, _| it.list_actions()),
    row("step", "[N | ACTION]", "take an action, or the next step of the trace", |it, text| it.step(text)),
    row("back", "[N]", "go back one step, or N", |it, text| it.back(text)),
    row("trace", "[EXPR]", "show a call or a formula step by step; alone, the way here", |it, text| it.trace(text)),
    row("find", "FORMULA", "go by a shortest way to a state where it holds", |it, text| it.find(text)),
];

pub struct Riscal<'a> {
    setting: Setting<'a>,
    workspace: Workspace,
    walk: Option<Walk>,
}

impl<'a> Riscal<'a> {
    pub fn new(setting: Setting<'a>) -> Self {
        Self { setting, workspace: Workspace::empty(&setting.request.defines, setting.control), walk: None }
    }

    /// Runs `work` within the time that one entry has.
    fn within_limits<T>(&self, work: impl FnOnce(Context) -> T) -> T {
        let Workspace { source, lowered, constants, .. } = &self.workspace;
        let (model, request) = (&lowered.model, self.setting.request);
        let control: Control = self.setting.control.with_timeout(request.timeout);
        work(Context { source, model, constants, request, control: &control, reached: &Reached::new(model) })
    }

    /// Takes a changed workspace, and walks the same way in it as far as that is possible.
    fn adopt(&mut self, changed: Result<Workspace, Box<Refused>>) -> Status {
        let host = self.setting.host;
        match changed {
            Ok(mut workspace) => {
                host.print_diagnostics(&workspace.source, &std::mem::take(&mut workspace.warnings));
                self.workspace = workspace;
                self.retrace();
                Status::Holds
            }
            Err(refused) => {
                host.print_diagnostics(&refused.source, &refused.errors);
                Status::Error
            }
        }
    }

    fn set(&mut self, text: &str) -> Reply {
        let Workspace { specification, lowered, .. } = &self.workspace;
        if text.is_empty() {
            let line = |name: &str| match lowered.model.constants.iter().find(|constant| constant.name == name) {
                Some(constant) => format!("{name} = {}\n", constant.value),
                None => format!("{name} has no value\n"),
            };
            self.setting.host.print(&specification.settable().into_iter().map(line).collect::<String>());
            return Ok(Status::Holds);
        }
        let text = text.split('=').map(str::trim).collect::<Vec<_>>().join("=");
        let defines = text.split_whitespace().filter(|word| *word != "-D").map(Define::parse);
        let defines = defines.collect::<Result<Vec<_>, _>>().map_err(|why| usage(why, "write `:set L=21`"))?;
        if defines.iter().any(|define| define.values.len() > 1) {
            return Err(usage("a constant has one value at a time here", "`riscal-rs check -D` takes ranges"));
        }
        Ok(self.adopt(self.workspace.with_constants(&defines)))
    }

    fn system_name(&self) -> Option<String> {
        self.walk.as_ref().map(|walk| walk.system.name.clone())
    }

    fn state(&self) -> &[Value] {
        self.walk.as_ref().map_or(&[], Walk::state)
    }

    fn show_type(&mut self, text: &str) -> Reply {
        let lowered = &self.workspace.lowered;
        let operations = lowered.model.operations().filter(|(_, operation)| operation.name == text);
        let types = lowered.types().filter(|ty| ty.alias() == Some(text));
        let declared = operations.map(|(_, operation)| signature(operation));
        let mut lines: String =
            declared.chain(types.map(|ty| format!("type {text} = {}\n", ty.definition()))).collect();
        match self.formula(text) {
            Ok(formula) => lines += &format!("{}\n", formula.body.ty),
            Err(errors) if lines.is_empty() => return self.workspace.ready_for(&[text.to_owned()]).and(Err(errors)),
            Err(_) => {}
        }
        self.setting.host.print(&lines);
        Ok(Status::Holds)
    }

    fn formula(&mut self, text: &str) -> Result<Formula, Errors> {
        let system = self.system_name();
        self.workspace.formula(text, system.as_deref())
    }

    fn evaluate(&mut self, text: &str, choices: Choices, recorded: Option<Extent>) -> Reply {
        let formula = self.formula(text)?;
        let (host, state) = (self.setting.host, self.state());
        Ok(self.within_limits(|context| {
            let mut evaluation = context.evaluation(&formula, state, choices, recorded);
            if let Verdict::Fails(failure) = &mut evaluation.verdict {
                self.name_values(&mut failure.fault, Some(&formula));
            }
            host.print(&text::evaluation(context.source, &evaluation, host.style()));
            if matches!(evaluation.values[..], [Value::Bool(false)])
                && recorded.is_none()
                && let Some(because) = context.evaluator(choices).why_false(&formula, state)
            {
                let mut fault = because.into_fault();
                self.name_values(&mut fault, Some(&formula));
                host.print(&text::why_false(context.source, fault, formula.body.span, host.style()));
            }
            evaluation.status()
        }))
    }

    /// During a walk, an explanation calls integers what the states call them.
    fn name_values(&self, fault: &mut Fault, formula: Option<&Formula>) {
        if let Some(walk) = &self.walk {
            let names = CaseNames::new(&self.workspace.lowered.model, &walk.system);
            fault.value_names = names.in_places(&self.workspace.source, &fault.places(), formula);
        }
    }

    fn trace(&mut self, text: &str) -> Reply {
        if text.is_empty() {
            return self.show_trace();
        }
        let (rest, extent) = (text.strip_prefix("--nondet "), Extent::for_terminal(self.setting.host.style().full));
        self.evaluate(rest.unwrap_or(text), Choices::every_if(rest.is_some()), Some(extent))
    }

    /// Shows why the evaluator stopped.
    fn show_stop(&self, stop: Stop) -> Status {
        let verdict = self.within_limits(|context| context.verdict(stop, |it| self.name_values(&mut it.fault, None)));
        let evaluation = Evaluation::from(verdict);
        self.setting.host.print(&text::evaluation(&self.workspace.source, &evaluation, self.setting.host.style()));
        evaluation.status()
    }

    fn check(&mut self, text: &str) -> Reply {
        let mut request = Request { defines: self.workspace.defines(), ..self.setting.request.clone() };
        for word in text.split_whitespace() {
            match word {
                "--all" => request.all = true,
                "--nondet" => request.nondet = true,
                "--deadlock" => request.deadlock = true,
                flag if flag.starts_with('-') => {
                    return Err(usage(
                        format!("`:check` has no flag `{flag}`"),
                        "it has --all, --nondet and --deadlock",
                    ));
                }
                name => request.names.push(name.to_owned()),
            }
        }
        let mut specification = self.workspace.ready_for(&request.names)?;
        let mut report =
            check::check_loaded(&mut self.workspace.source, &mut specification, &request, self.setting.control);
        self.show_report(&mut report);
        let mut checks = report.runs.iter().flat_map(|run| &run.checks);
        let failing_run = checks.find_map(|check| match &check.verdict {
            Verdict::Fails(failure) => Some((check, failure.trace.as_ref().filter(|trace| !trace.steps.is_empty())?)),
            _ => None,
        });
        if let Some((check, trace)) = failing_run {
            self.enter_trace(&check.name, trace);
        }
        Ok(report.status())
    }

    fn prove(&mut self, text: &str) -> Reply {
        let mut request = Request { defines: self.workspace.defines(), ..self.setting.request.clone() };
        let mut options = prove::Options::automatic(std::env::var_os("PATH"));
        for word in text.split_whitespace() {
            match word {
                "--all" => request.all = true,
                "--show" => options.show = true,
                flag if flag.starts_with('-') => {
                    return Err(usage(format!("`:prove` has no flag `{flag}`"), "it has --all and --show"));
                }
                name => request.names.push(name.to_owned()),
            }
        }
        let specification = self.workspace.ready_for(&request.names)?;
        let mut report =
            prove::prove_loaded(&self.workspace.source, &specification, &request, &options, self.setting.control);
        self.show_report(&mut report);
        self.setting.host.print(&unproved(&report, |names| format!(":prove {names}")).unwrap_or_default());
        Ok(report.status())
    }

    fn show_report(&self, report: &mut Report) {
        for check in report.runs.iter_mut().flat_map(|run| &mut run.checks) {
            // A shell command would not see what was typed here.
            if let Verdict::Fails(failure) = &mut check.verdict {
                failure.reproduce = None;
            }
        }
        let (host, source) = (self.setting.host, &self.workspace.source);
        host.print_diagnostics(source, &report.diagnostics);
        host.print(&text::report(source, report, host.style()));
    }
}

fn signature(operation: &Operation) -> String {
    let parameters =
        operation.frame[..operation.arity].iter().map(|parameter| format!("{}:{}", parameter.name, parameter.ty));
    let (parameters, result) =
        (parameters.collect::<Vec<_>>().join(", "), &operation.frame[operation.result.index()].ty);
    format!("{}({parameters}):{result}\n", operation.name)
}

fn parse(text: &str) -> Prompt {
    let source = Source::new("", text);
    parse_prompt(&source, source.file().span, &mut NodeIds::default()).tree
}

impl Mode for Riscal<'_> {
    fn source(&self) -> &Source {
        &self.workspace.source
    }

    fn commands(&self) -> Vec<Command> {
        COMMANDS.iter().map(|(command, _)| *command).collect()
    }

    fn command(&mut self, name: &str, argument: &str) -> Reply {
        let (_, handler) = COMMANDS.iter().find(|(command, _)| command.name == name).expect("it is one of ours");
        handler(self, argument)
    }

    fn enter(&mut self, text: &str) -> Reply {
        match parse(text) {
            Prompt::Expression => self.evaluate(text, Choices::First, None),
            Prompt::Declarations(file) if file.declarations.is_empty() && text.trim_start().starts_with("//") => {
                Ok(Status::Holds)
            }
            Prompt::Declarations(file) => Ok(self.adopt(self.workspace.with_declarations(text, &file))),
            Prompt::Unfinished => {
                let source = &mut self.workspace.source;
                let piece = source.append(workspace::PIECE, text);
                let errors = parse_prompt(source, piece, &mut NodeIds::default()).diagnostics;
                Err(if errors.is_empty() { usage("this procedure has no body", "add one in `{ }`") } else { errors })
            }
        }
    }

    fn is_unfinished(&self, text: &str) -> bool {
        matches!(parse(text), Prompt::Unfinished)
    }

    fn dialect(&self) -> Option<crate::game::Dialect> {
        None
    }

    fn load(&mut self, file: Source) -> Status {
        self.adopt(self.workspace.with_file(file))
    }

    fn names(&self) -> Vec<String> {
        let declared = self.workspace.specification.declarations().flat_map(Declaration::names).map(|name| &name.text);
        let constructors = self.workspace.lowered.model.families.iter().flat_map(|family| &family.members);
        let constructors =
            constructors.flat_map(|member| &member.constructors).map(|constructor| &constructor.tag.name);
        let of_system = self.walk.iter().flat_map(|walk| {
            let actions = walk.system.actions.iter().map(|action| &action.name);
            walk.system.views.iter().filter(|view| !view.buffer).map(|view| &view.name).chain(actions)
        });
        // `Client[1].ask` gives `Client` and `ask`.
        let words = declared.chain(constructors).chain(of_system).flat_map(|name| name.split(['[', '.']));
        let words: BTreeSet<&str> = words.filter(|word| word.starts_with(char::is_alphabetic)).collect();
        words.into_iter().map(str::to_owned).collect()
    }

    fn place(&self) -> String {
        self.walk.as_ref().map_or("riscal".to_owned(), |walk| format!("{} {}", walk.system.name, walk.position))
    }
}
