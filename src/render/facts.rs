//! The facts of a layout in words, with diagrams of a swizzle's bits and of a layout's bit matrix.

use crate::algebra::{Cast, Layout, Swizzle};
use crate::analysis::facts::{Facts, OffsetFacts, coordinate};
use crate::analysis::properties::{Injectivity, MAX_LISTED, Run};
use crate::analysis::{bits, verdict};
use crate::hardware::SwizzleMode;

/// A label, and one or more lines.
pub(crate) type Row = (&'static str, String);

/// Labels in a column, with the lines of each row beside them.
pub(crate) fn aligned(rows: &[Row]) -> String {
    let width = rows.iter().map(|(label, _)| label.len()).max().unwrap_or(0) + 2;
    let lines = rows.iter().flat_map(|(label, text)| {
        let labels = std::iter::once(*label).chain(std::iter::repeat(""));
        labels
            .zip(text.lines())
            .map(|(label, line)| format!("{label:width$}{line}").trim_end().to_owned() + "\n")
    });
    lines.collect()
}

pub(crate) fn rows(facts: &Facts, element_bits: Option<i64>) -> Vec<Row> {
    let Facts { domain, size, .. } = facts;
    let extents: Vec<_> =
        domain.modes().iter().flat_map(Layout::size).map(|it| it.value().to_string()).collect();
    let mut rows = vec![
        (
            "shape",
            format!("{}: rank {}, depth {}", extents.join(" x "), domain.rank(), domain.depth()),
        ),
        ("size", with_bytes(*size, element_bits)),
    ];
    match (&facts.coshape, facts.cosize()) {
        (Some(shape), _) if shape.depth() > 0 => rows.push(("coshape", shape.to_string())),
        (_, cosize) => {
            rows.extend(cosize.map(|cosize| ("cosize", with_bytes(cosize, element_bits))))
        }
    }
    let injective = match facts.injectivity {
        Injectivity::Injective => "yes".to_owned(),
        Injectivity::Collides(first, second) => {
            let at = facts
                .offsets
                .as_ref()
                .map_or("one value".to_owned(), |it| it.map.at(first).to_string());
            format!(
                "no: {} and {} both give {at}",
                coordinate(domain, first),
                coordinate(domain, second)
            )
        }
        Injectivity::Undecided if facts.offsets.is_none() => {
            "not decided for this kind of layout".to_owned()
        }
        Injectivity::Undecided => format!("not decided within {MAX_LISTED} tries"),
    };
    rows.push(("injective", injective));
    let Some(offsets) = &facts.offsets else { return rows };
    rows.extend(span(offsets, *size).map(|text| ("offsets", text)));
    if let Some(length) = offsets.vector_length {
        rows.push(("contiguous", contiguity(offsets)));
        rows.push(("vector", vector(domain, length, element_bits)));
    }
    for swizzle in offsets.map.swizzles() {
        rows.push(("swizzle", of_swizzle(swizzle, element_bits)));
    }
    if let Some(columns) = offsets.bit_columns.as_deref().filter(|columns| !columns.is_empty()) {
        rows.push(("bit matrix", matrix(domain, columns)));
        rows.extend(
            bits::inverse(columns).map(|indices| ("in Triton", triton_bases(domain, &indices))),
        );
    }
    rows
}

fn with_bytes(elements: i64, element_bits: Option<i64>) -> String {
    match element_bits.map(|bits| (i128::from(elements) * i128::from(bits) + 7) / 8) {
        Some(bytes) => format!("{elements} ({bytes} B)"),
        None => elements.to_string(),
    }
}

fn span(offsets: &OffsetFacts, size: i64) -> Option<String> {
    let (least, greatest) = offsets.extremes?;
    let distinct = offsets.distinct.filter(|&distinct| distinct < size);
    let distinct = distinct.map_or(String::new(), |count| format!(", {count} distinct"));
    let gaps = match offsets.gaps() {
        Some(0) => ", with no gaps".to_owned(),
        Some(gaps) => format!(", with gaps: {gaps} unused"),
        None => String::new(),
    };
    Some(format!("{least} to {greatest}{distinct}{gaps}"))
}

fn contiguity(offsets: &OffsetFacts) -> String {
    let under = if offsets.map.swizzles().is_empty() { "" } else { ", before the swizzle" };
    match offsets.run {
        Run { length: 1, .. } => "no mode has the stride 1".to_owned(),
        Run { mode, length } => format!("runs of {length} along mode {mode}{under}"),
    }
}

fn vector(domain: &Layout, length: i64, element_bits: Option<i64>) -> String {
    let mut text = format!("{}, aligned and unbroken", verdict::count(length, "element"));
    if let Some(bits) =
        element_bits.map(|bits| bits.saturating_mul(length)).filter(|bits| bits % 8 == 0)
    {
        text += &format!(": instructions of up to {} B", (bits / 8).min(16));
    }
    let hidden = domain
        .flat_modes()
        .iter()
        .any(|it| it.stride.scale.value() == 1 && !it.stride.scale.is_static());
    if hidden && length > 1 {
        text += "\nbut CuTe cannot vectorize: the stride 1 is a run-time value";
    }
    text
}

/// A swizzle of elements: its bits, and what it is on bytes.
pub(crate) fn of_swizzle(swizzle: Swizzle, element_bits: Option<i64>) -> String {
    let range = |mask: i64| match (mask.trailing_zeros(), mask.checked_ilog2()) {
        (low, Some(high)) if low < high => format!("bits {low}-{high}"),
        (low, _) => format!("bit {low}"),
    };
    if swizzle.bits() == 0 {
        return format!("{swizzle} changes nothing");
    }
    let (source, target) = (swizzle.source_mask(), swizzle.target_mask());
    let cells = |cell: &dyn Fn(i64) -> String| {
        (0..swizzle.span_bits()).rev().map(|bit| format!("{:>3}", cell(bit))).collect::<String>()
    };
    let role = |bit: i64| match (source >> bit & 1, target >> bit & 1) {
        (1, _) => "Y".to_owned(),
        (_, 1) => "Z".to_owned(),
        _ => ".".to_owned(),
    };
    let mut text = format!(
        "{swizzle} on elements XORs {} into {}, and repeats every {}\nbit{}\n   {}   Z ^= Y\n",
        range(source),
        range(target),
        1_i64 << swizzle.span_bits(),
        cells(&|bit| bit.to_string()),
        cells(&role)
    );
    let in_bytes =
        |bits: i64| swizzle.recast(bits, 8).ok().filter(|it| it.bits() == swizzle.bits());
    text += &match element_bits {
        Some(bits) => match in_bytes(bits).map(|it| (it, SwizzleMode::of(it))) {
            Some((it, Some(mode))) => {
                format!(
                    "on bytes it is {it}: the hardware's {mode}, for tiles aligned to {} B",
                    mode.alignment_bytes()
                )
            }
            Some((it, None)) => format!("on bytes it is {it}, which is no mode of TMA or wgmma"),
            None => "it has no form on bytes".to_owned(),
        },
        None => {
            let form = |bits| Some(format!("{} for {bits}-bit elements", in_bytes(bits)?));
            format!(
                "on bytes it is {}",
                [8, 16, 32].into_iter().filter_map(form).collect::<Vec<_>>().join(", ")
            )
        }
    };
    text
}

/// A row for each bit of the offset, and a column for each bit of each mode's coordinate.
fn matrix(domain: &Layout, columns: &[i64]) -> String {
    let widths: Vec<usize> = domain
        .modes()
        .iter()
        .flat_map(Layout::size)
        .map(|it| it.value().ilog2() as usize)
        .collect();
    let line = |label: &str, part: &dyn Fn(usize, &[i64]) -> String| {
        let (mut text, mut rest) = (format!("{label:>10}"), columns);
        for (mode, &width) in widths.iter().enumerate().filter(|(_, width)| **width > 0) {
            let own;
            (own, rest) = rest.split_at(width);
            text += &format!(" |{:width$}", part(mode, own), width = (3 * width).max(8));
        }
        text + "\n"
    };
    let mut text = line("", &|mode, _| format!("  mode {mode}"));
    text += &line("offset bit", &|_, own| (0..own.len()).map(|bit| format!("{bit:>3}")).collect());
    for bit in 0..columns.iter().max().and_then(|most| most.checked_ilog2()).unwrap_or(0) + 1 {
        let entry = |column: &i64| if column >> bit & 1 == 1 { "  1" } else { "  ." };
        text += &line(&bit.to_string(), &|_, own| own.iter().map(entry).collect());
    }
    text
}

/// Triton states a shared-memory layout by the coordinate at each power-of-two offset.
fn triton_bases(domain: &Layout, indices: &[i64]) -> String {
    let basis = |&index: &i64| {
        format!("[{}]", coordinate(domain, index).trim_matches(['(', ')']).replace(',', ", "))
    };
    format!("offset = [{}]", indices.iter().map(basis).collect::<Vec<_>>().join(", "))
}
