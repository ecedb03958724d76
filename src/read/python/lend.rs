//! A method that is not run. It can change only the attributes that it, or a method that it calls,
//! names after `self.`, unless it uses `self` in any other way.

use foldhash::HashSet;

use super::Interpreter;
use super::forget::{ANY_ATTRIBUTE, REFLECTION};
use super::frame::Slot;
use super::object::{Content, Object, Why, Wrapper};

/// What a method that may be called at any time does to an attribute.
#[derive(Clone, Debug)]
pub(super) struct Loan {
    pub why: Why,
    /// Else it only reads it, and so can change what the attribute holds.
    pub sets: bool,
}

/// A method of an instance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Use {
    pub instance: usize,
    pub function: usize,
    /// Whether it may also be called later.
    pub lasts: bool,
}

impl Interpreter<'_> {
    /// The function behind `instance.name`, and whether reading the name calls it.
    pub(super) fn method_behind(
        &self,
        instance: &Object,
        name: &str,
    ) -> Option<(Object, Option<Wrapper>)> {
        let Content::Instance { class, attributes, .. } = self.python.content(instance)? else {
            return None;
        };
        let (function, wrapper) = match self.inherited(*class, name)?.object {
            Object::Wrapped(wrapper, function) => ((*function).clone(), Some(wrapper)),
            other => (other, None),
        };
        let is_hidden = attributes.contains_key(name) && wrapper != Some(Wrapper::Property);
        (self.python.function(&function).is_some() && !is_hidden).then_some((function, wrapper))
    }

    /// Makes unknown all that the method can change. What it can reach is added to `reached`.
    pub(super) fn lend(&mut self, first: Use, why: &Why, reached: &mut Vec<Object>) {
        let (mut pending, mut seen) = (vec![first], HashSet::default());
        while let Some(used) = pending.pop() {
            let is_new = if used.lasts { self.python.lent.insert(used) } else { seen.insert(used) };
            if is_new && self.lend_one(used, why, &mut pending, reached).is_none() {
                reached.push(Object::Cell(used.instance));
            }
        }
    }

    /// Nothing if the whole instance is at its mercy.
    fn lend_one(
        &mut self,
        used: Use,
        why: &Why,
        pending: &mut Vec<Use>,
        reached: &mut Vec<Object>,
    ) -> Option<()> {
        let (instance, object) = (Object::Cell(used.instance), Object::Cell(used.function));
        reached.push(object.clone());
        let function = self.python.function(&object)?;
        let (facts, own) =
            (&function.code.facts, function.code.parameters.iter().next()?.name().as_str());
        let _ = self.work.spend(facts.paths.len() + facts.set_paths.len());
        let is_indirect = |name: &String| name == "super" || REFLECTION.contains(&name.as_str());
        if facts.stored.contains(own)
            || facts.captured.contains(own)
            || facts.attributes.contains(ANY_ATTRIBUTE)
            || facts.loaded().any(is_indirect)
        {
            return None;
        }
        let lasts = used.lasts || facts.yields;
        let reads = facts.paths.iter().map(|path| (path, false));
        let sets = facts.set_paths.iter().map(|path| (path, path.len() == 2));
        for (path, sets) in reads.chain(sets).filter(|(path, _)| path[0] == own) {
            let name = path.get(1).filter(|name| !name.starts_with("__"))?;
            let &Content::Instance { class, .. } = self.python.content(&instance)? else {
                return None;
            };
            match self.method_behind(&instance, name) {
                Some(_) if sets => return None,
                Some((function, Some(Wrapper::Static))) => reached.push(function),
                Some((_, Some(Wrapper::Class))) => reached.push(Object::Cell(class)),
                Some((Object::Cell(function), wrapper)) => {
                    let is_kept =
                        wrapper.is_none() && (path.len() > 2 || facts.values.contains(path));
                    pending.push(Use { function, lasts: lasts || is_kept, ..used });
                }
                _ if self.ancestors(class).any(|id| self.may_intercept(id, name)) => return None,
                _ if sets => reached.extend(self.replace_attribute(used.instance, name, why)),
                _ => reached.push(self.plain_attribute(&instance, name)?),
            }
            if lasts {
                let loan = self.python.loans.entry((used.instance, name.clone()));
                loan.or_insert_with(|| Loan { why: why.clone(), sets }).sets |= sets;
            }
        }
        Some(())
    }

    /// Makes it unknown, and gives what it held.
    pub(super) fn replace_attribute(
        &mut self,
        instance: usize,
        name: &str,
        why: &Why,
    ) -> Option<Object> {
        let Content::Instance { attributes, .. } = &mut self.python.heap[instance].content else {
            return None;
        };
        let unknown = Slot { object: Object::Unknown(why.clone()), trail: self.trail };
        attributes.insert(name.to_owned(), unknown).map(|old| old.object)
    }

    /// What an attribute holds once it is set to `object`, given the methods that may run at any time.
    pub(super) fn under_loans(&mut self, owner: usize, name: &str, object: Object) -> Object {
        if let Content::Class { .. } = self.python.heap[owner].content {
            // Those methods may now call another function.
            let loans = self.python.loans.iter().filter(|((_, own), _)| own == name);
            for (instance, why) in
                loans.map(|((id, _), it)| (*id, it.why.clone())).collect::<Vec<_>>()
            {
                self.escape(&Object::Cell(instance), &why);
            }
        }
        let Some(Loan { why, sets }) = self.python.loans.get(&(owner, name.to_owned())).cloned()
        else {
            return object;
        };
        self.escape(&object, &why);
        if sets { Object::Unknown(why) } else { object }
    }
}
