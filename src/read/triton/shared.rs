//! The layouts of buffers in shared memory, as strides under swizzles.

use super::registers::Supply;
use super::syntax::{Attribute, Encoding, Type, bits_of};
use crate::algebra::{AnyLayout, Int, Layout, Offset, Swizzle};
use crate::atoms::{Engine, Pointer, Space, Tensor, dimensions, mode_of_bits};
use crate::hardware::{ElementType, SwizzleMode};
use crate::source::{Diagnostic, Result};

/// TMA's boxes have up to 256 elements each way.
const BOX_BITS: usize = 8;

/// What a memdesc is, besides a tensor.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Memdesc {
    /// Whether its first dimension counts stages.
    pub has_stages: bool,
    pub is_padded: bool,
    /// Whether it is only part of its buffer's stages, or of each stage.
    pub is_slice: bool,
}

/// Where the elements of one stage lie.
#[derive(Default)]
struct Placement {
    /// The step in the column-major index of each bit of an offset, before padding and swizzles.
    steps: Vec<i64>,
    /// Each interval with its padding.
    paddings: Vec<[i64; 2]>,
    /// Of elements, applied from the last to the first.
    swizzles: Vec<Swizzle>,
    of_bytes: Option<Swizzle>,
}

/// `origin` is where a slice starts, if that is known.
pub(super) fn of_memdesc(
    memdesc: Type,
    element: ElementType,
    origin: Option<&[i64]>,
) -> Result<(Tensor, Memdesc)> {
    let Type { shape, encodings, allocation, .. } = memdesc;
    let mut encodings = encodings.into_iter();
    let mut encoding = encodings.next().ok_or_else(super::no_layout)?;
    if let Some(space) = encodings.find(|it| it.kind() != "shared_memory") {
        return Err(
            space.refusal("is not shared memory, the only space whose memdescs cute-viz reads")
        );
    }
    if element.bits() < 8 {
        return Err(Diagnostic::new("a memdesc of elements narrower than a byte is not modelled"));
    }
    let rank = rank_of(&encoding)?;
    let (stages, own) = shape.split_at(shape.len().saturating_sub(rank));
    let allocation = allocation.unwrap_or_else(|| shape.clone());
    let whole = &allocation[allocation.len().saturating_sub(rank)..];
    let fits = allocation.len() >= shape.len()
        && shape.iter().rev().zip(allocation.iter().rev()).all(|(own, whole)| own <= whole);
    if own.len() != rank || stages.len() > 1 || stages.contains(&0) || !fits {
        let problem = format!("has {rank} dimensions, and does not fit {}", dimensions(&shape));
        return Err(encoding.refusal(problem));
    }
    let (own_bits, bits) = (super::bits_of_shape(own)?, super::bits_of_shape(whole)?);
    let placement = placement(&mut encoding, &bits, &element)?;
    let size = 1 << placement.steps.len();
    if !stages.is_empty() && placement.paddings.iter().any(|&[interval, _]| interval > size) {
        return Err(encoding.refusal("pads only after several stages, which is not modelled"));
    }
    encoding.finish(rank)?;

    let offset = |index: i64| {
        let bits = placement.steps.iter().enumerate().filter(|(_, step)| *step & index != 0);
        placement.padded(bits.map(|(bit, _)| 1 << bit).sum())
    };
    let mut supply = Supply::new(&bits);
    let mode = |dimension: usize| {
        let steps = supply.take([(dimension, own_bits[dimension])]);
        mode_of_bits(&steps.into_iter().map(offset).collect::<Vec<_>>())
    };
    let stage = stages.iter().map(|&count| Layout::fixed(count, placement.padded(size)));
    let domain = Layout::from_modes(stage.chain((0..rank).map(mode)));
    // One stage that is taken by its index counts as a buffer of its own.
    let buffer = &allocation[allocation.len() - shape.len()..];
    let is_slice = buffer != shape;
    let [stage, index] = if is_slice { slice_start(&shape, buffer, rank, origin)? } else { [0, 0] };
    let start = stage * placement.padded(size) + offset(index);
    let facts = Memdesc {
        has_stages: !stages.is_empty(),
        is_padded: !placement.paddings.is_empty(),
        is_slice,
    };
    Ok((placement.tensor(element, start, domain)?, facts))
}

/// The stage at which a slice starts, and the column-major index in it. A stage has `rank` dimensions.
fn slice_start(
    own: &[i64],
    whole: &[i64],
    rank: usize,
    origin: Option<&[i64]>,
) -> Result<[i64; 2]> {
    let origin = origin.and_then(|it| it.get(it.len().checked_sub(own.len())?..)).ok_or_else(|| {
        let [own, whole] = [own, whole].map(dimensions);
        Diagnostic::new(format!("this is a slice of {own} in {whole}, and its type does not say where"))
            .help("give the `ttg.memdesc_subslice` that cuts it from the whole: its name, or its line")
    })?;
    let in_stage = own.len() - rank..own.len();
    if in_stage.clone().any(|it| origin[it] % own[it] != 0)
        || (0..own.len()).any(|it| origin[it] + own[it] > whole[it])
    {
        return Err(Diagnostic::new("a slice starts at a multiple of its shape, inside the whole"));
    }
    let stage = if own.len() > rank { origin[0] } else { 0 };
    Ok([stage, in_stage.rfold(0, |index, it| index * whole[it] + origin[it])])
}

impl Placement {
    fn padded(&self, offset: i64) -> i64 {
        offset + self.paddings.iter().map(|[interval, pad]| offset / interval * pad).sum::<i64>()
    }

    fn tensor(&self, element: ElementType, start: i64, domain: Layout) -> Result<Tensor> {
        let mut pointer = Pointer::new(Space::Shared, element);
        let swizzled = AnyLayout::swizzled(&self.swizzles, domain.clone());
        let layout = match swizzled.as_composed() {
            Some(it) => {
                AnyLayout::composed(it.outer.clone(), Offset::Int(Int::fixed(start)), domain)
            }
            None => {
                pointer.offset_bits = start * pointer.element.bits();
                swizzled
            }
        };
        let pointer = self.of_bytes.into_iter().fold(pointer, Pointer::swizzled);
        Ok(Tensor::new(Engine::Pointer(pointer), layout)?)
    }
}

fn rank_of(encoding: &Encoding) -> Result<usize> {
    let mut encoding = encoding.clone();
    if let Some(list) = encoding.optional("order").or_else(|| encoding.optional("CTAOrder")) {
        return Ok(list.items()?.len());
    }
    match (encoding.optional("offset"), encoding.optional("rank")) {
        (Some(bases), _) => bases.items()?.first().map_or(Ok(1), |it| Ok(it.items()?.len())),
        (_, Some(rank)) => Ok(rank.integer()? as usize),
        _ => Ok(2),
    }
}

fn placement(encoding: &mut Encoding, bits: &[usize], element: &ElementType) -> Result<Placement> {
    match encoding.kind() {
        _ if bits.is_empty() => Err(encoding.refusal("has no dimension")),
        "swizzled_shared" | "shared" => swizzled(encoding, bits),
        "nvmma_shared" => nvmma(encoding, bits, element),
        "padded_shared" => padded(encoding, bits),
        "shared_linear" => linear(encoding, bits),
        _ => Err(encoding
            .refusal("is no layout of shared memory that cute-viz models")
            .help("it reads swizzled_shared, nvmma_shared, padded_shared and shared_linear")),
    }
}

/// Every `perPhase` rows share a phase, which is XORed into the number of each vector in them.
fn swizzled(encoding: &mut Encoding, bits: &[usize]) -> Result<Placement> {
    if encoding.optional("hasLeadingOffset").map(|it| it.boolean()).transpose()? == Some(true) {
        return Err(encoding.refusal("with hasLeadingOffset is not modelled").help(
            "later releases write #ttg.nvmma_shared, with a swizzlingByteWidth of 16 * maxPhase",
        ));
    }
    let order = encoding.take("order")?.order(bits.len())?;
    let mut field = |name| Ok::<_, Diagnostic>(encoding.take(name)?.bits()? as i64);
    let (vector, per_phase, phases) = (field("vec")?, field("perPhase")?, field("maxPhase")?);
    let [columns, rows] = [0, 1].map(|it| order.get(it).map_or(0, |&it| bits[it] as i64));
    let changed = phases.min(columns - vector).min(rows - per_phase);
    let swizzle =
        (changed > 0).then(|| Swizzle::new(changed, vector, columns + per_phase - vector));
    Ok(Placement {
        steps: Supply::new(bits).rest(order),
        swizzles: Vec::from_iter(swizzle.transpose()?),
        ..Placement::default()
    })
}

/// TMA's boxes, one after another. Each is row-major, with rows as long as the swizzle's lines.
fn nvmma(encoding: &mut Encoding, bits: &[usize], element: &ElementType) -> Result<Placement> {
    let (rank, line_bytes) = (bits.len(), encoding.take("swizzlingByteWidth")?.integer()?);
    let is_transposed = encoding.take("transposed")?.boolean()?;
    encoding.optional("rank");
    if encoding.take("elementBitWidth")?.integer()? != element.bits() {
        return Err(
            encoding.refusal(format!("is not for the type's {}-bit elements", element.bits()))
        );
    }
    if encoding.optional("fp4Padded").map(|it| it.boolean()).transpose()? == Some(true) {
        return Err(encoding.refusal("with fp4Padded is not modelled"));
    }
    if is_transposed && rank > 2 {
        return Err(encoding.refusal("is modelled as transposed only for a matrix"));
    }
    let mut in_box: Vec<_> = (0..rank).rev().map(|it| (it, bits[it].min(BOX_BITS))).collect();
    in_box.rotate_right(usize::from(is_transposed));
    let of_bytes = match line_bytes {
        0 => None,
        32 | 64 | 128 => {
            let line = 8 * line_bytes / element.bits();
            let rows: usize = in_box[1..].iter().map(|(_, bits)| bits).sum();
            if 1 << bits[in_box[0].0] < line || rows < 3 {
                return Err(encoding.refusal(format!("needs 8 rows of {line} elements at least")));
            }
            in_box[0].1 = line.ilog2() as usize;
            Some(SwizzleMode::lines_of(line_bytes).swizzle())
        }
        _ => return Err(encoding.refusal("needs a swizzlingByteWidth of 0, 32, 64 or 128")),
    };
    let mut supply = Supply::new(bits);
    let steps = [supply.take(in_box), supply.rest(0..rank)].concat();
    Ok(Placement { steps, of_bytes, ..Placement::default() })
}

fn padded(encoding: &mut Encoding, bits: &[usize]) -> Result<Placement> {
    let mut paddings = std::mem::take(&mut encoding.paddings);
    let count = paddings.len();
    paddings.sort_unstable();
    paddings.dedup_by_key(|[interval, _]| *interval);
    let is_usable = |&number: &i64| bits_of(number).is_some_and(|it| it <= super::MAX_BITS);
    if count == 0 || paddings.len() < count || !paddings.as_flattened().iter().all(is_usable) {
        return Err(
            encoding.refusal("needs distinct intervals and paddings that are powers of two")
        );
    }
    let Some(order) = encoding.optional("order") else {
        let placement = linear(encoding, bits)?;
        if !placement.swizzles.is_empty() {
            return Err(encoding.refusal("needs each basis to be one power of two"));
        }
        return Ok(Placement { paddings, ..placement });
    };
    if let Some(shape) = encoding.optional("shape")
        && shape.each(bits.len(), Attribute::bits)? != bits
    {
        return Err(Diagnostic::new("this is not the shape of the memdesc").at(&shape.span));
    }
    let steps = Supply::new(bits).rest(order.order(bits.len())?);
    Ok(Placement { steps, paddings, ..Placement::default() })
}

/// The bases give the index at each bit of an offset. XORing one into others until each has a single
/// bit leaves strides, and every such step is a swizzle of one bit.
fn linear(encoding: &mut Encoding, bits: &[usize]) -> Result<Placement> {
    encoding.optional("alignment").map(|it| it.bits()).transpose()?;
    let mut steps = encoding.take("offset")?.bases(bits)?;
    let ambiguous = || encoding.refusal("does not give each element one offset");
    if steps.len() != bits.iter().sum::<usize>() {
        return Err(ambiguous());
    }
    // Each as the distance, and the bit of an offset that changes.
    let (mut xors, mut claimed) = (Vec::new(), 0);
    for to in 0..steps.len() {
        let free = Some(steps[to] & !claimed).filter(|&it| it != 0).ok_or_else(ambiguous)?;
        let bit = free & -free;
        claimed |= bit;
        for from in (0..steps.len()).filter(|&from| from != to) {
            if steps[from] & bit != 0 {
                steps[from] ^= steps[to];
                xors.push((from as i64 - to as i64, to as i64));
            }
        }
    }
    let mut swizzles: Vec<Swizzle> = Vec::new();
    for (shift, to) in xors {
        let next = Swizzle::new(1, to.min(to + shift), shift)?;
        match swizzles.last_mut() {
            Some(last) if let Ok(both) = last.merge(next) => *last = both,
            _ => swizzles.push(next),
        }
    }
    Ok(Placement { steps, swizzles, ..Placement::default() })
}
