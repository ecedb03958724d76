//! The blocks of lines that C++ and the Python DSL print for an atom, a tiled copy or a tiled MMA.

use super::log::{is_label, is_prose};
use super::{Piece, is_fence, span_of};
use crate::source::Span;

/// What a line of a block holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::read) enum Field {
    /// Nothing: a block may start here, and then has all the lines that follow.
    Heading,
    Thread,
    Tiler,
    Tiling,
    AtomThreads,
    AtomShape,
    /// One of the atom's (thread, value) layouts.
    AtomValues,
    Element,
}

/// How each line starts.
pub(in crate::read) type Lines = &'static [(&'static str, Field)];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::read) enum BlockKind {
    Copy,
    Mma,
}

use Field::*;

const FORMS: [(BlockKind, Lines); 4] = [
    (
        BlockKind::Copy,
        &[
            ("ThrCopy", Heading),
            ("ThrIdx", Thread),
            ("TiledCopy", Heading),
            ("Tiler_MN", Tiler),
            ("TiledLayout_TV", Tiling),
            ("Copy_Atom", Heading),
            ("ThrID", AtomThreads),
            ("ValLayoutSrc", AtomValues),
            ("ValLayoutDst", AtomValues),
            ("ValLayoutRef", AtomValues),
            ("ValueType", Element),
        ],
    ),
    (
        BlockKind::Mma,
        &[
            ("ThrMMA", Heading),
            ("Thr VMNK", Thread),
            ("TiledMMA", Heading),
            ("ThrLayoutVMNK", Tiling),
            ("PermutationMNK", Tiler),
            ("MMA_Atom", Heading),
            ("ThrID", AtomThreads),
            ("Shape_MNK", AtomShape),
            ("LayoutA_TV", AtomValues),
            ("LayoutB_TV", AtomValues),
            ("LayoutC_TV", AtomValues),
        ],
    ),
    (
        BlockKind::Copy,
        &[
            ("Tiled Copy", Heading),
            ("Tiler MN", Tiler),
            ("TV Layout tiled", Tiling),
            ("Copy Atom", Heading),
            ("ThrID", AtomThreads),
            ("TV Layout Src", AtomValues),
            ("TV Layout Dst", AtomValues),
            ("Value type", Element),
        ],
    ),
    (
        BlockKind::Mma,
        &[
            ("Tiled MMA", Heading),
            ("Thr Layout VMNK", Tiling),
            ("Permutation MNK", Tiler),
            ("MMA Atom", Heading),
            ("ThrID", AtomThreads),
            ("Shape MNK", AtomShape),
            ("TV Layout A", AtomValues),
            ("TV Layout B", AtomValues),
            ("TV Layout C", AtomValues),
        ],
    ),
];

/// Every block that can be printed.
pub(in crate::read) fn block_forms() -> impl Iterator<Item = (BlockKind, Lines)> {
    FORMS.into_iter().flat_map(|(kind, lines)| {
        let starts = (0..lines.len()).filter(|&at| lines[at].1 == Heading);
        starts.map(move |at| (kind, &lines[at..]))
    })
}

/// The whole blocks of a text.
pub(super) struct Blocks {
    /// Each block is one statement.
    pub pieces: Vec<Piece>,
    pub count: usize,
    /// Whether all other lines are prose.
    pub are_alone: bool,
}

pub(super) fn blocks_in(whole: &Span) -> Blocks {
    // Every block has this line, and most texts do not.
    let text = if whole.text().contains("ThrID") { whole.text() } else { "" };
    let lines = text.lines().map(str::trim);
    let lines: Vec<_> = lines.filter(|line| !line.is_empty() && !is_fence(line)).collect();
    let (mut blocks, mut rest) =
        (Blocks { pieces: Vec::new(), count: 0, are_alone: true }, &lines[..]);
    while let [line, later @ ..] = rest {
        let block = block_forms().find_map(|(_, form)| {
            let pairs = rest.get(..form.len())?.iter().zip(form);
            pairs.map(|(line, start)| without_prefix(line, *start)).collect::<Option<Vec<_>>>()
        });
        let Some(block) = block else {
            blocks.are_alone &= is_prose(line);
            rest = later;
            continue;
        };
        blocks.pieces.extend(block.iter().map(|line| Piece::Text(span_of(line, whole))));
        blocks.pieces.push(Piece::LineEnd);
        blocks.count += 1;
        rest = &rest[block.len()..];
    }
    blocks
}

/// The line from its own label on, if it has that label, and before it at most a log's.
fn without_prefix<'a>(line: &'a str, (label, field): (&str, Field)) -> Option<&'a str> {
    let (prefix, own) = line.split_at(line.rfind(label)?);
    let after = own[label.len()..].trim_start();
    let is_whole = if field == Heading { after.is_empty() } else { after.starts_with(':') };
    (is_whole && (prefix.is_empty() || is_label(prefix.trim_end()))).then_some(own)
}
