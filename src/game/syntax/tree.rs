//! The syntax tree of both dialects. It prints as text that reads back as the same tree.

use std::fmt::{self, Display, Formatter};

use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Node {
    pub span: Span,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    Variable(Box<str>),
    Symbol(Box<str>),
    /// KIF's `(a b c)`. All the forms below are Epilog's.
    Group(Vec<Node>),
    Compound(Box<str>, Vec<Node>),
    List(Vec<Node>),
    /// `a!b!rest`.
    Cons(Vec<Node>),
    Not(Box<Node>),
    And(Vec<Node>),
    Or(Vec<Node>),
    /// `query ==> query ==> effect`.
    Conditional(Vec<Node>),
    /// A head and a body.
    Clause(Arrow, Box<[Node; 2]>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrow {
    Rule,
    Operation,
    Definition,
}

impl Node {
    pub fn new(start: usize, end: usize, form: Form) -> Self {
        Self { span: Span::new(start, end), form }
    }

    /// The one link, or `join` of several.
    pub fn chain(mut links: Vec<Self>, join: fn(Vec<Self>) -> Form) -> Self {
        match links.len() {
            1 => links.swap_remove(0),
            count => Self { span: links[0].span.to(links[count - 1].span), form: join(links) },
        }
    }

    /// Three negations mean the same as one. Two do not vanish: they keep variables local.
    pub fn negated(start: usize, signs: usize, operand: Self) -> Self {
        let end = operand.span.end as usize;
        (0..2 - signs % 2).fold(operand, |inner, _| Self::new(start, end, Form::Not(Box::new(inner))))
    }

    /// The name and arguments of `name`, `name(…)` or `(name …)`.
    pub fn as_atom(&self) -> Option<(&str, &[Self])> {
        match &self.form {
            Form::Symbol(name) => Some((name, &[])),
            Form::Compound(name, arguments) => Some((name, arguments)),
            Form::Group(parts) => match parts.split_first() {
                Some((Self { form: Form::Symbol(name), .. }, arguments)) => Some((name, arguments)),
                _ => None,
            },
            _ => None,
        }
    }

    /// A copy in which each variable that has a `value` is replaced by that text.
    pub fn substitute(&self, value: &dyn Fn(&Self) -> Option<String>) -> Self {
        let all = |nodes: &[Self]| nodes.iter().map(|node| node.substitute(value)).collect();
        let form = match &self.form {
            Form::Variable(_) => value(self).map_or_else(|| self.form.clone(), |text| Form::Symbol(text.into())),
            Form::Symbol(_) | Form::Clause(..) => self.form.clone(),
            Form::Group(parts) => Form::Group(all(parts)),
            Form::Compound(name, arguments) => Form::Compound(name.clone(), all(arguments)),
            Form::List(parts) => Form::List(all(parts)),
            Form::Cons(parts) => Form::Cons(all(parts)),
            Form::Not(inner) => Form::Not(Box::new(inner.substitute(value))),
            Form::And(parts) => Form::And(all(parts)),
            Form::Or(parts) => Form::Or(all(parts)),
            Form::Conditional(parts) => Form::Conditional(all(parts)),
        };
        Self { span: self.span, form }
    }

    /// Higher binds tighter.
    fn precedence(&self) -> u8 {
        match self.form {
            Form::Clause(..) => 0,
            Form::Conditional(_) => 1,
            Form::Or(_) => 2,
            Form::And(_) => 3,
            Form::Not(_) => 4,
            Form::Cons(_) => 5,
            _ => 6,
        }
    }
}

impl Display for Node {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let tighter = self.precedence() + 1;
        let (open, parts, joint, close, least): (&str, &[Self], _, _, _) = match &self.form {
            Form::Variable(name) | Form::Symbol(name) => return out.write_str(name),
            Form::Group(parts) => ("(", parts, " ", ")", 0),
            Form::Compound(name, arguments) => {
                out.write_str(name)?;
                ("(", arguments, ",", ")", 0)
            }
            Form::List(parts) => ("[", parts, ",", "]", 0),
            Form::Cons(parts) => ("", parts, "!", "", tighter),
            Form::Not(inner) => ("~", std::slice::from_ref(inner), "", "", tighter),
            Form::And(parts) => ("", parts, " & ", "", tighter),
            Form::Or(parts) => ("", parts, " | ", "", tighter),
            Form::Conditional(parts) => ("", parts, " ==> ", "", tighter),
            Form::Clause(Arrow::Rule, sides) => ("", &**sides, " :- ", "", tighter),
            Form::Clause(Arrow::Operation, sides) => ("", &**sides, " :: ", "", tighter),
            Form::Clause(Arrow::Definition, sides) => ("", &**sides, " := ", "", tighter),
        };
        out.write_str(open)?;
        for (index, part) in parts.iter().enumerate() {
            out.write_str(if index == 0 { "" } else { joint })?;
            if part.precedence() < least { write!(out, "({part})")? } else { part.fmt(out)? }
        }
        out.write_str(close)
    }
}
