//! Finds an input near a refused one by running the real operation on small changes of it.

use std::cell::RefCell;

use super::Value;
use super::call::{Call, Passed};
use super::registry::Function;
use crate::algebra::{Int, Layout, Mode, claim, trace};
use crate::analysis::laws::{self, Lawfulness};

/// Larger operands are not worth the search, or readable in a suggestion.
const MAX_INTEGERS: usize = 48;
const MAX_ATTEMPTS: usize = 400;

/// A sentence that offers a call which succeeds and keeps its law.
pub(super) fn nearby(function: &Function, call: &Call) -> Option<String> {
    let (mut integers, mut owners) = (Vec::new(), Vec::new());
    for (argument, operand) in call.arguments.iter().enumerate() {
        rewrite(&operand.value, &mut |int| {
            integers.push(int);
            int
        });
        owners.resize(integers.len(), argument);
    }
    if integers.len() > MAX_INTEGERS {
        return None;
    }
    let attempt = |integers: &[Int]| attempt(function, call, integers);
    with_static(&integers, attempt).or_else(|| with_neighbour(&integers, &owners, attempt))
}

/// Makes everything static, then goes back to run-time wherever that still works.
fn with_static(integers: &[Int], attempt: impl Fn(&[Int]) -> Option<String>) -> Option<String> {
    let mut changed: Vec<_> = integers.iter().map(|int| Int::fixed(int.value())).collect();
    let mut working = attempt(&changed)?;
    let mut needed = Vec::new();
    for (position, &original) in integers.iter().enumerate().filter(|(_, int)| !int.is_static()) {
        let fixed = std::mem::replace(&mut changed[position], original);
        match attempt(&changed) {
            Some(call) => working = call,
            None => {
                changed[position] = fixed;
                needed.push(original.to_string());
            }
        }
    }
    let (first, named) = (needed.first()?, needed.join(" and "));
    Some(format!(
        "make the run-time {named} static, as in Int<{first}>{{}}, and it works: {working}"
    ))
}

/// Changes one integer: in the last argument if possible, which is the tiler, and by little.
fn with_neighbour(
    integers: &[Int],
    owners: &[usize],
    attempt: impl Fn(&[Int]) -> Option<String>,
) -> Option<String> {
    let mut changes = Vec::new();
    for (position, old) in integers.iter().enumerate().rev() {
        changes.extend(neighbours(old.value(), integers).into_iter().map(|new| (position, new)));
    }
    changes.sort_by_key(|&(position, new)| {
        let old = integers[position].value();
        let quarters_away = old.abs_diff(new).saturating_mul(4) / old.unsigned_abs().max(1);
        (new == 1, std::cmp::Reverse(owners[position]), quarters_away)
    });
    changes.into_iter().take(MAX_ATTEMPTS).find_map(|(position, new)| {
        let mut changed = integers.to_vec();
        changed[position] = Int::marked(new, integers[position].is_static());
        let working = attempt(&changed)?;
        Some(format!(
            "with {} in place of {} it works: {working}",
            changed[position], integers[position]
        ))
    })
}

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
    let mut seen = foldhash::HashSet::default();
    near.retain(|&number| number > 0 && number != value && seen.insert(number));
    near
}

/// The changed call as text, if it works.
fn attempt(function: &Function, call: &Call, integers: &[Int]) -> Option<String> {
    let mut integers = integers.iter();
    let mut next = |old| integers.next().copied().unwrap_or(old);
    let rewritten =
        |operand: &Passed| Passed { value: rewrite(&operand.value, &mut next), ..operand.clone() };
    let (templates, arguments) =
        (call.templates.clone(), call.arguments.iter().map(rewritten).collect());
    let changed = Call { templates, arguments, warnings: RefCell::default(), ..*call };
    let (usual_name, run) = function.meant_by(call.name);
    let (result, claims) = trace::unrecorded(|| claim::collect(|| run(&changed)));
    result.ok()?;
    claims
        .iter()
        .all(|claim| !matches!(trace::unrecorded(|| laws::check(claim)), Lawfulness::Broken(_)))
        .then_some(())?;
    let arguments: Vec<_> =
        changed.arguments.iter().map(|argument| as_input(&argument.value)).collect();
    // The name stays as it was written, since `compose` reads three arguments in its own way.
    let (name, open, close) =
        if function.is_type() { (usual_name, '<', '>') } else { (call.name, '(', ')') };
    // Values that print on several lines, such as atoms, cannot be pasted back.
    Some(format!("{}{open}{}{close}", call.with_templates(name), arguments.join(", ")))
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
