//! The layouts of tensors in registers.
//!
//! Each hands the bits of the tensor's coordinates, lowest first, to registers, lanes and warps.
//! What is handed out past an extent repeats elements, and what is left goes to more registers.

use super::syntax::{Attribute, Encoding};
use crate::atoms::Operand;
use crate::hardware::{MAX_BLOCK_THREADS, WARP_LANES};
use crate::source::{Diagnostic, Result};

/// A thread has no more than 255 registers, but tensors that spill do compile.
const MAX_REGISTER_BITS: usize = 17;

/// What each bit of a register, a lane and a warp adds to the column-major index.
#[derive(Default)]
pub(super) struct Steps {
    pub registers: Vec<i64>,
    pub lanes: Vec<i64>,
    pub warps: Vec<i64>,
    pub operand: Option<Operand>,
}

impl Steps {
    fn without_repeated_registers(mut self) -> Steps {
        self.registers.retain(|&step| step != 0);
        self
    }
}

/// The bits of each dimension that are still to be handed out, as steps in the index.
pub(super) struct Supply(Vec<std::vec::IntoIter<i64>>);

impl Supply {
    pub fn new(bits: &[usize]) -> Supply {
        let mut steps = (0..).map(|bit| 1 << bit);
        Supply(bits.iter().map(|&it| Vec::from_iter(steps.by_ref().take(it)).into_iter()).collect())
    }

    /// So many bits of each of these dimensions.
    pub fn take(&mut self, counts: impl IntoIterator<Item = (usize, usize)>) -> Vec<i64> {
        let dimensions = counts.into_iter().flat_map(|(it, count)| std::iter::repeat_n(it, count));
        dimensions.map(|dimension| self.0[dimension].next().unwrap_or(0)).collect()
    }

    /// All that is left of these dimensions.
    pub fn rest(&mut self, order: impl IntoIterator<Item = usize>) -> Vec<i64> {
        order.into_iter().flat_map(|dimension| Vec::from_iter(&mut self.0[dimension])).collect()
    }
}

/// `bits` has the logarithm of each extent.
pub(super) fn of_tensor(encoding: Encoding, bits: &[usize]) -> Result<Steps> {
    let name = encoding.name.clone();
    let steps = steps(encoding, bits)?;
    let threads = steps.lanes.len() + steps.warps.len();
    let problem = if steps.lanes.len() != WARP_LANES.ilog2() as usize {
        format!("has warps of 2^{} lanes, and NVIDIA's have 32", steps.lanes.len())
    } else if threads > MAX_BLOCK_THREADS.ilog2() as usize {
        format!("has 2^{threads} threads, more than a block's {MAX_BLOCK_THREADS}")
    } else if steps.registers.len() > MAX_REGISTER_BITS {
        format!("gives each thread 2^{} elements", steps.registers.len())
    } else {
        return Ok(steps);
    };
    Err(Diagnostic::new(format!("this layout {problem}")).at(&name))
}

fn steps(mut encoding: Encoding, bits: &[usize]) -> Result<Steps> {
    let steps = match encoding.kind() {
        "blocked" => blocked(&mut encoding, bits, None)?.without_repeated_registers(),
        "nvidia_mma" | "mma" => accumulator(&Mma::of(&mut encoding, bits.len())?, bits),
        "dot_op" => operand(&mut encoding, bits)?,
        "slice" => Steps { operand: None, ..slice(&mut encoding, bits)? },
        "linear" => linear(&mut encoding, bits)?,
        _ => {
            return Err(encoding.refusal("is no layout of registers that cute-viz models").help(
                "it reads blocked, nvidia_mma, dot_op, slice and linear; `cute-viz atoms` lists AMD's atoms",
            ));
        }
    };
    encoding.finish(bits.len()).map(|()| steps)
}

/// As an operand of a product without tensor cores, a thread holds all of the dimension `depth`.
fn blocked(encoding: &mut Encoding, bits: &[usize], depth: Option<usize>) -> Result<Steps> {
    let (rank, mut supply) = (bits.len(), Supply::new(bits));
    let order = encoding.take("order")?.order(rank)?;
    let mut counts = |name| encoding.take(name)?.each(rank, Attribute::bits);
    let (mut own, lanes, warps) =
        (counts("sizePerThread")?, counts("threadsPerWarp")?, counts("warpsPerCTA")?);
    if let Some(k) = depth {
        own[k] = bits[k];
    }
    let [mut registers, lanes, warps] =
        [own, lanes, warps].map(|counts| supply.take(order.iter().map(|&it| (it, counts[it]))));
    registers.extend(supply.rest(order));
    Ok(Steps { registers, lanes, warps, operand: None })
}

/// The last two dimensions are a matrix, and one before them is a batch.
struct Mma {
    /// Each dimension with its bits of a warp's number, lowest first.
    warps: Vec<(usize, usize)>,
    /// Of the blocks of 8 columns in one instruction.
    block_bits: usize,
}

impl Mma {
    fn of(encoding: &mut Encoding, rank: usize) -> Result<Mma> {
        let version = encoding.take("versionMajor")?.integer()?;
        // From version 2 on it names the chip, and changes no layout.
        encoding.take("versionMinor")?.integer()?;
        if !matches!((version, rank), (2, 2 | 3) | (3, 2)) {
            let problem = format!("of version {version} is not modelled in {rank} dimensions");
            return Err(encoding
                .refusal(problem)
                .note("version 2 has 2 or 3, and version 3 has 2"));
        }
        let counts = encoding.take("warpsPerCTA")?.each(rank, Attribute::bits)?;
        let instruction = encoding.take("instrShape")?;
        let (order, block_bits) = match (
            version,
            &instruction.items()?.iter().map(Attribute::bits).collect::<Result<Vec<_>>>()?[..],
        ) {
            (2, [4, 3] | [0, 4, 3]) => ((0..rank).rev().collect(), 0),
            (3, &[4, columns @ 3..=8, _]) => (vec![0, 1], columns - 3),
            _ => {
                let message =
                    format!("this is no instruction of version {version} that cute-viz models");
                return Err(Diagnostic::new(message).at(&instruction.span));
            }
        };
        Ok(Mma { warps: order.into_iter().map(|it| (it, counts[it])).collect(), block_bits })
    }
}

fn accumulator(mma: &Mma, bits: &[usize]) -> Steps {
    let (rank, mut supply) = (bits.len(), Supply::new(bits));
    let (m, n) = (rank - 2, rank - 1);
    let pair = supply.take([(n, 1)]);
    let lanes = supply.take([(n, 2), (m, 3)]);
    let blocks = supply.take([(m, 1), (n, mma.block_bits)]);
    let warps = supply.take(mma.warps.iter().copied());
    Steps {
        registers: [pair, blocks, supply.rest((0..rank).rev())].concat(),
        lanes,
        warps,
        operand: None,
    }
}

/// Operand 0 is M x K, and operand 1 is K x N.
fn operand(encoding: &mut Encoding, bits: &[usize]) -> Result<Steps> {
    let (rank, mut supply) = (bits.len(), Supply::new(bits));
    let (is_a, k, outer) = match (encoding.take("opIdx")?.integer()?, rank) {
        (0, 2..) => (true, rank - 1, rank - 2),
        (1, 2..) => (false, rank - 2, rank - 1),
        _ => return Err(encoding.refusal("needs an opIdx of 0 or 1, and a matrix")),
    };
    let mut parent = encoding.take("parent")?.encoding()?;
    let steps = match parent.kind() {
        "blocked" => blocked(&mut parent, bits, Some(k))?,
        "nvidia_mma" | "mma" => {
            let mma = Mma::of(&mut parent, rank)?;
            let run = supply.take([(k, encoding.take("kWidth")?.bits()?)]);
            let lanes = supply.take([(k, 2), (outer, 3)]);
            let halves = supply.take([(outer, usize::from(is_a)), (k, 1)]);
            let rest_of_k = supply.rest([k]);
            // With K all handed out, the warps that the accumulator has along it repeat the operand.
            let warps = supply.take(mma.warps);
            let others = supply.rest((0..rank).rev());
            Steps {
                registers: [run, halves, rest_of_k, others].concat(),
                lanes,
                warps,
                operand: None,
            }
        }
        _ => return Err(parent.refusal("is no parent of an operand that cute-viz models")),
    };
    let operand = Some(if is_a { Operand::A } else { Operand::B });
    parent.finish(rank).map(|()| Steps { operand, ..steps })
}

/// A dimension of extent 1 changes no column-major index.
fn slice(encoding: &mut Encoding, bits: &[usize]) -> Result<Steps> {
    let dimension = encoding.take("dim")?.integer()? as usize;
    let Some((before, after)) = bits.split_at_checked(dimension) else {
        return Err(encoding.refusal(format!("has no dimension {dimension} to remove")));
    };
    let steps = steps(encoding.take("parent")?.encoding()?, &[before, &[0], after].concat())?;
    Ok(steps.without_repeated_registers())
}

/// The bases may be those of a larger or a smaller tensor.
fn linear(encoding: &mut Encoding, bits: &[usize]) -> Result<Steps> {
    let (rank, mut supply) = (bits.len(), Supply::new(bits));
    let mut moves = |name| -> Result<Vec<Option<(usize, usize)>>> {
        encoding.take(name)?.items()?.iter().map(|basis| single_move(basis, rank)).collect()
    };
    let all = [moves("register")?, moves("lane")?, moves("warp")?];
    let mut own = Vec::new();
    for dimension in 0..rank {
        let along = all.iter().flatten().flatten().filter(|(it, _)| *it == dimension);
        let mut used: Vec<usize> = along.map(|&(_, bit)| bit).collect();
        used.sort_unstable();
        if !used.iter().copied().eq(0..used.len()) {
            let problem = format!("repeats or leaves out a step along dimension {dimension}");
            return Err(encoding.refusal(problem));
        }
        own.push(supply.take([(dimension, used.len())]));
    }
    let step = |it: &Option<(usize, usize)>| it.map_or(0, |(dimension, bit)| own[dimension][bit]);
    let [_, lanes, warps] = all.each_ref().map(|moves| moves.iter().map(step).collect());
    // A register past the extent goes, and one that is written as a repeat stays.
    let kept = all[0].iter().filter(|it| it.is_none() || step(it) != 0);
    let mut order: Vec<usize> = all[0].iter().flatten().map(|&(dimension, _)| dimension).collect();
    order.extend((0..rank).rev());
    Ok(Steps {
        registers: kept.map(step).chain(supply.rest(order)).collect(),
        lanes,
        warps,
        operand: None,
    })
}

/// The dimension and the bit that a basis has, unless it is zero.
fn single_move(basis: &Attribute, rank: usize) -> Result<Option<(usize, usize)>> {
    let coordinate = basis.each(rank, Attribute::integer)?;
    match Vec::from_iter((0..rank).filter(|&it| coordinate[it] != 0))[..] {
        [] => Ok(None),
        [dimension] => Ok(Some((dimension, basis.items()?[dimension].bits()?))),
        _ => Err(Diagnostic::new("this basis steps along several dimensions")
            .at(&basis.span)
            .note("in #ttg.linear each is zero, or one power of two")),
    }
}
