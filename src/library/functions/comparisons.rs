//! Orders on coordinates, and questions about an integer's bits.

use crate::algebra::{AlgebraError, Int, Shape, Tree};
use crate::library::call::Call;
use crate::library::registry::Function;
use crate::library::{Result, Value, operators};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "elem_less(a, b)",
        "Whether each leaf of a is below b's: the test that a coordinate lies in a shape. \
         `elem_gtr` swaps them, `elem_geq` is its negation and `elem_leq` does both.",
        "elem_less((49,22), (50,20))",
        |call| below(call, Order::Elementwise),
    )
    .siblings(&[
        ("elem_leq", |call| not(above(call, Order::Elementwise)?)),
        ("elem_gtr", |call| above(call, Order::Elementwise)),
        ("elem_geq", |call| not(below(call, Order::Elementwise)?)),
    ]),
    Function::new(
        "lex_less(a, b)",
        "The order in which the first mode counts most.",
        "lex_less((1,9), (2,0))",
        |call| below(call, Order::FirstCountsMost),
    )
    .siblings(&[
        ("lex_leq", |call| not(above(call, Order::FirstCountsMost)?)),
        ("lex_gtr", |call| above(call, Order::FirstCountsMost)),
        ("lex_geq", |call| not(below(call, Order::FirstCountsMost)?)),
    ]),
    Function::new(
        "colex_less(a, b)",
        "The order in which the last mode counts most, as it does in an index.",
        "colex_less((1,9), (2,0))",
        |call| below(call, Order::LastCountsMost),
    )
    .siblings(&[
        ("colex_leq", |call| not(above(call, Order::LastCountsMost)?)),
        ("colex_gtr", |call| above(call, Order::LastCountsMost)),
        ("colex_geq", |call| not(below(call, Order::LastCountsMost)?)),
    ]),
    Function::new("signum(a)", "-1, 0 or 1.", "signum(-3)", |call| {
        Ok(call.arg::<Int>(0)?.signum().into())
    }),
    Function::new(
        "has_single_bit(a)",
        "Whether it is a power of two.",
        "has_single_bit(48)",
        |call| {
            let number: Int = call.arg(0)?;
            Ok(Int::marked((natural(call)?.count_ones() == 1).into(), number.is_static()).into())
        },
    ),
    Function::new("popcount(a)", "How many bits are set.", "popcount(100u)", |call| {
        Ok(call.plain_int(natural(call)?.count_ones().into()))
    }),
    Function::new("bit_width(a)", "How many bits it needs.", "bit_width(24u)", |call| {
        Ok(call.plain_int((u64::BITS - natural(call)?.leading_zeros()).into()))
    }),
    Function::new(
        "bit_ceil(a)",
        "The least power of two that is not below it.",
        "bit_ceil(100u)",
        |call| {
            let power = i64::try_from(natural(call)?.next_power_of_two());
            Ok(call
                .plain_int(power.map_err(|_| Diagnostic::new("that power of two needs 64 bits"))?))
        },
    ),
    Function::new(
        "bit_floor(a)",
        "The greatest power of two that is not above it.",
        "bit_floor(100u)",
        |call| Ok(call.plain_int(natural(call)?.checked_ilog2().map_or(0, |bit| 1 << bit))),
    ),
    Function::new(
        "countr_zero(a)",
        "How many of its lowest bits are 0.",
        "countr_zero(48u)",
        |call| match natural(call)? {
            0 => Err(Diagnostic::new("countr_zero(0) is the width of its type, which is not kept")
                .help("write that width, such as 32")),
            number => Ok(call.plain_int(number.trailing_zeros().into())),
        },
    ),
    Function::new(
        "countr_one(a)",
        "How many of its lowest bits are 1.",
        "countr_one(23u)",
        |call| Ok(call.plain_int(natural(call)?.trailing_ones().into())),
    ),
];

/// The bits of a negative number depend on its type.
fn natural(call: &Call) -> Result<u64> {
    let number: i64 = call.arg(0)?;
    u64::try_from(number).map_err(|_| {
        Diagnostic::new(format!("{} needs a number from 0 up, not {number}", call.name))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Elementwise,
    FirstCountsMost,
    LastCountsMost,
}

fn below(call: &Call, order: Order) -> Result<Value> {
    less(&call.arg(0)?, &call.arg(1)?, order)
}

fn above(call: &Call, order: Order) -> Result<Value> {
    less(&call.arg(1)?, &call.arg(0)?, order)
}

fn not(truth: Value) -> Result<Value> {
    operators::unary("!", &truth)
}

/// The answer is static as soon as static comparisons decide it.
fn less(a: &Shape, b: &Shape, order: Order) -> Result<Value> {
    let (lefts, rights) = match (a, b) {
        (Tree::Leaf(a), Tree::Leaf(b)) => {
            return operators::binary("<", &(*a).into(), &(*b).into());
        }
        (Tree::Tuple(lefts), Tree::Tuple(rights)) => (lefts, rights),
        _ => return Err(AlgebraError::mismatched(a, b).into()),
    };
    // From the pair that counts least to the one that counts most.
    let pairs: Vec<_> = match order {
        Order::LastCountsMost => lefts.iter().rev().zip(rights.iter().rev()).rev().collect(),
        _ => lefts.iter().zip(rights).rev().collect(),
    };
    // If the modes that both have leave it open, the ranks decide.
    let by_rank = lefts.len() < rights.len() + usize::from(order == Order::Elementwise);
    pairs.into_iter().try_fold(Int::fixed(by_rank.into()).into(), |by_rest: Value, (a, b)| {
        let is_below = less(a, b, order)?;
        if order == Order::Elementwise {
            return operators::binary("&&", &is_below, &by_rest);
        }
        let is_tied = operators::binary("==", &Value::from_tree(a), &Value::from_tree(b))?;
        operators::binary("||", &is_below, &operators::binary("&&", &is_tied, &by_rest)?)
    })
}
