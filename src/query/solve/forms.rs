//! A solution as source code: with a swizzle of elements, and with one of bytes.

use std::fmt;

use serde::Serialize;

use crate::algebra::AnyLayout;
use crate::analysis::solver::{self, Solution};
use crate::analysis::{AccessedTile, Conflicts, Pattern, Tile};
use crate::hardware::Memory;
use crate::hardware::banks::Cost;
use crate::library::{Language, Marks, c, to_source};
use crate::read::CArray;
use crate::source::Result;

#[derive(Serialize)]
pub(crate) struct Form {
    /// What the swizzle acts on.
    pub unit: &'static str,
    /// What the buffer's address must be a multiple of, for a swizzle of addresses.
    pub alignment: Option<i64>,
    pub layout: String,
    pub cpp: String,
    pub python: String,
}

#[derive(Serialize)]
pub(super) struct InC {
    /// Nothing, unless the tile was given as an array.
    pub declaration: Option<String>,
    /// What stands for `s[r][c]`.
    pub element: String,
    /// What it stands for.
    pub replaces: String,
    /// The number of each access that has a view, and the flat index that it takes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub views: Vec<(usize, String)>,
}

/// Those that have the solution's addresses, and that CuTe partitions with the same instructions.
pub(crate) fn working(best: &Solution, marks: Marks) -> Result<Vec<Form>> {
    let AccessedTile { tile, accesses } = &best.accessed;
    let in_form = |is_on_pointer: bool| {
        let form = tile.relaid(&best.swizzles, is_on_pointer, tile.start(), tile.domain().clone());
        let form =
            form.ok().filter(|form| form.has_addresses_of(tile) && form.start() == tile.start())?;
        solver::kept(accesses, form).ok().map(|kept| kept.tile)
    };
    let of_bytes = matches!(best.swizzles.len(), 1 | 2).then(|| in_form(true)).flatten();
    // `make_tma_copy` and the descriptors refuse a swizzle of elements.
    let needs_bytes = of_bytes.is_some() && accesses.iter().any(|access| access.lanes().is_none());
    let mut forms = Vec::from_iter(in_form(false).filter(|_| !needs_bytes));
    forms.extend(of_bytes);
    if forms.is_empty() {
        forms.push(tile.clone());
    }
    forms.iter().map(|form| written(form, marks)).collect()
}

/// For a C array, or a tile that is accessed by subscripts.
pub(super) fn in_c(best: &Solution, array: Option<&CArray>) -> Result<Option<InC>> {
    let AccessedTile { tile, accesses } = &best.accessed;
    let has_subscripts =
        accesses.iter().any(|it| matches!(it.given.pattern, Pattern::Subscripts(_)));
    if array.is_none() && !has_subscripts {
        return Ok(None);
    }
    let (element, name) = array.map_or(("", "s"), |it| (&it.element, &it.name));
    // An array's own place is no part of its subscripts.
    let start = if array.is_some() { 0 } else { tile.start() };
    let own = tile.relaid(&best.swizzles, false, start, tile.domain().clone())?;
    let cosize =
        own.offsets().iter().max().map_or(0, |last| last + 1).max(own.domain().cosize()?.value());
    let replaces = format!("{name}[{}]", c::variables(tile.extents.len()).join("]["));
    let views =
        (1..).zip(accesses).filter_map(|(number, it)| Some((number, it.given.via.as_ref()?)));
    let views = views.map(|(number, via)| {
        Ok((number, to_source(&via.tile.tensor.clone().into(), Language::C)?))
    });
    let Ok(views) = views.collect::<Result<Vec<_>>>() else { return Ok(None) };
    if array.is_none() {
        let offset = to_source(&own.tensor.clone().into(), Language::C)?;
        return Ok(Some(InC {
            declaration: None,
            element: format!("{name}[{offset}]"),
            replaces,
            views,
        }));
    }
    // A view counts from the buffer's start.
    if (tile.start() != 0 && !views.is_empty()) || !holds_from_own_start(best)? {
        return Ok(None);
    }
    // No allocation promises more than a vector's alignment by itself.
    let alignment = best.accessed.assumed_alignment(Memory::Shared).filter(|&bytes| bytes > 16);
    let element = alignment.map_or(element.to_owned(), |it| format!("alignas({it}) {element}"));
    let c::ArraySource { declaration, element } =
        c::array(&element, name, own.domain(), &own.map, cosize)?;
    Ok(Some(InC { declaration: Some(declaration), element, replaces, views }))
}

/// A solution swizzles offsets in the buffer, and subscripts can only swizzle those in the array.
fn holds_from_own_start(best: &Solution) -> Result<bool> {
    let AccessedTile { tile, accesses } = &best.accessed;
    let plain = tile.relaid(&[], false, tile.start(), tile.domain().clone())?;
    let layout = AnyLayout::swizzled(&best.swizzles, tile.domain().clone());
    let own = Tile::new(plain.pointer().clone(), layout)?;
    let cost = |it: AccessedTile| it.accesses.iter().map(|it| Conflicts::of(it).cost).sum::<Cost>();
    Ok(own.has_addresses_of(tile)
        || solver::kept(accesses, own).is_ok_and(|it| cost(it) == best.cost))
}

pub(crate) fn written(tile: &Tile, marks: Marks) -> Result<Form> {
    let pointer = tile.pointer();
    let start = pointer.offset_bits / tile.element.bits();
    let advance = if start == 0 { String::new() } else { format!(" + {start}") };
    let python = if start == 0 {
        to_source(&tile.layout().into(), Language::Python)?
    } else {
        to_source(&tile.tensor.clone().into(), Language::Python)?
    };
    let mut cpp = to_source(&tile.layout().into(), Language::Cpp)?;
    if !advance.is_empty() {
        cpp = format!("make_tensor(make_smem_ptr(buffer){advance}, {cpp})");
    }
    Ok(Form {
        unit: if pointer.swizzle.is_some() { "bytes" } else { "elements" },
        alignment: pointer.swizzle.map(|swizzle| 1 << swizzle.span_bits()),
        layout: marks.spell(tile.spelled()),
        cpp,
        python,
    })
}

impl fmt::Display for InC {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let InC { declaration, element, replaces, views } = self;
        f.write_str(declaration.as_deref().unwrap_or("a flat array,"))?;
        if element == replaces {
            f.write_str(" with the same subscripts")?;
        } else {
            write!(f, " with {element} for each {replaces}")?;
        }
        views.iter().try_for_each(|(number, index)| {
            write!(f, "; access {number} takes the flat index {index}")
        })
    }
}
