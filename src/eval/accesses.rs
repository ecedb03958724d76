//! From the text of `--read`, `--write` and `--dtype` to a tile with its accesses.

use super::{Evaluated, Result, Session, Value, WarningKind};
use crate::algebra::{AnyLayout, Layout};
use crate::analysis::solver::padding::compacted;
use crate::analysis::{Access, AccessError, Pattern, SwizzleMode, Tile};
use crate::atoms::{Side, Space, Tensor};
use crate::hardware::ElementType;
use crate::source::{Diagnostic, Source, Span, nearest, printable};

pub(crate) const SHORTHANDS: [&str; 5] = ["rows", "columns", "ldmatrix", "stmatrix", "tma"];
const KINDS_HELP: &str =
    "give a TiledCopy, a plain (thread, value) layout, rows, columns, ldmatrix, stmatrix or tma";

/// What users say about a tile besides its layout.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct AccessRequest {
    /// In the order given. The side is `Source` where the tile is read.
    pub accesses: Vec<(Side, String)>,
    pub dtype: Option<String>,
}

/// An access, with the text that it was given as.
#[derive(Clone, Debug)]
pub(crate) struct NamedAccess {
    pub text: String,
    pub span: Span,
    pub access: Access,
}

impl NamedAccess {
    /// As in `read ldmatrix`, on one line and cut short if it is long.
    pub fn title(&self) -> String {
        let text = Span::whole(Source::new("", &self.text)).excerpt();
        format!("{} {}", self.access.verb(), printable(&text))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct AccessedTile {
    pub tile: Tile,
    pub accesses: Vec<NamedAccess>,
}

impl AccessedTile {
    /// Where no access is given, reads the tile by the first of each list of shorthands that it
    /// allows.
    pub fn or_read_by(mut self, shorthands: &[&[&str]]) -> AccessedTile {
        let read = |text: &&str| {
            let access = shorthand(text)?.ok()?.on(Side::Source, &self.tile).ok()?;
            Some(NamedAccess {
                text: (*text).to_owned(),
                span: Span::whole(Source::new("--read", text)),
                access,
            })
        };
        if self.accesses.is_empty() {
            self.accesses =
                shorthands.iter().filter_map(|choices| choices.iter().find_map(read)).collect();
        }
        self
    }

    /// Refuses accesses that cannot be of shared memory.
    pub fn require_shared(&self) -> Result<()> {
        self.accesses.iter().try_for_each(|named| {
            named.access.require_shared().map_err(|error| Diagnostic::from(error).at(&named.span))
        })
    }
}

impl From<AccessError> for Diagnostic {
    fn from(error: AccessError) -> Diagnostic {
        match error {
            AccessError::Atom(error) => error.into(),
            _ => {
                error.help().into_iter().fold(Diagnostic::new(error.to_string()), Diagnostic::help)
            }
        }
    }
}

impl Session {
    /// Reads the accesses, settles the type of the elements, and checks each access on the tile.
    pub fn accessed_tile(
        &mut self,
        tile: &Evaluated,
        request: &AccessRequest,
    ) -> Result<AccessedTile> {
        self.tile_read_through(tile, None, request).map(|(accessed, _)| accessed)
    }

    /// As [`Self::accessed_tile`], but a swizzle that breaks an access is dropped, with a warning.
    /// If the strides break one, the gaps are closed too, and the fault is returned.
    pub fn tile_to_solve(
        &mut self,
        tile: &Evaluated,
        request: &AccessRequest,
    ) -> Result<(AccessedTile, Option<Diagnostic>)> {
        let error = match self.accessed_tile(tile, request) {
            Ok(accessed) => return Ok((accessed, None)),
            Err(error) => error,
        };
        let mut retry = |change: fn(&Layout) -> Option<Layout>| {
            let value = unswizzled(&tile.value, change)?;
            Some(self.accessed_tile(&Evaluated { value, span: tile.span.clone() }, request))
        };
        match retry(|plain| Some(plain.clone())) {
            Some(Ok(accessed)) => {
                let warning = Diagnostic::new(
                    "the tile's swizzle breaks an access, so the search starts without it",
                );
                self.warn(WarningKind::Surprise, warning.note(error.message()));
                Ok((accessed, None))
            }
            _ => match retry(compacted) {
                Some(Ok(accessed)) => Ok((accessed, Some(error))),
                _ => Err(error),
            },
        }
    }

    /// As [`Self::accessed_tile`], but the reads are made on `read_layout`, which is returned too.
    pub fn tile_read_through(
        &mut self,
        tile: &Evaluated,
        read_layout: Option<&Evaluated>,
        request: &AccessRequest,
    ) -> Result<(AccessedTile, Option<Tile>)> {
        let mut types = Vec::new();
        if let Some(text) = &request.dtype {
            types.push(("--dtype".to_owned(), self.element_type(text)?));
        }
        let mut patterns = Vec::new();
        for (side, text) in &request.accesses {
            let (pattern, span) = self.pattern(*side, text)?;
            if let Pattern::Copy(copy) = &pattern {
                types.push((format!("the copy `{}`", span.excerpt()), copy.atom.element.clone()));
            }
            patterns.push((pattern, span));
        }
        let tile = typed_tile(&tile.value, types).map_err(|error| error.at(&tile.span))?;
        let read_tile = read_layout.map(|other| same_tile(other, &tile)).transpose()?;
        let place = |((side, text), (pattern, span)): (&(Side, String), (Pattern, Span))| {
            let tile = read_tile.as_ref().filter(|_| *side == Side::Source).unwrap_or(&tile);
            let access =
                pattern.on(*side, tile).map_err(|error| Diagnostic::from(error).at(&span))?;
            Ok(NamedAccess { text: text.trim().to_owned(), span, access })
        };
        let accesses = request.accesses.iter().zip(patterns).map(place).collect::<Result<_>>()?;
        Ok((AccessedTile { tile, accesses }, read_tile))
    }

    /// The type that `--dtype` names: a built-in name, or one that the user's files declare.
    pub fn element_type(&mut self, text: &str) -> Result<ElementType> {
        if let Some(element) = ElementType::named(text.trim()) {
            return Ok(element);
        }
        let declared = self.evaluate(Source::new("--dtype", text));
        declared.and_then(|evaluated| evaluated.value.to()).map_err(|_| {
            let error = Diagnostic::new(format!("--dtype {text} is no type of element"));
            match nearest(text, ElementType::spellings()) {
                Some(name) => error.help(format!("did you mean {name}?")),
                None => error.help("use a name such as f16, bf16, e4m3, f32, i8 or half_t"),
            }
        })
    }

    fn pattern(&mut self, side: Side, text: &str) -> Result<(Pattern, Span)> {
        let source = Source::new(if side == Side::Source { "--read" } else { "--write" }, text);
        if let Some(pattern) = shorthand(text.trim()) {
            let span = Span::whole(source);
            return Ok((pattern.map_err(|error| error.at(&span))?, span));
        }
        let Evaluated { value, span } =
            self.evaluate(source).map_err(|error| with_access_advice(error, text.trim()))?;
        let pattern = match &value {
            Value::Layout(layout) => layout.as_plain().cloned().map(Pattern::ThreadValues),
            _ => value.to().ok().map(|copy| Pattern::Copy(Box::new(copy))),
        };
        let pattern = pattern.ok_or_else(|| {
            let help = match value {
                Value::TiledMma(_) | Value::MmaAtom(_) => {
                    "make_tiled_copy_A, _B or _C makes the copy of an operand"
                }
                Value::CopyAtom(_) | Value::CopyOp(_) => {
                    "make_tiled_copy spreads an atom over threads"
                }
                _ => KINDS_HELP,
            };
            value.mismatch("an access").at(&span).help(help)
        })?;
        Ok((pattern, span))
    }
}

/// An unknown name in place of a shorthand is more likely a wrong access than a missing value.
fn with_access_advice(error: Diagnostic, text: &str) -> Diagnostic {
    let name = text.split([':', '.']).next().unwrap_or(text);
    let Some(span) = error.span().filter(|_| error.message() == format!("unknown name `{name}`"))
    else {
        return error;
    };
    let word = name.to_lowercase();
    let starts_alike = || SHORTHANDS.into_iter().find(|known| word.starts_with(&known[..3]));
    let meant = match nearest(name, SHORTHANDS).or_else(starts_alike) {
        Some(known) => Some(format!("did you mean `{known}`?")),
        None if word.ends_with("gmma") => {
            Some("wgmma has no lanes; the access `tma` says whether it can read the layout".into())
        }
        None => None,
    };
    // What is known of the user's own names still helps, but -D is no way to give an access.
    let known = error.details().filter(|detail| !detail.contains(&format!("-D {name}=")));
    let helps = meant.as_deref().into_iter().chain(known);
    let unknown = Diagnostic::new(format!("unknown access `{name}`")).at(span);
    helps.fold(unknown, Diagnostic::help).help(format!("{KINDS_HELP}; -f loads a file's names"))
}

/// `None` if the text does not start with the name of a shorthand.
fn shorthand(text: &str) -> Option<Result<Pattern>> {
    let (name, rest) = text.split_at(text.find([':', '.']).unwrap_or(text.len()));
    let bytes = |allowed: &[i64]| match rest {
        "" => Some(None),
        _ => rest.strip_prefix(':')?.parse().ok().filter(|bytes| allowed.contains(bytes)).map(Some),
    };
    let (pattern, forms) = match name {
        "rows" | "columns" => (
            bytes(&[1, 2, 4, 8, 16, 32])
                .map(|width_bytes| Pattern::Sweep { along_rows: name == "rows", width_bytes }),
            ":BYTES, where BYTES is 1, 2, 4, 8 or 16, or 32 in global memory",
        ),
        "ldmatrix" | "stmatrix" => {
            (matrix(name == "stmatrix", rest), ".x1, .x2 or .x4, and .trans")
        }
        "tma" => (
            bytes(&[32, 64, 128])
                .map(|bytes| Pattern::Tma(bytes.map(|line_bytes| SwizzleMode { line_bytes }))),
            ":32, :64 or :128",
        ),
        _ => return None,
    };
    Some(pattern.ok_or_else(|| Diagnostic::new(format!("{name} takes {forms}, not `{rest}`"))))
}

fn matrix(store: bool, suffixes: &str) -> Option<Pattern> {
    let counted = suffixes.strip_suffix(".trans").or(suffixes.strip_prefix(".trans"));
    let matrices = match counted.unwrap_or(suffixes) {
        ".x1" => 1,
        ".x2" => 2,
        ".x4" | "" => 4,
        _ => return None,
    };
    Some(Pattern::Matrix { store, matrices, transposed: counted.is_some() })
}

/// The plain layout of a tile after `change`, in a tensor if the tile says what its elements are.
fn unswizzled(tile: &Value, change: fn(&Layout) -> Option<Layout>) -> Option<Value> {
    let (layout, element) = match tile {
        Value::Tensor(tensor) => {
            (&tensor.layout, tensor.engine.as_pointer().map(|it| it.element.clone()))
        }
        Value::Layout(layout) => {
            (layout, layout.pointer_flag().and_then(|it| ElementType::unsigned(it.element_bits)))
        }
        _ => return None,
    };
    let plain = AnyLayout::from(change(layout.domain().ok()?)?);
    match element {
        Some(element) => Tensor::in_memory(Space::Shared, element, plain).ok().map(Value::from),
        None => Some(plain.into()),
    }
}

/// Another layout for the elements of `tile`.
fn same_tile(layout: &Evaluated, tile: &Tile) -> Result<Tile> {
    let types = vec![("the tile".to_owned(), tile.element.clone())];
    let other = typed_tile(&layout.value, types).map_err(|error| error.at(&layout.span))?;
    if other.extents == tile.extents {
        return Ok(other);
    }
    let [its, own] = [&other, tile]
        .map(|tile| tile.extents.iter().map(i64::to_string).collect::<Vec<_>>().join("x"));
    Err(Diagnostic::new(format!("the layout to read through is {its}, but the tile is {own}"))
        .at(&layout.span)
        .help("both must take the same coordinates"))
}

/// `types` holds who else says what the elements are. Only their widths must agree.
fn typed_tile(value: &Value, mut types: Vec<(String, ElementType)>) -> Result<Tile> {
    let layout: AnyLayout = match value {
        Value::Tensor(tensor) if tensor.engine.as_pointer().is_none() => tensor.offsets()?,
        Value::Tensor(tensor) => {
            types.push(("the tensor".to_owned(), tensor.require_element("an access")?));
            tensor.layout.clone()
        }
        _ => value.to()?,
    };
    layout.domain().map_err(|_| value.mismatch("a layout"))?;
    let flagged = layout.pointer_flag().and_then(|flag| ElementType::unsigned(flag.element_bits));
    types.extend(flagged.map(|element| ("the tile's pointer".to_owned(), element)));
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
    Ok(match value {
        Value::Tensor(tensor) if tensor.engine.as_pointer().is_some() => {
            Tile::of_tensor((**tensor).clone())?
        }
        _ => Tile::new(layout, element.clone())?,
    })
}
