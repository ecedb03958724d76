//! What a call does with shared memory. One that is not listed or followed may do anything.

use ruff_python_ast::{Expr, ExprCall};
use ruff_text_size::Ranged;

use super::{HANDED, Origin, SOURCES, Watch, threads, variable_of};
use crate::atoms::{Engine, Side};
use crate::library::Value;
use crate::library::dsl::Thing;
use crate::read::by_thread::ByThread;
use crate::read::python::Interpreter;
use crate::read::python::object::Object;
use crate::read::survey::{
    ASSEMBLY, Home, Motion, Partitioner, SharedArray, has_shared_instruction, lists, open_width,
};
use crate::source::{Diagnostic, ErrorKind, Result};

/// These touch no element of their arguments, and give nothing that lies in shared memory.
const INSPECTORS: &str = "size shape rank depth cosize size_in_bytes make_fragment make_fragment_C \
    make_fragment_like make_rmem_tensor make_rmem_tensor_like make_identity_tensor len isinstance \
    const_expr print";

/// These give the same elements of their first argument, and keep its mode 0 whole.
const REGROUPINGS: &str = "group_modes filter_zeros";

/// These give elements of their first argument, perhaps with another mode 0.
const CUTS: &str = "slice_ select flatten coalesce filter";

/// These give another view of the memory of their first argument.
const VIEWS: &str = "get_tensor data_ptr align make_tensor recast_ptr recast_tensor local_tile \
    composition logical_divide zipped_divide tiled_divide flat_divide domain_offset";

/// An argument, or the receiver of a method.
struct Traced<'a> {
    expr: &'a Expr,
    keyword: Option<&'a str>,
    object: Object,
    origin: Origin,
}

impl Interpreter<'_> {
    /// Nothing if the result has an origin already.
    pub(super) fn origin_of_call(
        &mut self,
        watch: &mut Watch,
        call: &ExprCall,
        result: &Object,
    ) -> Option<Origin> {
        let span = self.span(call);
        if watch.followed.as_ref() == Some(&span) {
            return None;
        }
        watch.followed = None;
        let (name, owner) = match &*call.func {
            Expr::Attribute(it) => (it.attr.as_str(), &*it.value),
            Expr::Name(it) => (it.id.as_str(), &*call.func),
            other => ("", other),
        };
        let operand = |expr, keyword| {
            let object = watch.operand(expr);
            Traced { expr, keyword, origin: watch.origin(&object), object }
        };
        // A method is the function of its name, with the receiver first.
        let receiver = Some(operand(owner, None)).filter(|it| match &it.object {
            Object::Library(_) => false,
            Object::Value(..) | Object::Unknown(_) => {
                call.func.is_attribute_expr() || it.origin.is_shared()
            }
            _ => true,
        });
        let positional = call.arguments.args.iter().map(|it| operand(it, None));
        let named = call.arguments.keywords.iter().map(|it| operand(&it.value, it.arg.as_deref()));
        let operands: Vec<_> = receiver.into_iter().chain(positional).chain(named).collect();
        let first = operands.first().map_or(Origin::Open, |it| it.origin.clone());
        let shared = operands.iter().map(|it| &it.origin).find(|it| it.is_shared()).cloned();
        let mut moved = |position: usize, side, motion| {
            let why = format!("`{name}` is given shared memory that no partition has divided");
            if let Some(it) = operands.get(position) {
                let other =
                    if side == Side::Source { position + 1 } else { position.wrapping_sub(1) };
                if let Origin::Part(part) = it.origin
                    && let Some(Origin::Part(_) | Origin::OtherPart) =
                        operands.get(other).map(|it| &it.origin)
                    && watch.survey.assumed_width(part, &motion).is_some()
                {
                    let why = open_width("it depends on the copy's other side");
                    watch.survey.require(part, Err(why));
                }
                watch.used(&it.origin, (&span, variable_of(it.expr)), (side, motion), &why);
            }
        };
        match name {
            _ if let Some(partitioner) = Partitioner::named(name) => {
                return Some(self.partition(watch, call, (name, partitioner), &operands));
            }
            "copy" if operands.len() > 2 && operands[..3].iter().all(|it| it.keyword.is_none()) => {
                let atom =
                    self.value_of(&operands[0].object).and_then(|it| it.to()).ok().map(Box::new);
                moved(1, Side::Source, Motion::Atom(atom.clone()));
                moved(2, Side::Destination, Motion::Atom(atom));
                for (position, it) in operands.iter().enumerate().skip(3) {
                    if it.keyword.is_none_or(|keyword| keyword == "pred") {
                        moved(position, Side::Source, Motion::Handed);
                    }
                }
            }
            "autovec_copy" if operands.iter().all(|it| it.keyword.is_none()) => {
                moved(0, Side::Source, Motion::Plain);
                moved(1, Side::Destination, Motion::Plain);
            }
            "fill" | "store" if first.is_shared() => moved(0, Side::Destination, Motion::Filled),
            "load" if first.is_shared() => moved(0, Side::Source, Motion::Filled),
            "get_slice" => {
                let keeps_lanes =
                    operands.iter().skip(1).all(|it| self.keeps_lanes(watch, it.expr));
                return operands.first().map(|it| Origin::Slice(it.object.clone(), keeps_lanes));
            }
            _ if result.why().is_some()
                && let Some(origin) = threads::of_call(name, &first) =>
            {
                return Some(origin);
            }
            "inline_asm" if has_shared_instruction(span.text()) => {
                watch.used(&Origin::Memory(None), (&span, None), HANDED, ASSEMBLY);
            }
            _ if SOURCES.contains(&name) => return Some(Origin::Memory(None)),
            "allocate" | "allocate_array" | "allocate_tensor" if first.is_shared() => {
                let bytes = match name {
                    "allocate" => operands.get(1).and_then(|it| bytes_of(&it.object)),
                    _ => {
                        let is_count = |(position, it): &(usize, &Traced)| {
                            it.keyword.map_or(*position == 2, |keyword| keyword == "num_elems")
                        };
                        let count = operands.iter().enumerate().find(is_count);
                        allocated_bytes(result, count.map_or(Some(1), |it| it.1.object.as_int()))
                    }
                };
                let arrays = &mut watch.survey.arrays;
                arrays.push(SharedArray {
                    name: format!("allocation {}", arrays.len() + 1),
                    bytes,
                    is_static: false,
                });
                return Some(Origin::Memory(Some(Home { array: arrays.len() - 1, offset: 0 })));
            }
            _ if lists(INSPECTORS, name) => {}
            "retile" => return operands.last().map(|it| it.origin.clone()),
            "slice_" if let Some(index) = operands.get(1) => {
                return Some(watch.piece(first, &index.object));
            }
            _ if lists(CUTS, name) => return Some(watch.surviving(first, false, true)),
            _ if lists(REGROUPINGS, name) => return Some(first),
            // The library has worked it out, so it has touched no element.
            _ if lists(VIEWS, name) || result.why().is_none() => {
                return match shared {
                    _ if !matches!(result, Object::Value(..) | Object::Unknown(_)) => None,
                    _ if matches!(watch.origin(result), Origin::Elsewhere)
                        && result.why().is_none() =>
                    {
                        None
                    }
                    // Another alignment is another place.
                    Some(Origin::Memory(home)) => {
                        Some(Origin::Memory(home.filter(|_| name != "align")))
                    }
                    Some(_) => Some(Origin::Memory(None)),
                    None => result.why().map(|_| first),
                };
            }
            _ => {
                let callee = self.span(&*call.func).excerpt();
                let why =
                    format!("shared memory is given to `{callee}`, which cute-viz does not follow");
                for it in operands.iter().filter(|it| !is_barrier(it, name)) {
                    for origin in self.python.reached(watch, &it.object, true) {
                        watch.used(&origin, (&span, variable_of(it.expr)), HANDED, &why);
                    }
                }
                if self.python.allocates(name) {
                    let why = format!(
                        "`{callee}` uses shared memory, and cute-viz does not follow the call"
                    );
                    watch.used(&Origin::Memory(None), (&span, None), HANDED, &why);
                }
                let varies = operands.iter().any(|it| watch.by_thread(&it.object).varies());
                return Some(if varies { Origin::Integer(ByThread::Lost) } else { Origin::Open });
            }
        }
        Some(Origin::Elsewhere)
    }

    fn value_of(&mut self, object: &Object) -> Result<Value> {
        self.python.to_value(object, self.ints(), 0, self.work)
    }

    fn partition(
        &mut self,
        watch: &mut Watch,
        call: &ExprCall,
        (name, partitioner): (&str, Partitioner),
        operands: &[Traced],
    ) -> Origin {
        let (by, of) = match partitioner {
            Partitioner::Threads => ((1, "tiler"), (0, "target")),
            Partitioner::Tma => ((0, "atom"), (3, "smem_tensor")),
            _ => ((0, ""), (1, "")),
        };
        let find = |(position, keyword): (usize, &str)| {
            let placed =
                operands.get(position).filter(|it| it.keyword.is_none() || keyword.is_empty());
            placed.or(operands.iter().find(|it| it.keyword == Some(keyword)))
        };
        let end = call.func.range().end().to_usize();
        let span = self.span(call).at(end - 1..end);
        let (Some(by), Some(of)) = (find(by), find(of)) else {
            let why = Diagnostic::new("this form of a partition is not known");
            watch.survey.unknown(watch.written(&span, None, &Origin::Open), name, why);
            return Origin::Open;
        };
        let tensor = match of.origin {
            Origin::Elsewhere | Origin::OtherPart if partitioner.gives_fragment() => {
                return Origin::Elsewhere;
            }
            Origin::Elsewhere | Origin::OtherPart => return Origin::OtherPart,
            Origin::Part(_) if partitioner.gives_fragment() => return Origin::Elsewhere,
            Origin::Part(_) => Err(Diagnostic::new("a thread's part is partitioned again")),
            // A shape, for a fragment in tensor memory.
            _ if matches!(of.object, Object::Tuple(_)) => return Origin::Elsewhere,
            _ => self.value_of(&of.object).and_then(|it| it.to()),
        };
        let index = find((2, "index")).filter(|_| partitioner == Partitioner::Threads);
        let (by, keeps_lanes) = match &by.origin {
            Origin::Slice(tiled, keeps_lanes) => (tiled, *keeps_lanes),
            _ => (&by.object, index.is_none_or(|it| self.keeps_lanes(watch, it.expr))),
        };
        let by = self.value_of(by);
        let kept = find((3, "proj")).filter(|it| {
            partitioner == Partitioner::Threads && !matches!(it.object, Object::Int(1))
        });
        let kept = kept.map(|it| self.value_of(&it.object)).transpose();
        let Some(mover) = by.and_then(|by| partitioner.mover(&by, kept?.as_ref())).transpose()
        else {
            return Origin::Elsewhere;
        };
        let made = match (mover, tensor) {
            (Err(_), Err(why)) if why.kind() == ErrorKind::Refused => Err(why),
            (mover, tensor) => mover.and_then(|mover| Ok((mover, tensor?))),
        };
        let written = watch.written(&span, variable_of(of.expr), &of.origin);
        let part = watch.survey.partition(written, (name, partitioner), made, keeps_lanes);
        if partitioner.gives_fragment() { Origin::Elsewhere } else { Origin::Part(part) }
    }
}

/// Of a new tensor, or of `count` elements at a new pointer.
fn allocated_bytes(result: &Object, count: Option<i64>) -> Option<i64> {
    let Object::Value(value, _) = result else { return None };
    let (engine, count) = match &**value {
        Value::Tensor(tensor) => {
            (&tensor.engine, tensor.layout.domain().ok()?.cosize().ok()?.value())
        }
        Value::Engine(engine) => (engine, count?),
        _ => return None,
    };
    Some(count.checked_mul(engine.as_pointer()?.element.bits())?.checked_add(7)? / 8)
}

fn bytes_of(size_or_type: &Object) -> Option<i64> {
    match size_or_type {
        Object::Value(value, _) if let Value::Dsl(thing) = &**value => match &**thing {
            Thing::Storage(storage) => storage.bytes(),
            _ => None,
        },
        other => other.as_int(),
    }
}

/// A barrier has no lanes. The DSL's functions and keywords for them all have `bar` in their names.
fn is_barrier(operand: &Traced, function: &str) -> bool {
    let is_wide = match &operand.object {
        Object::Value(value, _) => {
            matches!(&**value, Value::Engine(Engine::Pointer(it)) if it.element.bits() == 64)
        }
        other => other.why().is_some(),
    };
    let names = [function, operand.keyword.unwrap_or_default()];
    is_wide && names.iter().any(|name| name.contains("mbar") || name.contains("barrier"))
}
