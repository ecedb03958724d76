//! From the block of lines that is printed for an atom or its tiling, back to the object.

use super::ast::{Expr, ExprKind, Rebuild};
use super::parser::{Parser, parse};
use super::printed_dsl::element_named;
use crate::algebra::{Int, Layout, Shape, Tiler};
use crate::atoms::{
    AtomError, CopyAtom, MmaAtom, PrintedCopyAtom, ThrCopy, ThrMma, TiledCopy, TiledMma,
};
use crate::hardware::ElementType;
use crate::library::Value;
use crate::read::paste::{BlockKind, Field, block_forms};
use crate::source::{Diagnostic, Result};

impl Parser<'_> {
    pub(super) fn printed_block(&mut self) -> Result<Option<ExprKind>> {
        let start = self.position;
        // Every operand comes by here, and only a block starts with two names.
        if self.tokens.name(start).and(self.tokens.name(start + 1)).is_none() {
            return Ok(None);
        }
        let form = block_forms().find(|(_, lines)| {
            self.after_line_start(start, lines[0])
                .is_some_and(|next| self.after_line_start(next, lines[1]).is_some())
        });
        let Some((kind, lines)) = form else { return Ok(None) };
        let mut fields = Vec::new();
        for (number, &(label, field)) in lines.iter().enumerate() {
            self.position = self
                .after_line_start(self.position, (label, field))
                .ok_or_else(|| self.unexpected(&format!("the block's line `{label}`")))?;
            if field != Field::Heading {
                fields.push((field, self.block_value(field, lines.get(number + 1))?));
            }
        }
        let all = |wanted: &[Field]| -> Vec<Expr> {
            let of = |wanted| fields.iter().filter(move |(field, _)| field == wanted);
            wanted.iter().flat_map(of).map(|(_, value)| value.clone()).collect()
        };
        // Each layer is made of the one before it, and of its own lines.
        let [atom, tiled, slice]: [Rebuild; 3] = match kind {
            BlockKind::Copy => [copy_atom, tiled_copy, copy_slice],
            BlockKind::Mma => [mma_atom, mma_of_threads, mma_slice],
        };
        let own = [Field::Element, Field::AtomShape, Field::AtomThreads, Field::AtomValues];
        let mut built = ExprKind::Rebuilt(atom, all(&own));
        for (rebuild, own) in
            [(tiled, all(&[Field::Tiling, Field::Tiler])), (slice, all(&[Field::Thread]))]
        {
            if !own.is_empty() {
                built = ExprKind::Rebuilt(rebuild, [vec![self.node(start, built)], own].concat());
            }
        }
        Ok(Some(built))
    }

    /// The position after this label and its colon, if they are at `position`.
    fn after_line_start(&self, position: usize, (label, field): (&str, Field)) -> Option<usize> {
        let mut words = label.split(' ').chain((field != Field::Heading).then_some(":"));
        words.try_fold(position, |at, word| (self.tokens.text(at) == word).then_some(at + 1))
    }

    /// What stands before the `next` line's label.
    fn block_value(&mut self, field: Field, next: Option<&(&str, Field)>) -> Result<Expr> {
        let start = self.position;
        if field == Field::Element {
            let word = self.text(0);
            let width = word.strip_suffix('b').and_then(|bits| bits.parse().ok());
            let element = width.map_or_else(|| element_named(word), ElementType::unsigned);
            let element = element.ok_or_else(|| self.unexpected("a type of element"))?;
            self.position += 1;
            return Ok(self.node(start, ExprKind::Known(Box::new(Value::Type(element)))));
        }
        let end = match next {
            Some(&next) => self
                .tokens
                .top_level(start)
                .find(|&at| self.after_line_start(at, next).is_some())
                .ok_or_else(|| {
                    Diagnostic::new(format!("the block has no line `{}`", next.0))
                        .at(&self.tokens.end_span())
                        .help("paste it whole")
                })?,
            // A shape, a colon and a stride.
            None => self.tokens.top_level(start).nth(3).unwrap_or(self.tokens.len()),
        };
        // Only numbers are printed here, so blocks cannot nest.
        if let Some(word) =
            (start..end).find(|&at| self.tokens.name(at).is_some_and(|it| it != "_"))
        {
            self.position = word;
            return Err(self.unexpected("a layout, a shape or the block's next line"));
        }
        let value = parse(&self.tokens.slice(start..end), &|_| false)?;
        self.position = end;
        // In `(8:1)`, the parentheses are a tiler's own.
        let is_one_mode = self.tokens.text(start) == "("
            && self.tokens.after(start) == end
            && !matches!(value.kind, ExprKind::Tuple(_));
        Ok(if is_one_mode { self.node(start, ExprKind::Tuple(vec![value])) } else { value })
    }
}

/// (element, threads, source, destination), and from C++ the reference.
fn copy_atom(parts: &[Value]) -> Result<Value> {
    let printed = PrintedCopyAtom {
        element: parts[0].to()?,
        source: parts[2].to()?,
        destination: parts[3].to()?,
        reference: parts.get(4).map(Value::to).transpose()?,
    };
    Ok(printed.atom()?.into())
}

/// (atom, thread-value layout, tiler).
pub(super) fn tiled_copy(parts: &[Value]) -> Result<Value> {
    let (atom, thread_values, tiler): (CopyAtom, Layout, Tiler) =
        (parts[0].to()?, parts[1].to()?, parts[2].to()?);
    match TiledCopy::new(atom.clone(), thread_values.clone(), tiler.clone()) {
        // The DSL makes and prints these too.
        Err(AtomError::TooFewValues { .. } | AtomError::TooFewThreads { .. }) => {
            Ok(TiledCopy { atom, thread_values, tiler, made_for: Default::default() }.into())
        }
        copy => Ok(copy?.into()),
    }
}

/// The warning for a rebuilt copy that leaves its instructions partly idle.
pub(super) fn unfilled(value: &Value) -> Option<Diagnostic> {
    let Value::TiledCopy(copy) = value else { return None };
    let error =
        TiledCopy::new(copy.atom.clone(), copy.thread_values.clone(), copy.tiler.clone()).err()?;
    Some(
        Diagnostic::new(error.to_string())
            .note("C++ refuses this; the DSL gives each instruction values beyond its own"),
    )
}

fn copy_slice(parts: &[Value]) -> Result<Value> {
    Ok(ThrCopy { copy: parts[0].to()?, thread: Int::runtime(parts[1].to()?) }.into())
}

/// (shape, threads, A, B, C).
fn mma_atom(parts: &[Value]) -> Result<Value> {
    let shape: Shape = parts[0].to()?;
    let [m, n, k] = shape.leaves()[..] else { return Err(parts[0].mismatch("a shape (M,N,K)")) };
    let values = [parts[2].to()?, parts[3].to()?, parts[4].to()?];
    Ok(MmaAtom::printed([m, n, k].map(|extent| extent.value()), parts[1].to()?, values)?.into())
}

/// (atom, `ThrLayoutVMNK`, permutation).
fn mma_of_threads(parts: &[Value]) -> Result<Value> {
    Ok(TiledMma::with_threads(parts[0].to()?, parts[1].to()?, parts[2].to()?)?.into())
}

/// (tiled MMA, the thread's place in it).
fn mma_slice(parts: &[Value]) -> Result<Value> {
    let mma: TiledMma = parts[0].to()?;
    let threads: &Layout = &mma.threads;
    let thread = threads.apply(&parts[1].to()?)?.require_int("a thread's place")?;
    Ok(ThrMma::new(mma, Int::runtime(thread.value()))?.into())
}
