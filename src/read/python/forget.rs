//! Code that is not run: all that it could bind or reach becomes unknown.

use std::collections::hash_map::Entry;
use std::rc::Rc;

use super::Interpreter;
use super::facts::{Facts, OWN_CLASS};
use super::frame::{FrameId, Role};
use super::lend::Use;
use super::object::{Content, Object, Why, Wrapper};

/// With these, code can reach a variable without naming it.
pub(super) const REFLECTION: &[&str] =
    &["globals", "locals", "vars", "exec", "eval", "setattr", "delattr"];

/// The entry of `doubtful_attributes` that stands for all.
pub(super) const ANY_ATTRIBUTE: &str = "*";

impl Interpreter<'_> {
    /// The result of something that is not known, and that could keep or change these operands.
    pub(super) fn unknown<'o>(
        &mut self,
        why: Why,
        operands: impl IntoIterator<Item = &'o Object>,
    ) -> Object {
        let operands: Vec<_> = operands.into_iter().collect();
        let first = operands.iter().find_map(|operand| self.python.doubt(operand));
        operands.into_iter().for_each(|operand| self.escape(operand, &why));
        Object::Unknown(first.unwrap_or(why))
    }

    pub(super) fn forget(&mut self, facts: &Facts, why: &Why) {
        self.watch_unrun(facts, why);
        let (frame, span) = (self.frame, self.python.frames[self.frame].whole.clone());
        let _ = self.work.spend(facts.paths.len() + facts.stored.len());
        for path in &facts.paths {
            let reached = self.reach(path, why);
            match &reached {
                Object::Method(parts) if !facts.values.contains(path) => self.call_now(parts, why),
                _ => self.escape(&reached, why),
            }
        }
        for (attribute, owner) in facts.set_paths.iter().filter_map(|path| path.split_last()) {
            let owner = self.reach(owner, why);
            let old = self.plain_attribute(&owner, attribute);
            old.iter().for_each(|old| self.escape(old, why));
            self.set_attribute(&owner, attribute, Object::Unknown(why.clone()), &span);
        }
        self.release(frame, facts, false, why);
        let names: Vec<_> =
            if facts.imports_star { self.python.frames[frame].order.clone() } else { Vec::new() };
        for name in facts.stored.iter().chain(&names) {
            // The old object may still be there, under a name that is now unknown.
            let old = self.reach(std::slice::from_ref(name), why);
            self.escape(&old, why);
            self.bind(name, Object::Unknown(why.clone()));
        }
        if facts.imports_star {
            self.python.frames[frame].starred = Some(why.clone());
        }
    }

    /// For a method that may be called here, and that nothing keeps.
    fn call_now(&mut self, parts: &[Object; 2], why: &Why) {
        let mut reached = Vec::new();
        self.lend_parts(parts, false, why, &mut reached);
        self.escape_all(reached, why);
    }

    fn lend_parts(
        &mut self,
        parts: &[Object; 2],
        lasts: bool,
        why: &Why,
        reached: &mut Vec<Object>,
    ) {
        let is_instance = matches!(self.python.content(&parts[1]), Some(Content::Instance { .. }));
        match *parts {
            [Object::Cell(function), Object::Cell(instance)] if is_instance => {
                self.lend(Use { instance, function, lasts }, why, reached);
            }
            _ => reached.extend(parts.iter().cloned()),
        }
    }

    /// Code that is not run has this as a value, and may set any attribute of a class or a module in it.
    pub(super) fn hand_over(&mut self, object: &Object, why: &Why) {
        let mut pending = vec![object.clone()];
        while let Some(object) = pending.pop() {
            let _ = self.work.spend(1);
            match object {
                Object::Tuple(tuple) => pending.extend(tuple.items.iter().cloned()),
                Object::Cell(id) if let Entry::Vacant(entry) = self.python.handed.entry(id) => {
                    entry.insert(why.clone());
                    match &self.python.heap[id].content {
                        Content::List(items) => pending.extend(items.iter().cloned()),
                        Content::Dict(pairs) => pending.extend(pairs.iter().flatten().cloned()),
                        _ => {}
                    }
                }
                _ => {}
            }
        }
    }

    /// Whether a method of the class passes the class on, as `cls` or as the type of `self`.
    fn passes_itself_on(&self, class: usize) -> bool {
        let members = self.ancestors(class).filter_map(|id| match &self.python.heap[id].content {
            Content::Class { attributes, .. } => Some(attributes.values()),
            _ => None,
        });
        members.flatten().any(|slot| {
            let (function, way) = match &slot.object {
                Object::Wrapped(Wrapper::Static, _) => return false,
                Object::Wrapped(Wrapper::Class, function) => (&**function, &[][..]),
                Object::Wrapped(_, function) => (&**function, &[OWN_CLASS][..]),
                function => (function, &[OWN_CLASS][..]),
            };
            self.python.function(function).is_some_and(|it| {
                let Some(own) = it.code.parameters.iter().next() else { return false };
                let is_class = |path: &Vec<_>| path[0] == own.name().as_str() && path[1..] == *way;
                it.code.facts.passed_on(true).iter().any(is_class)
            })
        })
    }

    /// The object at the end of `a.b.c`, or the last one on the way that is known without running code.
    fn reach(&mut self, path: &[String], why: &Why) -> Object {
        if REFLECTION.contains(&path[0].as_str()) {
            self.wipe(self.frame, why);
        } else if path[0] == "super"
            && let Some((_, receiver)) =
                self.enclosing(self.frame).find_map(|id| self.python.frames[id].method.clone())
        {
            return receiver;
        }
        let slot = self
            .home(self.frame, &path[0])
            .and_then(|home| self.python.frames[home].variables.get(&path[0]));
        let mut object = slot.map_or(Object::None, |slot| slot.object.clone());
        for name in &path[1..] {
            match self.plain_attribute(&object, name) {
                Some(next) => object = next,
                None if let Object::Library(module) = &object => {
                    object = Object::Library(format!("{module}.{name}").into())
                }
                None if let Some((function, wrapper)) = self.method_behind(&object, name) => {
                    match wrapper {
                        Some(Wrapper::Static) => object = function,
                        None => object = Object::Method(Rc::new([function, object])),
                        Some(Wrapper::Property) => {
                            self.call_now(&[function, object], why);
                            return Object::Unknown(why.clone());
                        }
                        Some(Wrapper::Class) => {
                            self.escape(&object, why);
                            return Object::Unknown(why.clone());
                        }
                    }
                }
                None => {
                    self.escape(&object, why);
                    return Object::Unknown(why.clone());
                }
            }
        }
        object
    }

    /// For code in `frame` that may run at any later time. `is_whole` says that this goes for all of
    /// it, and not only for the functions in it.
    fn release(&mut self, frame: FrameId, facts: &Facts, is_whole: bool, why: &Why) {
        let mut reached = Vec::new();
        self.release_into(frame, facts, is_whole, why, &mut reached);
        reached.iter().for_each(|object| self.escape(object, why));
    }

    fn release_into(
        &mut self,
        frame: FrameId,
        facts: &Facts,
        is_whole: bool,
        why: &Why,
        reached: &mut Vec<Object>,
    ) {
        self.doubt_attributes(facts, why);
        reached.extend(self.imported_by(frame, facts, why));
        let outer = facts
            .globals
            .iter()
            .chain(&facts.nonlocals)
            .filter(|name| is_whole && facts.stored.contains(*name));
        let rebound: Vec<_> = outer.chain(&facts.rebound).collect();
        let is_free = |name: &&String| {
            !facts.stored.contains(*name) || facts.is_outer(name) || facts.captured.contains(*name)
        };
        let read: Vec<_> = if is_whole {
            facts.loaded().filter(is_free).collect()
        } else {
            facts.captured.iter().collect()
        };
        if read.iter().any(|name| REFLECTION.contains(&name.as_str())) {
            self.wipe(frame, why);
        }
        for id in self.enclosing(frame).collect::<Vec<_>>() {
            let _ = self.work.spend(read.len());
            for &name in read.iter().chain(&rebound) {
                let Some(object) = self.expose(id, name, why) else { continue };
                reached
                    .extend(self.used_members(&object, name, facts, why).unwrap_or(vec![object]));
            }
            let frame = &mut self.python.frames[id];
            let holds = |name: &&&String| {
                frame.role == Role::Module
                    || frame.code.as_ref().is_some_and(|it| {
                        it.facts.stored.contains(**name) || it.parameters.includes(name)
                    })
            };
            let names: Vec<_> =
                rebound.iter().filter(holds).map(|name| ((*name).clone(), why.clone())).collect();
            frame.volatile.extend(names);
        }
        for path in facts.passed_on(is_whole).iter().filter(|path| !is_whole || is_free(&&path[0]))
        {
            self.pass_on(frame, path, why);
        }
    }

    /// The code may set these attributes on any class or module that it reaches.
    pub(super) fn doubt_attributes(&mut self, facts: &Facts, why: &Why) {
        for attribute in &facts.attributes {
            self.python.doubtful_attributes.entry(attribute.clone()).or_insert_with(|| why.clone());
        }
        for attribute in &facts.foreign {
            self.python.doubtful_globals.entry(attribute.clone()).or_insert_with(|| why.clone());
        }
    }

    /// Hands over what `a.b.c` is in `frame`, and what a lone name that a function reads comes to be.
    fn pass_on(&mut self, frame: FrameId, path: &[String], why: &Why) {
        let _ = self.work.spend(path.len());
        let home = self.home(frame, &path[0]).unwrap_or_else(|| self.module_of(frame));
        let home = &mut self.python.frames[home];
        if path.len() == 1 && home.exposed.contains_key(&path[0]) {
            home.passed.entry(path[0].clone()).or_insert_with(|| why.clone());
        }
        if let Some(first) = home.variables.get(&path[0]).map(|slot| slot.object.clone()) {
            self.hand_over_member(first, &path[1..], why);
        }
    }

    /// Hands over `module.a.b`, now or once `a` is bound.
    pub(super) fn pass_on_member(&mut self, module: &Object, path: &[String], why: &Why) {
        if let (Some(name), Some(Content::Module(own))) =
            (path.first(), self.python.content(module))
        {
            let frame = own.frame;
            self.expose(frame, name, why);
            self.pass_on(frame, path, why);
        }
        self.hand_over_member(module.clone(), path, why);
    }

    fn hand_over_member(&mut self, owner: Object, path: &[String], why: &Why) {
        let last = path.iter().try_fold(owner, |it, name| self.plain_attribute(&it, name));
        last.iter().for_each(|object| self.hand_over(object, why));
    }

    /// Code that is not run may read this variable at any time. Gives what it holds now.
    fn expose(&mut self, frame: FrameId, name: &str, why: &Why) -> Option<Object> {
        let frame = &mut self.python.frames[frame];
        frame.exposed.entry(name.to_owned()).or_insert_with(|| why.clone());
        frame.variables.get(name).map(|slot| slot.object.clone())
    }

    /// If `name` holds a module of which the code only reads members: those members.
    fn used_members(
        &mut self,
        object: &Object,
        name: &str,
        facts: &Facts,
        why: &Why,
    ) -> Option<Vec<Object>> {
        let Content::Module(module) = self.python.content(object)? else { return None };
        let frame = module.frame;
        let uses =
            facts.members.range((name.to_owned(), None)..).take_while(|(own, _)| own == name);
        uses.map(|(_, member)| self.expose(frame, member.as_ref()?, why)).collect()
    }

    pub(super) fn wipe(&mut self, frame: FrameId, why: &Why) {
        self.python.doubtful_attributes.insert(ANY_ATTRIBUTE.to_owned(), why.clone());
        self.python.doubtful_globals.insert(ANY_ATTRIBUTE.to_owned(), why.clone());
        let lent = std::mem::take(&mut self.python.lent);
        self.escape_all(lent.iter().map(|it| Object::Cell(it.instance)).collect(), why);
        for id in self.enclosing(frame).collect::<Vec<_>>() {
            if self.python.frames[id].wiped.replace(why.clone()).is_none() {
                let objects = self.python.frames[id]
                    .variables
                    .values()
                    .map(|slot| slot.object.clone())
                    .collect();
                self.escape_all(objects, why);
            }
        }
    }

    /// Code that is not run can reach this object from now on, and so all that it leads to.
    pub(super) fn escape(&mut self, object: &Object, why: &Why) {
        if matches!(
            object,
            Object::Tuple(_) | Object::Cell(_) | Object::Method(_) | Object::Wrapped(..)
        ) {
            self.escape_all(vec![object.clone()], why);
        }
    }

    fn escape_all(&mut self, mut pending: Vec<Object>, why: &Why) {
        while let Some(object) = pending.pop() {
            let _ = self.work.spend(1);
            let id = match object {
                Object::Cell(id) if self.python.heap[id].escaped.is_none() => id,
                other => {
                    match other {
                        Object::Tuple(tuple) => pending.extend(tuple.items.iter().cloned()),
                        Object::Method(parts) => self.lend_parts(&parts, true, why, &mut pending),
                        Object::Wrapped(_, function) => pending.push((*function).clone()),
                        _ => {}
                    }
                    continue;
                }
            };
            self.python.heap[id].escaped = Some(why.clone());
            if self.passes_itself_on(id) {
                self.hand_over(&Object::Cell(id), why);
            }
            match &self.python.heap[id].content {
                Content::List(items) => pending.extend(items.iter().cloned()),
                Content::Iterator { items, .. } => pending.extend(items.iter().flatten().cloned()),
                Content::Dict(pairs) => pending.extend(pairs.iter().flatten().cloned()),
                Content::Class { base, attributes, .. } => pending.extend(
                    attributes.values().map(|it| it.object.clone()).chain(base.map(Object::Cell)),
                ),
                Content::Instance { class, attributes, .. } => pending.extend(
                    attributes.values().map(|it| it.object.clone()).chain([Object::Cell(*class)]),
                ),
                Content::Module(module) => pending.extend(self.members_of(id, module)),
                Content::Function(function) => {
                    let function = function.clone();
                    pending.extend(function.defaults.values().cloned());
                    self.release_into(
                        function.closure,
                        &function.code.facts,
                        true,
                        why,
                        &mut pending,
                    );
                }
            }
        }
    }
}
