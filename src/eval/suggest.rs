//! Finds an input near a refused one by running the real operation on small changes of it.

use std::cell::RefCell;

use super::Value;
use super::call::{Call, Operand};
use super::registry::Function;
use crate::algebra::{Int, Layout, Mode, claim, trace};
use crate::analysis::laws::{self, Verdict};

/// Larger operands are not worth the search, or readable in a suggestion.
const MAX_INTEGERS: usize = 48;

/// The function's name with its template arguments.
pub(super) fn callee(function: &Function, call: &Call) -> String {
    let templates: Vec<_> =
        call.templates.iter().map(|operand| operand.value.to_string()).collect();
    if templates.is_empty() {
        function.name().to_owned()
    } else {
        format!("{}<{}>", function.name(), templates.join(","))
    }
}

/// A sentence that offers a call which succeeds and keeps its law.
pub(super) fn nearby(function: &Function, call: &Call) -> Option<String> {
    let mut integers = Vec::new();
    rewritten(call, &mut |int| {
        integers.push(int);
        int
    });
    if integers.len() > MAX_INTEGERS {
        return None;
    }
    let with_one = |position: usize, replacement: Int| {
        let mut seen = 0;
        attempt(function, call, |int| {
            seen += 1;
            if seen == position + 1 { replacement } else { int }
        })
    };
    let fixed = |int: Int| Int::fixed(int.value());
    let runtime: Vec<_> =
        integers.iter().copied().enumerate().filter(|(_, int)| !int.is_static()).collect();
    if let Some((int, working)) =
        runtime.iter().find_map(|&(position, int)| Some((int, with_one(position, fixed(int))?)))
    {
        return Some(format!(
            "make the run-time {int} static (Int<{int}>{{}} in C++): {working} works"
        ));
    }
    if !runtime.is_empty() && attempt(function, call, fixed).is_some() {
        // Go back to run-time wherever that still works, to name only the integers that matter.
        let mut needed = vec![true; integers.len()];
        let with_needed = |needed: &[bool]| {
            let mut needed = needed.iter();
            attempt(
                function,
                call,
                |int| if needed.next() == Some(&true) { fixed(int) } else { int },
            )
        };
        for &(position, _) in &runtime {
            needed[position] = false;
            needed[position] = with_needed(&needed).is_none();
        }
        let named: Vec<_> = runtime
            .iter()
            .filter(|(position, _)| needed[*position])
            .map(|(_, int)| int.to_string())
            .collect();
        return Some(format!(
            "make the run-time {} static: {} works",
            named.join(" and "),
            with_needed(&needed)?
        ));
    }
    // The smallest change wins; among equals, one in a later argument, which is usually the tiler.
    let mut changes: Vec<_> = integers
        .iter()
        .enumerate()
        .rev()
        .flat_map(|(position, &int)| {
            neighbours(int.value(), &integers)
                .into_iter()
                .map(move |value| (position, int, Int::marked(value, int.is_static())))
        })
        .collect();
    changes.sort_by_key(|&(_, old, new)| {
        (
            new.value() == 1,
            old.value().abs_diff(new.value()).saturating_mul(4) / old.value().unsigned_abs().max(1),
        )
    });
    let (old, new, working) = changes
        .into_iter()
        .take(MAX_ATTEMPTS)
        .find_map(|(position, old, new)| Some((old, new, with_one(position, new)?)))?;
    Some(format!("with {new} in place of {old} it works: {working}"))
}

const MAX_ATTEMPTS: usize = 400;

/// Positive numbers near `value`: next to it, powers of two, and multiples of the other integers.
fn neighbours(value: i64, others: &[Int]) -> Vec<i64> {
    let size = value.saturating_abs().clamp(1, 1 << 40);
    let power = 1 << size.ilog2();
    let multiples = others
        .iter()
        .map(|other| other.value())
        .filter(|other| (2..1 << 40).contains(other))
        .flat_map(|other| [size / other * other, (size / other + 1) * other]);
    let mut near: Vec<_> = [power, 2 * power, size / 2, size]
        .into_iter()
        .chain(multiples)
        .chain([size - 1, size + 1, 1])
        .collect();
    let mut seen = std::collections::HashSet::new();
    near.retain(|&number| number > 0 && number != value && seen.insert(number));
    near
}

/// The changed call as text, if it works.
fn attempt(function: &Function, call: &Call, mut change: impl FnMut(Int) -> Int) -> Option<String> {
    let (templates, arguments) = (call.templates.clone(), rewritten(call, &mut change));
    let changed = Call { templates, arguments, warnings: RefCell::default(), ..*call };
    let (result, claims) = trace::unrecorded(|| claim::collect(|| (function.run)(&changed)));
    result.ok()?;
    claims
        .iter()
        .all(|claim| !matches!(trace::unrecorded(|| laws::check(claim)), Verdict::Broken(_)))
        .then_some(())?;
    let arguments: Vec<_> =
        changed.arguments.iter().map(|argument| as_input(&argument.value)).collect();
    let (open, close) = if function.is_type() { ('<', '>') } else { ('(', ')') };
    // Values that print on several lines, such as atoms, cannot be pasted back.
    Some(format!("{}{open}{}{close}", callee(function, call), arguments.join(", ")))
        .filter(|text| !text.contains('\n'))
}

/// A layout in parentheses is only grouped, so tuples of layouts need their constructor.
fn as_input(value: &Value) -> String {
    match value {
        Value::Tuple(items) if value.to_string().contains(':') => {
            format!("make_tile({})", items.iter().map(as_input).collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}

fn rewritten(call: &Call, change: &mut dyn FnMut(Int) -> Int) -> Vec<Operand> {
    call.arguments
        .iter()
        .map(|operand| Operand { value: rewrite(&operand.value, change), ..operand.clone() })
        .collect()
}

fn rewrite(value: &Value, change: &mut dyn FnMut(Int) -> Int) -> Value {
    match value {
        Value::Int(int) => change(*int).into(),
        Value::Tuple(items) => {
            Value::Tuple(items.iter().map(|item| rewrite(item, change)).collect())
        }
        Value::Layout(layout) => {
            let change = RefCell::new(change);
            let rewrite_mode = |mode: &Mode| {
                let change = &mut *change.borrow_mut();
                Mode::new(change(mode.extent), mode.stride.with_scale(change(mode.stride.scale)))
            };
            layout
                .lift(|plain| Ok(Layout(plain.0.map(rewrite_mode))))
                .map_or(value.clone(), Value::from)
        }
        _ => value.clone(),
    }
}
