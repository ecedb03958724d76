//! What the files declare: for listing, for completion, and to say where a missing name is.

use std::rc::Rc;

use super::items::{Base, Block, Item, Kind};
use super::number::names_integer;
use super::object::Object;
use super::scope::{Env, ScopeId};
use super::{Cpp, Reader};
use crate::library::{Value, registry};
use crate::read::python::Python;
use crate::source::{Diagnostic, ErrorKind, Result, nearest};

/// A listing gives up after so many declarations have each used up the budget.
const MAX_RUNAWAYS: usize = 3;

impl Reader<'_> {
    /// The scope of `--in`, or those of the files, with all that is nested in them.
    fn listed(&mut self) -> Vec<ScopeId> {
        let mut scopes = Vec::new();
        for id in self.cpp.entered.map_or(self.cpp.files.clone(), |entered| vec![entered]) {
            self.work.refuel();
            scopes.extend(self.cpp.with_bases(id).into_iter().rev());
            scopes.extend(self.nested_scopes(id, usize::MAX).unwrap_or_default());
        }
        scopes
    }

    /// The layouts, copies and MMAs, with an error for each declaration that may be one but cannot
    /// be evaluated.
    pub fn declarations(&mut self) -> Vec<(String, Result<Value>)> {
        let (mut values, mut runaways) = (Vec::new(), 0);
        for id in self.listed() {
            let block = self.cpp.block(id);
            for item in &block.items {
                runaways += usize::from(self.work.is_exhausted());
                if runaways < MAX_RUNAWAYS {
                    self.work.refuel();
                }
                self.check_copy(id, item);
                let is_hidden = block
                    .named(&item.name)
                    .iter()
                    .rfind(|it| it.name == item.name)
                    .is_some_and(|last| !Rc::ptr_eq(last, item));
                if is_hidden || !may_be_value(item) {
                    continue;
                }
                match self.quietly(|it| it.item_object(id, item)) {
                    Ok(object) => values
                        .extend(self.drawable(&object).map(|value| (item.name.clone(), value))),
                    Err(error) => values.push((item.name.clone(), Err(error))),
                }
                if !self.work.is_exhausted() {
                    self.check_used_scopes();
                }
            }
        }
        values.extend(self.compilers_declarations());
        values
    }

    pub(super) fn drawable(&mut self, object: &Object) -> Option<Result<Value>> {
        let is_cute =
            object.to_type().is_ok_and(|ty| matches!(*ty.form, super::object::Form::Cute(_)));
        is_cute
            .then(|| self.value(object))
            .filter(|value| value.as_ref().map_or(true, Value::is_drawable))
    }

    /// The structs and functions that `--in` can name, as it would name them.
    pub fn declared_scopes(&mut self) -> Vec<String> {
        let scopes = self.listed();
        let items = scopes
            .iter()
            .flat_map(|&id| &self.cpp.scope(id).block.items)
            .filter(|item| !item.name.is_empty());
        let spelled = |item: &Rc<Item>| match (&item.kind, &item.template) {
            (Kind::Struct(it), Some(parameters)) if it.pattern.is_none() => {
                let names: Vec<_> =
                    parameters.items.iter().map(|parameter| parameter.name.as_str()).collect();
                Some(format!("{}<{}>", item.name, names.join(", ")))
            }
            (Kind::Struct(it), _) if it.pattern.is_none() && it.body.is_some() => {
                Some(item.name.clone())
            }
            (Kind::Function(it), _) if it.body.is_some() => Some(item.name.clone()),
            _ => None,
        };
        items.filter_map(spelled).collect()
    }

    pub(super) fn unknown_name(&self, name: &str, env: Env) -> Diagnostic {
        let error =
            Diagnostic::new(format!("unknown name `{name}`")).of_kind(ErrorKind::UnknownName);
        if !self.work.wants_advice {
            return error;
        }
        let error = self.with_missing_header(error);
        self.cpp.whereabouts(&error, name, env.scope, env.at, self.python).unwrap_or_else(|| {
            let error = error.help(format!(
                "declare it, load its file with -f, or give it a value with -D {name}=VALUE"
            ));
            if env.is_typed() {
                error
            } else {
                error.help("if it is CUTLASS's own, --compiler g++ can work it out")
            }
        })
    }
}

impl Cpp {
    /// The user's names that a program can use, innermost first.
    pub fn names(&self) -> Vec<String> {
        self.visible_names(self.current, usize::MAX)
    }

    fn visible_names(&self, id: ScopeId, at: usize) -> Vec<String> {
        let scopes = self.enclosing(id).flat_map(|id| self.with_bases(id));
        let items = scopes.flat_map(|id| &self.scope(id).block.items);
        items
            .filter(|item| item.at < at && !item.name.is_empty())
            .map(|item| item.name.clone())
            .collect()
    }

    /// Adds what is known of a name that the last program does not see.
    pub fn with_whereabouts(&self, error: Diagnostic, name: &str, python: &Python) -> Diagnostic {
        self.whereabouts(&error, name, self.current, usize::MAX, python).unwrap_or(error)
    }

    /// `error` with where the name is instead, or what it may be a slip for.
    fn whereabouts(
        &self,
        error: &Diagnostic,
        name: &str,
        id: ScopeId,
        at: usize,
        python: &Python,
    ) -> Option<Diagnostic> {
        let error = error.clone();
        let holder = self.index.roots.iter().find_map(|root| holder_of(root, name)).map(|holder| {
            let is_template = holder.template.is_some() && matches!(holder.kind, Kind::Struct(_));
            (holder.name.clone(), if is_template { "<...>" } else { "" })
        });
        if let Some((holder, arguments)) = holder.or_else(|| Some((python.holder_of(name)?, ""))) {
            return Some(error.help(format!(
                "{holder} declares it; look there with --in '{holder}{arguments}'"
            )));
        }
        if let Some(condition) = self.preprocessor.hiding(name) {
            let note = format!(
                "it occurs in code that `{}` leaves out, at {}",
                condition.excerpt(),
                condition.place()
            );
            return Some(
                error.note(note).help("set that condition's macros with -D NAME[=VALUE] or --arch"),
            );
        }
        if let Some(function) = registry::find(name) {
            return Some(error.help(format!(
                "no variable has this name; the function is used as {}",
                function.usage
            )));
        }
        let names =
            self.visible_names(id, at).into_iter().chain(python.names()).chain(registry::names());
        Some(error.help(format!("did you mean `{}`?", nearest(name, names)?)))
    }
}

fn may_be_value(item: &Item) -> bool {
    let is_number = |word: &str| names_integer(word) || matches!(word, "float" | "double");
    item.template.is_none()
        && match &item.kind {
            Kind::Variable { ty, .. } => {
                !ty.decorations.contains(&"*")
                    && ty.extents.is_empty()
                    && !matches!(&ty.base, Base::Spelled(base) if is_number(base.text(0)))
            }
            Kind::Alias(_) | Kind::Assignment(_) => true,
            _ => false,
        }
}

/// A struct or a function in `block` that declares `name`.
fn holder_of<'a>(block: &'a Block, name: &str) -> Option<&'a Item> {
    block.items.iter().find_map(|item| {
        let body = match &item.kind {
            Kind::Namespace { body, .. } => return holder_of(body, name),
            Kind::Struct(it) => it.body.as_ref()?,
            Kind::Function(it) => it.body.as_ref()?,
            _ => return None,
        };
        body.named(name).iter().any(|it| it.name == name).then_some(&**item)
    })
}

#[cfg(test)]
mod tests {
    use crate::read::{Session, Settings};
    use crate::source::{NEAREST_SEARCHES, Source};

    /// A search for each unknown name among all the others would take minutes in a long header.
    #[test]
    fn a_listing_does_not_search_for_what_an_unknown_name_may_mean() {
        let header = "using A = Other<_4>; static_assert(Check); auto b = Layout<_4>{}.no();
            using Last = Layout<_4>;";
        let files = vec![Source::new("k.h", header)];
        let mut session = Session::new(Settings { files, ..Settings::default() }).unwrap();
        let listed = session.declarations().into_iter().map(|(name, it)| (name, it.is_ok()));
        let wanted = [("A", false), ("b", false), ("Last", true)];
        assert_eq!(listed.collect::<Vec<_>>(), wanted.map(|(name, is_ok)| (name.into(), is_ok)));
        assert_eq!(NEAREST_SEARCHES.get(), 0);
        assert!(session.evaluate(Source::new("<text>", "Lasts")).is_err());
        assert!(NEAREST_SEARCHES.get() > 0);
    }
}
