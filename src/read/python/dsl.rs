//! Calls into the DSL's table of names, and the classes that `@cute.struct` makes.

use ruff_python_ast::{Stmt, StmtClassDef};

use super::Interpreter;
use super::call::Arguments;
use super::libraries::Library;
use super::object::Object;
use crate::library::Value;
use crate::library::dsl::{self, Argument, Caller, Entry, Thing};
use crate::source::{Diagnostic, Result, Span};

impl Interpreter<'_> {
    pub(super) fn dsl_call(
        &mut self,
        forms: &[&'static Entry],
        receiver: Option<&Value>,
        arguments: &Arguments,
        span: &Span,
    ) -> Object {
        self.call_with_values(arguments, Library::Dsl, span, |it, listed, site| {
            let argument = |(keyword, object): (_, &Object)| {
                let value = match object {
                    Object::Text(text) => Ok(Thing::Text(text.to_string()).into()),
                    _ => it.python.to_value(object, site.ints, 0, it.work),
                };
                Argument { keyword, value }
            };
            let given: Vec<_> = listed.into_iter().map(argument).collect();
            let arch = it.settings.arch;
            it.advising(|work| Caller { work, site, arch }.call(forms, receiver, &given))
        })
    }

    /// The DSL's method or attribute of a value. A value of notation, such as a `-D` gives, has them
    /// in a program that uses the DSL.
    pub(super) fn dsl_member(
        &self,
        value: &Value,
        library: Library,
        name: &str,
    ) -> Option<&'static Entry> {
        let is_own = library == Library::Dsl
            || (library == Library::Notation && self.python.imports_dsl)
            || matches!(value, Value::Dsl(_));
        dsl::member(value, name).filter(|_| is_own)
    }

    /// What `@cute.struct` makes of a class. Nothing if it holds more than fields.
    pub(super) fn structure(&mut self, class: &StmtClassDef) -> Result<Option<Object>> {
        let mut fields = Vec::new();
        for stmt in &class.body {
            match stmt {
                Stmt::AnnAssign(it)
                    if let (Some(name), None) = (it.target.as_name_expr(), &it.value) =>
                {
                    fields.push((name.id.to_string(), &it.annotation));
                }
                Stmt::Expr(it) if it.value.is_string_literal_expr() => {}
                _ => return Ok(None),
            }
        }
        let (span, ints) = (self.span(&class.name), self.ints());
        let mut declared = Vec::new();
        for (name, annotation) in fields {
            let object = self.eval(annotation)?;
            declared.push(self.python.to_value(&object, ints, 0, self.work).map(|it| (name, it)));
        }
        let value = declared.into_iter().collect::<Result<_>>().and_then(dsl::structure);
        Ok(Some(value.map_or_else(
            |error: Diagnostic| Object::Unknown(error.at(&span).into()),
            |value| Object::of_value(value, Library::Dsl, ints),
        )))
    }
}
