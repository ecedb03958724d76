//! The integers that a kernel makes from its thread's index.

use ruff_python_ast::{Expr, Operator, Stmt};

use super::{Origin, Watch, has_none};
use crate::hardware::WARP_LANES;
use crate::read::by_thread::ByThread;
use crate::read::python::Interpreter;
use crate::read::python::facts::Facts;
use crate::read::python::object::Object;
use crate::read::survey::lists;

/// One of the three that `thread_idx()` gives.
pub(super) fn axis(number: Option<i64>) -> Origin {
    Origin::Integer(
        number.map_or(ByThread::Lost, |it| ByThread::of_axis(it.rem_euclid(3) as usize)),
    )
}

/// For a function that gives the thread's index, or passes it on.
pub(super) fn of_call(name: &str, first: &Origin) -> Option<Origin> {
    let lanes = WARP_LANES as i64;
    Some(match (name, first) {
        ("thread_idx", _) => Origin::ThreadAxes,
        ("lane_idx", _) => Origin::Integer(ByThread::lane()),
        ("warp_idx", _) => Origin::Integer(ByThread::of(|thread| thread / lanes)),
        ("make_warp_uniform", Origin::Integer(it)) if it.varies() => Origin::Open,
        (_, Origin::Integer(_))
            if lists("make_warp_uniform Int32 Uint32 Int64 Uint64 int to", name) =>
        {
            first.clone()
        }
        _ => return None,
    })
}

fn is_all_none(index: &Object) -> bool {
    match index {
        Object::Tuple(tuple) => tuple.items.iter().all(is_all_none),
        other => matches!(other, Object::None),
    }
}

impl Watch {
    pub(super) fn by_thread(&self, object: &Object) -> ByThread {
        match (object, self.origin(object)) {
            (_, Origin::Integer(known)) => known,
            (Object::Tuple(tuple), _) => ByThread::mixed(
                &tuple.items.iter().map(|it| self.by_thread(it)).collect::<Vec<_>>(),
            ),
            _ => object.as_int().map_or(ByThread::Unseen, ByThread::Fixed),
        }
    }

    /// Nothing unless it is arithmetic on the thread's index.
    pub(super) fn arithmetic(
        &self,
        operator: Operator,
        left: &Object,
        right: &Object,
    ) -> Option<Origin> {
        let origins = [left, right].map(|it| self.origin(it));
        let is_integer = origins.iter().any(|it| matches!(it, Origin::Integer(_)));
        (is_integer && !origins.iter().any(Origin::is_shared)).then(|| {
            Origin::Integer(
                self.by_thread(left).combined(operator.as_str(), &self.by_thread(right)),
            )
        })
    }

    /// What an index leaves of a part.
    pub(super) fn piece(&self, whole: Origin, index: &Object) -> Origin {
        let first = if let Object::Tuple(tuple) = index { tuple.items.first() } else { None };
        let cuts_vectors = has_none(index) && !is_all_none(first.unwrap_or(index));
        self.surviving(whole, self.by_thread(index).varies(), cuts_vectors)
    }

    /// If a piece of a part is no part any more, no use of it is judged.
    pub(super) fn surviving(&self, whole: Origin, varies: bool, cuts_vectors: bool) -> Origin {
        match whole {
            Origin::Part(part) if !self.survey.survives_slice(part, varies, cuts_vectors) => {
                Origin::Memory(None)
            }
            other => other,
        }
    }
}

impl Interpreter<'_> {
    /// Whether code that is not worked out reads something that differs within a warp.
    pub(super) fn reads_lanes(&self, watch: &Watch, expr: &Expr) -> bool {
        let facts = Facts::of_exprs([expr]);
        let held = facts.loaded().filter_map(|name| self.python.visible_from(self.frame, name));
        facts.paths.iter().flatten().any(|word| lists("thread_idx lane_idx", word))
            || held.into_iter().any(|it| watch.by_thread(&it).varies())
    }

    /// Whether the `-D` for a variable stands in for it. An index that differs within a warp stays
    /// unknown, and only what its lanes share is taken from the thread that has this value.
    pub(in crate::read::python) fn takes_given(
        &mut self,
        name: &str,
        held: &Object,
        given: &Object,
    ) -> bool {
        let takes = self.watching(|_, watch| {
            let own = watch.by_thread(held);
            watch.is_sampled |= !matches!(own, ByThread::Unseen) || watch.counters.contains(name);
            if own.varies() {
                watch.sampled_thread = given.as_int().and_then(|it| own.thread_with(it));
            }
            !own.varies()
        });
        takes.unwrap_or(true)
    }

    /// After the names that a statement binds have been forgotten. Where lanes go different ways
    /// through it, they may end with different values.
    pub(super) fn watch_divergence(&mut self, stmt: &Stmt) {
        self.watching(|it, watch| {
            let (decider, later) = match stmt {
                Stmt::If(own) => (&own.test, &own.elif_else_clauses[..]),
                Stmt::While(own) => (&own.test, &[][..]),
                Stmt::For(own) => (&own.iter, &[][..]),
                _ => return,
            };
            let bound = Facts::of(std::slice::from_ref(stmt)).stored;
            if !stmt.is_if_stmt() {
                watch.counters.extend(bound.iter().cloned());
            }
            let diverges = watch.by_thread(&watch.operand(decider)).varies()
                || later.iter().flat_map(|it| &it.test).any(|test| it.reads_lanes(watch, test));
            for name in bound.iter().filter(|_| diverges) {
                if let Some(slot) = it.python.frames[it.frame].variables.get_mut(name)
                    && !watch.origin(&slot.object).is_shared()
                {
                    slot.object =
                        watch.marked(slot.object.clone(), Origin::Integer(ByThread::Lost));
                }
            }
        });
    }

    /// For the index of a slice. A name with one value may have it from `-D`, for all threads.
    pub(super) fn keeps_lanes(&self, watch: &Watch, index: &Expr) -> bool {
        match self.as_written(watch, index) {
            ByThread::Fixed(_) => index.is_name_expr(),
            other => other.keeps_lanes(),
        }
    }

    /// By what its variables hold, even where `-D` gives one thread's value for them.
    fn as_written(&self, watch: &Watch, expr: &Expr) -> ByThread {
        match expr {
            Expr::Name(name) if let Some(held) = self.python.visible_from(self.frame, &name.id) => {
                match watch.by_thread(&held) {
                    ByThread::Unseen => watch.by_thread(&watch.operand(expr)),
                    seen => seen,
                }
            }
            Expr::BinOp(it) => self
                .as_written(watch, &it.left)
                .combined(it.op.as_str(), &self.as_written(watch, &it.right)),
            _ => watch.by_thread(&watch.operand(expr)),
        }
    }

    /// The result of `old += operand` or its kin.
    pub(in crate::read::python) fn watched_change(
        &mut self,
        operator: Operator,
        [old, operand]: [&Object; 2],
        new: Object,
    ) -> Object {
        let marked = self.watching(|_, watch| {
            let origin = watch.arithmetic(operator, old, operand);
            let origin = origin.or(Some(watch.origin(old)).filter(Origin::is_shared))?;
            Some(watch.marked(new.clone(), origin))
        });
        marked.flatten().unwrap_or(new)
    }

    /// After `x, y, z = whole` has left each name unknown.
    pub(in crate::read::python) fn watch_unpacking(&mut self, targets: &[Expr], whole: &Object) {
        self.watching(|it, watch| {
            let is_axes = matches!(watch.origin(whole), Origin::ThreadAxes);
            for (number, target) in (0..).zip(targets).filter(|_| is_axes) {
                let variables = &mut it.python.frames[it.frame].variables;
                if let Some(slot) =
                    target.as_name_expr().and_then(|it| variables.get_mut(it.id.as_str()))
                {
                    slot.object = watch.marked(slot.object.clone(), axis(Some(number)));
                }
            }
        });
    }
}
