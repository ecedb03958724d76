//! A tile with its type, its place and its accesses: what `banks`, `sectors`, `solve` and `verify`
//! are asked about.

use std::sync::Arc;

use super::accesses::ReadAccess;
use super::reading::Reading;
use super::shorthand::shorthand;
use super::{AccessRequest, Input};
use crate::algebra::{AnyLayout, Layout};
use crate::analysis::faults::{Conditions, Fault, FaultKind, Frame};
use crate::analysis::{
    Access, AccessError, AccessedTile, BulkRequest, GivenAccess, Pattern, Tile, Via, other_atoms,
    subscripts, verdict,
};
use crate::atoms::{Engine, Place, Pointer, Side, Space, Tensor, dimensions};
use crate::hardware::ValueType;
use crate::hardware::{ElementType, Memory};
use crate::library::{Marks, Value, Warning, WarningKind};
use crate::read::triton::Memdesc;
use crate::read::{CArray, Evaluated, Session};
use crate::source::{Diagnostic, Result, Source, Span};

/// All is evaluated, and no access is checked against the layout yet.
#[derive(Clone, Debug)]
pub(crate) struct GivenTile {
    pub(super) tile: Arc<Tile>,
    pub(super) accesses: Vec<(GivenAccess, Span)>,
    pub(super) conditions: Conditions,
    pub(super) marks: Marks,
    /// The layout that reads go through, unless they have a view of their own.
    read_layout: Option<Via>,
    /// How the user declared it, if as a C array.
    pub(super) array: Option<CArray>,
    /// If it is one of Triton's.
    pub(super) memdesc: Option<Memdesc>,
}

/// Who says what the elements are, and what they say.
type Typings = Vec<(String, ElementType)>;

impl Input {
    /// Evaluates the accesses, and settles the type of the elements.
    pub fn tile(&mut self, tile: &Evaluated, request: &AccessRequest) -> Result<GivenTile> {
        let memdesc = self.session.memdesc(tile);
        let tile = &self.as_tile(tile)?;
        let (mut types, array) = (Typings::new(), self.session.array(tile).cloned());
        if let Some(text) = &request.dtype {
            types.push(("--dtype".to_owned(), self.element_type(text)?));
        }
        let read = request.accesses.iter().map(|(side, text)| self.access(*side, text, request));
        let read = read.collect::<Result<Vec<_>>>()?;
        for ReadAccess { pattern, span, .. } in &read {
            if let Pattern::Copy(copy) = pattern {
                let element = copy.atom.require_element("an access");
                let element = element.map_err(|error| Diagnostic::from(error).at(span))?;
                types.push((format!("the copy `{}`", span.excerpt()), element.clone()));
            } else if let Pattern::Distributed { tensor, .. } = pattern {
                let who = format!("`{}`, a tensor of {},", span.excerpt(), tensor.element);
                types.push((who, tensor.element.clone()));
            } else if let Pattern::Tma(BulkRequest { printed: Some((_, element)), .. }) = pattern
                && !matches!(tile.value, Value::Tensor(_))
            {
                types.push(("the TMA atom".to_owned(), element.clone()));
            }
        }
        require_nvidia(&self.session)?;
        let is_bare_core =
            |it: &&ReadAccess| matches!(it.pattern, Pattern::Descriptor(_)) && it.view.is_none();
        if let Some(core) = read.iter().find(is_bare_core).filter(|_| memdesc.is_some()) {
            let error = Diagnostic::new("a memdesc does not say which of its dimensions is K");
            return Err(error.at(&core.span).help("add `via LAYOUT`, with the modes (M or N, K)"));
        }
        self.check_names(array.as_ref(), &read, request)?;
        let placed = |input: &Input, reading| -> Result<GivenTile> {
            let element = agreed(&types).ok();
            let own = element.map_or(Ok(tile.clone()), |it| input.read_as(reading, tile, &it))?;
            let own = typed(&own.value, types.clone(), None).map_err(|it| it.at(&tile.span))?;
            let given = |((side, text), read): (&(Side, String), &ReadAccess)| {
                let view = |view| {
                    in_memory_of(
                        &own,
                        &input.read_as(reading, &input.as_tile(view)?, &own.element)?,
                    )
                };
                let via = read.view.as_ref().map(view).transpose()?;
                let via = via.map(|view| Via::of_offsets(&own, view));
                let name = read.name(text);
                let mut pattern = read.pattern.clone();
                if let Pattern::Distributed { is_padded, .. } = &mut pattern {
                    let seen = read.view.as_ref().and_then(|view| input.session.memdesc(view));
                    *is_padded = seen.or(memdesc).is_some_and(|it| it.is_padded);
                }
                Ok((GivenAccess { name, side: *side, pattern, via }, read.span.clone()))
            };
            Ok(GivenTile {
                memdesc,
                accesses: request.accesses.iter().zip(&read).map(given).collect::<Result<_>>()?,
                tile: Arc::new(own),
                conditions: Conditions {
                    is_predicated: request.is_predicated,
                    ..input.conditions()
                },
                marks: input.marks(),
                read_layout: None,
                array: array.clone(),
            })
        };
        let layouts: Vec<_> =
            [tile].into_iter().chain(read.iter().flat_map(|it| &it.view)).collect();
        let given = placed(self, Reading::Bytes)?;
        self.warn_of_reading(&layouts, &given.tile.element, |it| placed(it, Reading::Elements));
        Ok(given)
    }

    /// Triton has the stages of a buffer first, and every access here takes them to be last.
    fn as_tile(&self, layout: &Evaluated) -> Result<Evaluated> {
        if let Value::Distributed(_) = layout.value {
            let error = Diagnostic::new("this tensor is in registers, and a tile is in memory");
            return Err(error
                .at(&layout.span)
                .help("give a memdesc as the tile, and this with --read or --write"));
        }
        let has_stages = self.session.memdesc(layout).is_some_and(|it| it.has_stages);
        if has_stages { with_stages_last(layout) } else { Ok(layout.clone()) }
    }

    /// Refuses subscripts of another array than the tile, and a `--block` that nothing uses.
    fn check_names(
        &mut self,
        array: Option<&CArray>,
        read: &[ReadAccess],
        request: &AccessRequest,
    ) -> Result<()> {
        if request.block.is_some() && read.iter().all(|it| it.array.is_none()) {
            let message =
                "--block is not used: only an index expression, such as s[tid][0], takes it";
            self.warn(WarningKind::Unused, Diagnostic::new(message));
        }
        let mut names =
            read.iter().filter(|it| it.view.is_none()).filter_map(|it| it.array.as_ref());
        match array.and_then(|own| Some((own, names.find(|name| name.text() != own.name)?))) {
            Some((own, other)) => {
                let message = format!(
                    "the tile is `{}`, and this is an element of `{}`",
                    own.name,
                    other.text()
                );
                Err(Diagnostic::new(message).at(other).help("judge one array at a time"))
            }
            None => Ok(()),
        }
    }

    /// `given`, read through another layout of the same coordinates.
    pub fn read_through(&mut self, given: GivenTile, layout: Source) -> Result<GivenTile> {
        let layout = self.session.evaluate(layout)?;
        let (layout, element) = (self.as_tile(&layout)?, given.tile.element.clone());
        require_nvidia(&self.session)?;
        self.warn_of_reading(&[&layout], &element, |it| it.through(given.clone(), &layout));
        self.through(given, &self.read_as(Reading::Bytes, &layout, &element)?)
    }

    fn through(&self, mut given: GivenTile, layout: &Evaluated) -> Result<GivenTile> {
        let other = in_memory_of(&given.tile, layout)?;
        if other.extents != given.tile.extents {
            let [its, own] = [&other, &given.tile].map(|tile| dimensions(&tile.extents));
            let message = format!("the layout to read through is {its}, but the tile is {own}");
            let help = "both must take the same coordinates; `ACCESS via LAYOUT` takes any shape";
            return Err(Diagnostic::new(message).at(&layout.span).help(help));
        }
        let reads = || given.accesses.iter().filter(|(it, _)| it.side == Side::Source);
        if reads().count() > 0 && reads().all(|(it, _)| it.via.is_some()) {
            let error =
                Diagnostic::new("--read-layout is given, but every read has a view of its own");
            return Err(error.help("leave out one of the two"));
        }
        let via = Via::of_coordinates(other);
        for (access, _) in given.accesses.iter_mut().filter(|(it, _)| it.side == Side::Source) {
            access.via.get_or_insert_with(|| via.clone());
        }
        given.conditions.faults = self.conditions().faults;
        Ok(GivenTile { read_layout: Some(via), marks: self.marks(), ..given })
    }

    pub(super) fn conditions(&self) -> Conditions {
        conditions_of(&self.session)
    }
}

/// Any layout may be computed from an atom's, so one that is evaluated at all counts.
pub(super) fn require_nvidia(session: &Session) -> Result<()> {
    let Some(atom) = session.amd_atom() else { return Ok(()) };
    let message = format!("{} is for AMD's GPUs, whose memory cute-viz does not model", atom.name);
    Err(Diagnostic::new(message)
        .note("its rules for banks and sectors are NVIDIA's; AMD's differ, and have not been measured")
        .help("`print` draws AMD's atoms, and `convert` compares their registers"))
}

/// A tensor with its first mode moved to the end.
pub(super) fn with_stages_last(Evaluated { value, span }: &Evaluated) -> Result<Evaluated> {
    let tensor = value.to::<Tensor>()?.lift(|layout| {
        let mut modes = layout.modes();
        modes.rotate_left(1);
        Ok(Layout::from_modes(modes))
    })?;
    Ok(Evaluated { value: tensor.into(), span: span.clone() })
}

pub(super) fn conditions_of(session: &Session) -> Conditions {
    let fault = |assertion: &Diagnostic| {
        let frame = |span: &Span| Frame { file: span.source.name.clone(), line: span.line() };
        let help = "choose a configuration that the source allows";
        let fault = Fault::new(FaultKind::StaticAssert, assertion.message().to_owned(), help);
        Fault { frames: assertion.span().map(frame).into_iter().collect(), ..fault }
    };
    let faults = session.failed_assertions().map(fault).collect();
    Conditions { arch: session.settings().arch, is_predicated: false, faults }
}

impl GivenTile {
    pub(super) fn new(
        tile: Arc<Tile>,
        accesses: Vec<(GivenAccess, Span)>,
        conditions: Conditions,
        marks: Marks,
    ) -> GivenTile {
        GivenTile {
            tile,
            accesses,
            conditions,
            marks,
            read_layout: None,
            array: None,
            memdesc: None,
        }
    }

    pub fn has_accesses(&self) -> bool {
        !self.accesses.is_empty()
    }

    /// Checks each access on the tile.
    pub(super) fn accessed(&self, memory: Memory) -> Result<AccessedTile> {
        let made = |(given, span): &(GivenAccess, Span)| {
            given.on(&self.tile, memory).map_err(|error| {
                let is_of_fit = !matches!(
                    error,
                    AccessError::WrongSide { .. }
                        | AccessError::AsyncRead
                        | AccessError::NotGlobal { .. }
                );
                let others = is_of_fit.then(|| {
                    other_atoms::for_tile(given, &self.tile, memory, self.conditions.arch)
                });
                others.into_iter().flatten().fold(self.refusal(error).at(span), Diagnostic::help)
            })
        };
        let accesses = self.accesses.iter().map(made).collect::<Result<_>>()?;
        Ok(AccessedTile { tile: self.tile.clone(), accesses })
    }

    /// The first of these shorthands that the tile allows, or why it does not allow the last.
    pub(super) fn first_of(
        &self,
        side: Side,
        shorthands: &[&str],
        memory: Memory,
    ) -> std::result::Result<Access, AccessError> {
        let made = |name: &str| {
            let pattern = shorthand(name).and_then(Result::ok).expect("a shorthand that exists");
            let via = self.read_layout.clone().filter(|_| side == Side::Source);
            GivenAccess { name: name.to_owned(), side, pattern, via }.on(&self.tile, memory)
        };
        shorthands[1..]
            .iter()
            .fold(made(shorthands[0]), |first, name| first.or_else(|_| made(name)))
    }

    /// Rows and columns, an element at a time, or a byte where elements are narrower.
    pub(super) fn plain_sweeps(&self) -> [&'static str; 2] {
        if self.tile.element.bits() < 8 { ["rows:1", "columns:1"] } else { ["rows", "columns"] }
    }

    pub(super) fn refusal(&self, error: AccessError) -> Diagnostic {
        Diagnostic::from(error).map_text(|text| self.marks.spell(text))
    }

    /// What the accesses, once made, do that their user may not mean.
    pub(super) fn warnings(&self, accessed: &AccessedTile) -> Vec<Warning> {
        let mut found = Vec::new();
        for (access, (_, span)) in accessed.accesses.iter().zip(&self.accesses) {
            found.extend(partial_cover(access).map(|warning| warning.at(span)));
            found.extend(subscripts::mergeable_bytes(access, &accessed.accesses).map(|bytes| {
                let message = format!("ptxas may merge neighbouring elements into vectors of {bytes} bytes; they are counted as written");
                let help = format!("to count the vectors, give the first of each with :{bytes}; `cute-viz audit` counts the compiled kernel");
                Diagnostic::new(message).at(span).help(help)
            }));
            found.extend(verdict::partial_transpose(access).map(|message| {
                Diagnostic::new(message)
                    .at(span)
                    .note("this is no transpose of the elements themselves")
            }));
        }
        found
            .into_iter()
            .map(|diagnostic| Warning { kind: WarningKind::Surprise, diagnostic })
            .collect()
    }
}

/// A layout of threads is easily given where a (thread, value) layout is expected.
fn partial_cover(access: &Access) -> Option<Diagnostic> {
    let Pattern::ThreadValues(_) = access.given.pattern else { return None };
    let coverage = access.coverage();
    let (moved, size) = (coverage.iter().filter(|&&is_moved| is_moved).count(), coverage.len());
    (moved < size).then(|| {
        Diagnostic::new(format!(
            "as a (thread, value) layout, this reaches only {moved} of the tile's {size} elements"
        ))
        .help("if it is a layout of threads, as local_partition takes, write threads: before it")
    })
}

/// Another layout in the memory of `tile`.
fn in_memory_of(tile: &Tile, layout: &Evaluated) -> Result<Tile> {
    let types = vec![("the tile".to_owned(), tile.element.clone())];
    typed(&layout.value, types, Some(tile.pointer())).map_err(|error| error.at(&layout.span))
}

/// With `beside`, the tile lies in that pointer's buffer; and a bare layout, at that pointer.
fn typed(value: &Value, mut types: Typings, beside: Option<&Pointer>) -> Result<Tile> {
    if let Some(found) = sparse_type(value) {
        let (sparsity, stored) = (found.sparsity, &found.stored);
        let tensor = match value {
            Value::Tensor(_) => "TILE".to_owned(),
            _ => format!("make_tensor(make_smem_ptr<{found}>(nullptr), TILE)"),
        };
        let message = format!("this tile has {sparsity} logical elements at each address");
        let help = format!("accesses move what is stored: give recast<{stored}>({tensor})");
        return Err(Diagnostic::new(message).help(help));
    }
    let (layout, own): (AnyLayout, _) = match value {
        Value::Tensor(tensor) if matches!(tensor.engine, Engine::Descriptor(..)) => {
            return Err(Diagnostic::new(
                "this tensor holds descriptors, and not a tile's elements",
            )
            .help("give the shared tensor that the fragment is made from"));
        }
        Value::Tensor(tensor) => match tensor.engine.as_pointer() {
            Some(pointer) => (tensor.layout.clone(), Some((tensor, pointer))),
            None => (tensor.offsets()?, None),
        },
        _ => (value.to()?, None),
    };
    layout.domain().map_err(|_| value.mismatch("a layout"))?;
    types.extend(own.map(|(_, pointer)| ("the tensor".to_owned(), pointer.element.clone())));
    let flagged = layout.pointer_flag().and_then(|flag| ElementType::unsigned(flag.element_bits));
    types.extend(flagged.map(|element| ("the tile's pointer".to_owned(), element)));
    let element = agreed(&types)?;
    Ok(match (own, beside) {
        (Some((tensor, _)), None) => Tile::of_tensor((**tensor).clone())?,
        (Some((tensor, pointer)), Some(other)) => {
            let moved = match (other.place, pointer.place) {
                (Place::At(address), _) => pointer.clone().counted_from(address),
                (_, Place::At(_)) => {
                    let message = "this has an address and the tile has none, so where it lies in the tile is not known";
                    return Err(Diagnostic::new(message)
                        .help("give the tile's pointer too, or this layout alone"));
                }
                (place, Place::Unknown) | (_, place) => Pointer { place, ..pointer.clone() },
            };
            Tile::of_tensor(
                tensor.with_pointer(pointer.swizzle.into_iter().fold(moved, Pointer::swizzled)),
            )?
        }
        (None, Some(other)) => {
            Tile::new(Pointer { space: Space::Shared, swizzle: None, ..other.clone() }, layout)?
        }
        (None, None) => Tile::new(Pointer::new(Space::Shared, element), layout)?,
    })
}

/// What a sparse tensor holds, or a layout with a sparse pointer's flag.
pub(super) fn sparse_type(value: &Value) -> Option<ValueType> {
    match value {
        Value::Tensor(tensor) => tensor.value_type().filter(|it| it.as_dense().is_none()),
        Value::Layout(layout) => {
            ValueType::of_flag(layout.pointer_flag()?).filter(|it| it.as_dense().is_none())
        }
        _ => None,
    }
}

/// Only the widths must agree.
fn agreed(types: &Typings) -> Result<ElementType> {
    let Some((first, element)) = types.first() else {
        return Err(Diagnostic::new(
            "the tile's elements have no type, and addresses depend on it",
        )
        .help("give it with --dtype, as in --dtype f16"));
    };
    if let Some((other, its)) = types.iter().find(|(_, its)| its.bits() != element.bits()) {
        let (bits, other_bits) = (element.bits(), its.bits());
        return Err(Diagnostic::new(format!(
            "{first} has elements of {bits} bits, but {other} has elements of {other_bits}"
        ))
        .help("all must agree; --dtype may be left out when a copy or a pointer gives the type"));
    }
    Ok(element.clone())
}
