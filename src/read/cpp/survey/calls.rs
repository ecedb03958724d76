//! What a call does with shared memory. One that is not listed or followed may do anything.

use std::rc::Rc;

use super::expression::element;
use super::{Origin, Walker};
use crate::atoms::Side;
use crate::library::Value;
use crate::read::cpp::ast::{Argument, Expr, ExprKind};
use crate::read::cpp::function::accepts;
use crate::read::cpp::items::Kind;
use crate::read::cpp::lookup::Found;
use crate::read::cpp::object::{Form, Object};
use crate::read::cpp::resolve::Use;
use crate::read::cpp::scope::Env;
use crate::read::survey::{Motion, Partitioner, Survey, lists};
use crate::source::{Diagnostic, Result, Span};

const MAX_FOLLOWED: usize = 16;

/// A function that calls itself twice would otherwise be walked for hours.
const MAX_CALLS: usize = 2048;

/// These make a coordinate of their arguments.
const COORDINATES: &str = "make_coord make_tuple append prepend insert replace repeat repeat_like";

/// These touch no element of their arguments, and give nothing that lies in shared memory.
const INSPECTORS: &str = "size shape stride layout rank depth cosize coshape make_fragment_like \
    make_tensor_like make_fragment_C partition_fragment_C make_identity_tensor make_coord_tensor \
    make_gmem_ptr make_rmem_ptr get_tma_tensor max_alignment max_common_vector";

/// These give the same elements of their first argument, and keep its mode 0 whole.
const REGROUPINGS: &str = "group_modes filter_zeros data retile_S retile_D";

/// These give elements of their first argument, perhaps with another mode 0.
const CUTS: &str = "take select get flatten coalesce filter";

/// These give another view of the memory of their first argument.
const VIEWS: &str = "make_tensor begin local_tile recast recast_ptr raw_pointer_cast composition \
    compose with_shape logical_divide zipped_divide tiled_divide flat_divide domain_offset slice \
    as_position_independent_swizzle_tensor reinterpret_cast static_cast const_cast";

/// These take a barrier, which has no lanes.
const BARRIERS: &str = "with init wait try_wait test_wait arrive arrive_and_expect_tx \
    initialize_barrier set_barrier_transaction_bytes wait_barrier arrive_barrier umma_arrive \
    umma_arrive_multicast umma_arrive_multicast_2x1SM";

type Lists<'a> = (Option<&'a [Expr]>, &'a [Argument]);

/// The `c` of `a::b::c(...)` or `a.c(...)`, since a call may span lines.
fn name_span(callee: &Expr) -> Span {
    let range = callee.span.range();
    callee.span.at(range.end.saturating_sub(1).max(range.start)..range.end)
}

/// The items of a coordinate that is written out.
fn items(coordinate: &Expr) -> Option<Vec<&Expr>> {
    let ExprKind::Apply { callee, arguments: Some(arguments), .. } = &coordinate.kind else {
        return None;
    };
    lists(COORDINATES, callee.last_name()).then(|| arguments.iter().map(|it| &it.value).collect())
}

/// For each leaf of a coordinate, whether it is `_`.
fn kept_leaves(coordinate: &Expr) -> Vec<bool> {
    match items(coordinate) {
        Some(items) => items.into_iter().flat_map(kept_leaves).collect(),
        None => vec![coordinate.last_name() == "_"],
    }
}

impl Walker<'_, '_> {
    pub(super) fn call(
        &mut self,
        whole: &Expr,
        callee: &Expr,
        lists_of: Lists,
        env: Env,
    ) -> Origin {
        let (name, (templates, arguments)) = (callee.last_name(), lists_of);
        let mut operands: Vec<&Expr> = arguments.iter().map(|it| &it.value).collect();
        let owner = if let ExprKind::Member { of, .. } = &callee.kind { Some(&**of) } else { None };
        let target = self.place(owner.unwrap_or(callee), env);
        if owner.is_none() && !matches!(target, Origin::Open | Origin::Slice(..)) {
            for operand in &operands {
                let origin = self.read(operand, env);
                self.handed(&whole.span, &origin, "shared memory is given to an object's call");
            }
            if let [only] = operands[..] {
                operands = items(only).unwrap_or(operands);
            }
            let is_slice = operands.iter().any(|it| kept_leaves(it).contains(&true));
            let cuts_vectors = is_slice && kept_leaves(operands[0]).contains(&false);
            let target = self.piece(target, &operands, cuts_vectors, env);
            return if is_slice { target } else { element(target) };
        }
        let own = if target.is_shared() { None } else { self.users_function(callee, env) };
        // Where CuTe has a function of the same name, either may be the better overload.
        let is_rivalled = matches!(callee.kind, ExprKind::Name(_)) && lists("copy gemm", name);
        let may_be_own = own.as_ref().is_some_and(|it| self.takes(it, arguments.len()));
        if let Some(found) = own.filter(|_| !is_rivalled) {
            let usage = Use { templates, arguments: Some(arguments), span: &whole.span, env };
            return self.follow(&found, usage, &operands);
        }
        let is_library = owner.is_some_and(|it| lists("cute cutlass std", it.last_name()));
        let receiver = owner.filter(|_| !is_library);
        if lists("decltype sizeof alignof", name) {
            return Origin::Elsewhere;
        } else if lists("get_slice get_thread_slice", name)
            && let Some(tiled) = receiver
        {
            operands.iter().for_each(|it| drop(self.read(it, env)));
            let keeps_lanes = operands.iter().all(|it| self.keeps_lanes(it, env));
            return Origin::Slice(Rc::new(self.value(tiled, env)), keeps_lanes);
        } else if lists(BARRIERS, name) && !self.calls_out(name) && self.is_undeclared(name) {
            for operand in operands {
                let origin = self.place(operand, env);
                let is_data = match origin {
                    Origin::Memory(_) => {
                        self.pointer_of(operand, env).is_some_and(|it| it.element.bits() != 64)
                    }
                    _ => matches!(origin, Origin::Part(_)),
                };
                if is_data {
                    let why = format!("shared memory that is no barrier is given to `{name}`");
                    self.handed(&whole.span, &origin, &why);
                }
            }
            return Origin::Open;
        }
        let mut origins: Vec<_> = operands.iter().map(|it| self.read(it, env)).collect();
        // From here on a method is the function of its name, with the receiver first.
        if let Some(receiver) = receiver {
            operands.insert(0, receiver);
            origins.insert(0, target);
        }
        if let Some(partitioner) = Partitioner::named(name) {
            return self.partition(callee, partitioner, &operands, &origins, env);
        }
        let viewed = if name.starts_with("retile") { origins.last() } else { origins.first() };
        let viewed = viewed.cloned().unwrap_or(Origin::Open);
        match name {
            "make_smem_ptr" | "smem_ptr" | "__cvta_shared_to_generic" => {
                if let ([pointer, ..], Origin::Open) = (&operands[..], viewed) {
                    let root = self.root(pointer, env);
                    self.wrapped.extend(root.map(|it| it.item));
                }
                Origin::Memory(None)
            }
            "make_tensor" if templates.is_some() => Origin::Elsewhere,
            _ if lists(INSPECTORS, name) => Origin::Elsewhere,
            _ if lists(CUTS, name) => self.piece(viewed, &[], true, env),
            _ if lists(REGROUPINGS, name) => viewed,
            _ if lists(VIEWS, name) => match viewed {
                Origin::Part(_) => Origin::Memory(None),
                other => other,
            },
            "copy" | "copy_aligned" | "copy_if" | "gemm" if receiver.is_none() && !may_be_own => {
                self.copy(name, &whole.span, &operands, &origins, env);
                Origin::Elsewhere
            }
            "clear" | "fill" if let Origin::Part(part) = viewed => {
                let at = self.written(&whole.span, &viewed);
                self.survey.moved(part, Side::Destination, Motion::Filled, at);
                Origin::Elsewhere
            }
            _ => {
                let why = format!(
                    "shared memory is given to `{}`, which cute-viz does not follow",
                    callee.span.excerpt()
                );
                origins.iter().for_each(|it| self.handed(&whole.span, it, &why));
                if !origins.iter().any(Origin::is_shared) && self.may_call_out(callee, env) {
                    let why = format!(
                        "`{}` may use shared memory, and cute-viz does not follow the call",
                        callee.span.excerpt()
                    );
                    self.unknown(&whole.span, &Origin::Open, why);
                }
                Origin::Open
            }
        }
    }

    /// Advice is costly, so it is worked out only for an error that will be shown.
    pub(super) fn value(&mut self, expr: &Expr, env: Env) -> Result<Value> {
        let quiet = self.reader.quietly(|it| it.eval_value(expr, env));
        quiet.or_else(|_| self.reader.eval_value(expr, env))
    }

    fn is_undeclared(&self, name: &str) -> bool {
        !self
            .reader
            .cpp
            .index
            .declarations(name)
            .iter()
            .any(|it| matches!(it.kind, Kind::Function(_)))
    }

    /// A method by its name, and an object that is called by the names in its declaration.
    fn may_call_out(&mut self, callee: &Expr, env: Env) -> bool {
        match &callee.kind {
            ExprKind::Apply { callee, .. } => self.may_call_out(callee, env),
            ExprKind::Name(name)
                if let Some(Some(Found { item, .. })) =
                    self.reader.attempt(|it| it.find(name, env))
                    && matches!(item.kind, Kind::Variable { .. } | Kind::Alias(_)) =>
            {
                item.tokens.all().iter().filter_map(|it| it.name()).any(|it| self.calls_out(it))
            }
            _ => self.calls_out(callee.last_name()),
        }
    }

    fn users_function(&mut self, callee: &Expr, env: Env) -> Option<Found> {
        let name = Some(callee.last_name()).filter(|name| !self.is_undeclared(name))?;
        let found = self.reader.attempt(|it| match &callee.kind {
            ExprKind::Member { of, .. } => match it.eval(of, env)? {
                Object::Scope(id) => it.find_member(id, name, env),
                Object::Type(ty) | Object::Stored(ty, _) if let Form::Struct(id) = *ty.form => {
                    it.find_member(id, name, env)
                }
                _ => Ok(None),
            },
            _ => it.find(name, env),
        })??;
        matches!(found.item.kind, Kind::Function(_)).then_some(found)
    }

    /// Whether an overload of the function takes so many arguments.
    fn takes(&self, Found { scope, item }: &Found, count: usize) -> bool {
        let mut all = self.reader.cpp.scope(*scope).block.named(&item.name).iter();
        all.any(|it| matches!(&it.kind, Kind::Function(function) if accepts(function, count)))
    }

    /// Walks a function of the user's, if it gets shared memory or has its own.
    fn follow(&mut self, found: &Found, usage: Use, operands: &[&Expr]) -> Origin {
        let origins: Vec<_> = operands.iter().map(|it| self.place(it, usage.env)).collect();
        let matters = |it: &Origin| match it {
            Origin::Part(part) => self.survey.is_known(*part),
            other => other.is_shared(),
        };
        if !origins.iter().any(matters) && !self.reaches(&found.item.name) {
            return origins.into_iter().find(Origin::is_shared).unwrap_or(Origin::Open);
        }
        self.calls_followed += 1;
        let opened = if self.calls_followed > MAX_CALLS {
            Err(Diagnostic::new(format!("more than {MAX_CALLS} calls use shared memory")))
        } else if self.callers.len() < MAX_FOLLOWED {
            self.reader.quietly(|it| it.body_of_call(found, usage))
        } else {
            Err(Diagnostic::new(format!("calls nest more than {MAX_FOLLOWED} deep here")))
        };
        let (parameters, body) = match opened {
            Ok(scopes) => scopes,
            Err(why) => {
                let origin = origins.into_iter().find(Origin::is_shared).unwrap_or(Origin::Open);
                self.survey.unknown(self.written(usage.span, &origin), &found.item.name, why);
                return Origin::Open;
            }
        };
        let block = self.reader.cpp.block(parameters);
        for (position, origin) in origins.into_iter().enumerate() {
            match block.items.get(position).map(|it| (it, &it.kind)) {
                Some((item, Kind::Variable { ty, .. })) if !ty.is_pack() => {
                    let argument = operands[position];
                    self.passed
                        .insert((parameters, Rc::as_ptr(item)), (argument.clone(), usage.env));
                    let origin = if ty.is_reference() {
                        origin
                    } else {
                        self.accessed(&argument.span, origin, Side::Source)
                    };
                    self.bind(parameters, item, origin)
                }
                _ => self.handed(usage.span, &origin, "shared memory is given to a parameter pack"),
            }
        }
        self.callers.push(usage.span.clone());
        let outer = self.returned.take();
        self.block(body);
        self.callers.pop();
        std::mem::replace(&mut self.returned, outer).unwrap_or(Origin::Open)
    }

    fn partition(
        &mut self,
        callee: &Expr,
        partitioner: Partitioner,
        operands: &[&Expr],
        origins: &[Origin],
        env: Env,
    ) -> Origin {
        let (name, span) = (callee.last_name(), name_span(callee));
        let (by, of) = match partitioner {
            Partitioner::Threads => (1, 0),
            Partitioner::Tma if operands.len() > 3 => (0, 3),
            _ => (0, 1),
        };
        let Some(origin) = origins.get(of).filter(|_| by < operands.len()) else {
            origins
                .iter()
                .for_each(|it| self.handed(&span, it, "this form of a partition is not known"));
            return Origin::Open;
        };
        let tensor = match origin {
            Origin::Elsewhere => return Origin::Elsewhere,
            Origin::Part(_) if matches!(partitioner, Partitioner::Fragment(_)) => {
                return Origin::Elsewhere;
            }
            Origin::Part(_) => Err(Diagnostic::new("a thread's part is partitioned again")),
            _ => self.shared_tensor(operands[of], env),
        };
        let tensor = match (tensor.as_ref().map(Survey::is_shared), origin) {
            (Ok(Some(false)), _) => return Origin::Elsewhere,
            (Ok(None), Origin::Open | Origin::Slice(..)) => {
                Err(Diagnostic::new("this tensor's pointer does not say which memory it is in")
                    .help("make it with make_gmem_ptr or make_smem_ptr"))
            }
            _ => tensor,
        };
        let (by, keeps_lanes) = match &origins[by] {
            Origin::Slice(tiled, keeps_lanes) => ((**tiled).clone(), *keeps_lanes),
            _ => {
                let index = operands.get(2).filter(|_| partitioner == Partitioner::Threads);
                (self.value(operands[by], env), index.is_none_or(|it| self.keeps_lanes(it, env)))
            }
        };
        let kept = operands.get(3).filter(|_| partitioner == Partitioner::Threads);
        let kept: Result<Option<Value>> = kept.map(|it| self.value(it, env)).transpose();
        let Some(mover) = by.and_then(|by| partitioner.mover(&by, kept?.as_ref())).transpose()
        else {
            return Origin::Elsewhere;
        };
        // What CuTe refuses in either says more than what is not known of the other.
        let made = match (mover, tensor.and_then(|it| it.to())) {
            (Err(_), Err(why)) if why.kind() == crate::source::ErrorKind::Refused => Err(why),
            (mover, tensor) => mover.and_then(|mover| Ok((mover, tensor?))),
        };
        let part = self.survey.partition(
            self.written(&span, origin),
            (name, partitioner),
            made,
            keeps_lanes,
        );
        if partitioner.gives_fragment() { Origin::Elsewhere } else { Origin::Part(part) }
    }
}
