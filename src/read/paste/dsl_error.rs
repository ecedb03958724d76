//! The Python DSL's errors: a failed operation becomes its call, and a failed copy a diagnosis.

use super::{Piece, bracket_length, is_word_char, span_of, split_outside_brackets};
use crate::read::cpp::element_named;
use crate::source::{Diagnostic, ErrorKind, Span};

const DIVISIONS: [&str; 4] = ["logical_divide", "zipped_divide", "tiled_divide", "flat_divide"];

/// The call that failed, if the text reports a division or a composition.
pub(super) fn failed_call(whole: &Span) -> Option<Vec<Piece>> {
    let text = whole.text();
    let (function, operands) = match after(text, "failed to perform a valid division of") {
        Some(operands) => {
            // Other functions, such as local_tile, fail in a division that all four begin with.
            let is_named = |name: &&str| text.contains(&format!("`{name}` rejected"));
            (DIVISIONS.into_iter().find(is_named).unwrap_or(DIVISIONS[0]), operands)
        }
        None => ("composition", after(text, "unable to compute the following composition:")?),
    };
    let mut types = types_in(operands, "cute.").map(|it| span_of(it, whole));
    let (left, right) = (types.next()?, types.next()?);
    let implied = |word, span: &Span| Piece::Implied(word, span.clone());
    Some(vec![
        implied(function, &left),
        implied("(", &left),
        implied("!", &left),
        Piece::Text(left),
        implied(",", &right),
        implied("!", &right),
        Piece::Text(right.clone()),
        implied(")", &right),
    ])
}

/// What is wrong with the copy that the text reports.
pub(super) fn failed_copy(whole: &Span) -> Option<Diagnostic> {
    let text = after(whole.text(), "'cute.copy' op")?;
    misaligned(text).or_else(|| wrong_predicate(text)).or_else(|| scattered(text))
}

/// What follows these words, between any two of which the DSL may wrap the line.
fn after<'a>(text: &'a str, words: &str) -> Option<&'a str> {
    let first = words.split(' ').next()?;
    text.match_indices(first).find_map(|(at, _)| {
        words.split(' ').try_fold(&text[at..], |rest, word| rest.trim_start().strip_prefix(word))
    })
}

fn number_after(text: &str, words: &str) -> Option<i64> {
    let mut words = after(text, words)?.trim_start().split(|c| !is_word_char(c));
    words.next()?.parse().ok().filter(|&number| number > 0)
}

/// Each `name<...>` whose name starts with `prefix`.
fn types_in<'a>(mut text: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    std::iter::from_fn(move || {
        let from = &text[text.find(prefix)?..];
        let open = from.find('<')?;
        let (found, rest) = from.split_at(open + bracket_length(&from[open..])?);
        text = rest;
        Some(found)
    })
}

fn fields(spelled: &str) -> Vec<&str> {
    let inside = spelled.split_once('<').and_then(|(_, rest)| rest.strip_suffix('>'));
    split_outside_brackets(inside.unwrap_or_default())
}

/// A pointer of a copy, and the bits that it is known to be aligned to.
struct CopyPointer<'a> {
    side: &'static str,
    space: Option<&'a str>,
    aligned_bits: i64,
}

fn misaligned(text: &str) -> Option<Diagnostic> {
    let (before, _) = text.split_at(text.len() - after(text, "ptr alignment")?.len());
    let needed = number_after(text, "meet requirement (").or_else(|| atom_bits(text))?;
    let tensors = ["source", "destination"].into_iter().zip(types_in(text, "!cute.memref"));
    let tensors: Vec<_> = tensors.filter_map(|(side, it)| operand(side, it)).collect();
    let side = match before.split_whitespace().nth_back(2) {
        Some("S" | "src") => Some("source"),
        Some("D" | "dst") => Some("destination"),
        _ => None,
    };
    let stated = side.zip(number_after(text, "ptr alignment (")).map(|(side, aligned_bits)| {
        let space = tensors.iter().find(|it| it.side == side).and_then(|it| it.space);
        CopyPointer { side, space, aligned_bits }
    });
    let CopyPointer { side, space, aligned_bits } =
        stated.or_else(|| tensors.into_iter().find(|it| it.aligned_bits < needed))?;
    let (bytes, known) = (needed / 8, aligned_bits / 8);
    let mut error = Diagnostic::new(format!(
        "the copy moves {bytes} bytes at a time, but its {side} is known to be aligned to only {known}"
    ))
    .of_kind(ErrorKind::Misaligned)
    .note("the DSL tracks what it can prove: each slice and partition keeps only the alignment that all its strides share");
    if space != Some("smem") {
        error = error.help(format!(
            "in global memory, pass assumed_align={bytes} to from_dlpack or make_ptr, and promise \
             that run-time strides keep it, with mark_compact_shape_dynamic(mode, divisibility=N) \
             or cute.assume(stride, divby=N)"
        ));
    }
    if space != Some("gmem") {
        error = error.help(format!(
            "in shared memory, allocate with byte_alignment={bytes} or more, and keep each row a \
             multiple of {bytes} bytes, padding included"
        ));
    }
    let is_plain = text.contains("atom.universal_copy") && known > 0;
    let narrower = is_plain.then(|| format!("or move less, with num_bits_per_copy={aligned_bits}"));
    Some(narrower.into_iter().fold(error, Diagnostic::help))
}

/// What one thread moves through memory, by the atom's type.
fn atom_bits(text: &str) -> Option<i64> {
    let atom = types_in(text, "!cute_nvgpu.atom.").next()?;
    let width = fields(atom).into_iter().find_map(|it| it.strip_suffix('b')?.trim().parse().ok());
    width.or(after(atom, "num_matrices").map(|_| 128))
}

/// `!cute.memref<f16, smem, align<8>, "L">`. With no `align`, only the element's own is known.
fn operand<'a>(side: &'static str, memref: &'a str) -> Option<CopyPointer<'a>> {
    let fields = fields(memref);
    let stated = number_after(memref, "align<").map(|bytes| bytes.saturating_mul(8));
    let aligned_bits = stated.or_else(|| Some(element_named(fields[0])?.bits()))?;
    Some(CopyPointer { side, space: fields.get(1).copied(), aligned_bits })
}

/// The DSL prints a predicate's shape as (first mode, (the other modes)).
fn wrong_predicate(text: &str) -> Option<Diagnostic> {
    let modes_after = |words| -> Option<Vec<&str>> {
        let shape = after(text, words)?.trim_start();
        let mut modes = split_outside_brackets(inside(&shape[..bracket_length(shape)?])?);
        if let [first, others] = modes[..]
            && let Some(others) = inside(others)
        {
            modes = [vec![first], split_outside_brackets(others)].concat();
        }
        Some(modes)
    };
    let (wanted, found) = (modes_after("compatible shape with:")?, modes_after("predShape:")?);
    let [wanted_shape, found_shape] = [&wanted, &found].map(|it| format!("({})", it.join(",")));
    let cause = match wanted.iter().zip(&found).position(|(left, right)| left != right) {
        Some(0) => format!(
            "a predicate has one value for each instruction, not for each element: its mode 0 is \
             what is left of the tensors' mode 0 after the atom's values, here {}",
            wanted[0]
        ),
        Some(mode) if wanted.len() == found.len() => {
            format!(
                "mode {mode} must be the tensors' own, {}, and is {}",
                wanted[mode], found[mode]
            )
        }
        _ => format!("the tensors have {} modes, and the predicate {}", wanted.len(), found.len()),
    };
    let error = Diagnostic::new(format!(
        "the copy's predicate has the shape {found_shape}, where its tensors need {wanted_shape}"
    ));
    Some(error.of_kind(ErrorKind::Refused).note(cause).help(format!(
        "give the predicate the shape {wanted_shape}, with a stride of 0 in each mode that it does \
         not depend on, and slice it whenever you slice the tensors"
    )))
}

fn inside(tuple: &str) -> Option<&str> {
    tuple.strip_prefix('(')?.strip_suffix(')')
}

fn scattered(text: &str) -> Option<Diagnostic> {
    let length = number_after(text, "cannot vectorize copy to")?;
    let error = Diagnostic::new(format!(
        "the copy moves {length} adjacent elements at a time, but a thread's first {length} values \
         are not adjacent in the source or in the destination"
    ));
    Some(error.of_kind(ErrorKind::Refused).help(
        "lay the copy's values along the mode that has stride 1 in both tensors, or lower \
         num_bits_per_copy",
    ))
}
