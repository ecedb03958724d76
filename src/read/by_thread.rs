//! How an integer of a kernel depends on the thread, in a block that is one row of threads.

use std::rc::Rc;

use crate::hardware::WARP_LANES;

/// Those of the largest block.
const THREADS: i64 = 1024;

#[derive(Clone, Debug, Default)]
pub(super) enum ByThread {
    /// It is not seen to differ within a warp, and its value is not known.
    #[default]
    Unseen,
    /// A multiple or a quotient of such values, which no lanes in order could give.
    Scaled,
    Fixed(i64),
    /// Its value in each thread, up to a term that is [`Self::Unseen`].
    Table(Rc<[i64]>),
    /// It differs within a warp, in a way that is not known.
    Lost,
}

impl ByThread {
    pub fn of(value: impl Fn(i64) -> i64) -> ByThread {
        ByThread::Table((0..THREADS).map(value).collect())
    }

    /// `threadIdx`, by its axis.
    pub fn of_axis(axis: usize) -> ByThread {
        ByThread::of(|thread| if axis == 0 { thread } else { 0 })
    }

    pub fn lane() -> ByThread {
        ByThread::of(|thread| thread % WARP_LANES as i64)
    }

    pub fn thread_with(&self, value: i64) -> Option<usize> {
        (0..THREADS as usize).find(|&thread| self.at(thread) == Some(value))
    }

    pub fn at(&self, thread: usize) -> Option<i64> {
        match self {
            ByThread::Fixed(value) => Some(*value),
            ByThread::Table(values) => Some(values[thread]),
            _ => None,
        }
    }

    /// Whether the lanes of a warp may have different values.
    pub fn varies(&self) -> bool {
        match self {
            ByThread::Table(values) => {
                values.chunks(WARP_LANES).any(|warp| warp.iter().any(|it| *it != warp[0]))
            }
            other => matches!(other, ByThread::Lost),
        }
    }

    /// Whether each warp stands for one warp, lane by lane, as far as is seen.
    pub fn keeps_lanes(&self) -> bool {
        let is_in_order = |warp: &[i64]| {
            warp[0] % WARP_LANES as i64 == 0
                && warp.iter().zip(warp[0]..).all(|(own, due)| *own == due)
        };
        // A warp with a negative index has another role.
        let takes_part = |warp: &&[i64]| warp.iter().all(|it| *it >= 0);
        match self {
            ByThread::Unseen => true,
            ByThread::Table(values) => {
                let mut warps = values.chunks(WARP_LANES).filter(takes_part).peekable();
                if warps.peek().is_some() {
                    warps.all(is_in_order)
                } else {
                    values.chunks(WARP_LANES).all(is_in_order)
                }
            }
            _ => false,
        }
    }

    /// The result of something that is not worked out.
    pub fn mixed<'a>(operands: impl IntoIterator<Item = &'a ByThread>) -> ByThread {
        if operands.into_iter().any(ByThread::varies) { ByThread::Lost } else { ByThread::Unseen }
    }

    pub fn combined(&self, operator: &str, right: &ByThread) -> ByThread {
        let apply = |thread| {
            let (left, right) = (self.at(thread)?, right.at(thread)?);
            let result = match operator {
                "+" => left.checked_add(right),
                "-" => left.checked_sub(right),
                "*" => left.checked_mul(right),
                "/" | "//" => left.checked_div(right),
                "%" => left.checked_rem(right),
                "&" => Some(left & right),
                "|" => Some(left | right),
                "^" => Some(left ^ right),
                "<<" => left.checked_shl(right.try_into().ok()?),
                ">>" => left.checked_shr(right.try_into().ok()?),
                "<" => Some((left < right).into()),
                "<=" => Some((left <= right).into()),
                ">" => Some((left > right).into()),
                ">=" => Some((left >= right).into()),
                "==" => Some((left == right).into()),
                "!=" => Some((left != right).into()),
                _ => None,
            };
            result.filter(|it| it.unsigned_abs() <= u32::MAX.into())
        };
        let result = match (self, operator, right) {
            (ByThread::Fixed(_), _, ByThread::Fixed(_)) => apply(0).map(ByThread::Fixed),
            (own, "+" | "-", ByThread::Unseen | ByThread::Scaled)
            | (ByThread::Unseen | ByThread::Scaled, "+", own)
                if own.varies() =>
            {
                Some(own.clone())
            }
            _ => (0..THREADS as usize).map(apply).collect::<Option<_>>().map(ByThread::Table),
        };
        result.unwrap_or_else(|| match (self, operator, right) {
            _ if self.varies() || right.varies() => ByThread::Lost,
            (_, _, ByThread::Fixed(1)) if matches!(operator, "*" | "/" | "//") => self.clone(),
            (_, "*" | "/" | "//" | "<<" | ">>", _) => ByThread::Scaled,
            (ByThread::Unseen, ..) | (.., ByThread::Unseen) => ByThread::Unseen,
            _ => ByThread::Scaled,
        })
    }
}
