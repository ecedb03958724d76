//! From the text of `--read`, `--write` and `--dtype` to patterns and types.

use super::Input;
use super::shorthand::{SHORTHANDS, shorthand};
use super::subscripts::{Written, behind_address, without_comments};
use crate::analysis::{BulkRequest, Pattern};
use crate::atoms::{CopyAtom, CopyInstruction, Side, TmaOp};
use crate::hardware::ElementType;
use crate::library::{Value, WarningKind};
use crate::ptx::Extents;
use crate::read::Evaluated;
use crate::source::{Diagnostic, ErrorKind, Result, Source, Span, nearest, printable};

const KINDS_HELP: &str = "give a TiledCopy, a plain (thread, value) layout, threads:LAYOUT, s[I][J], rows, \
                          columns, ldmatrix, stmatrix, tma, wgmma or tcgen05";

/// What users say about a tile besides its layout.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct AccessRequest {
    /// In the order given. The side is `Source` where the tile is read.
    pub accesses: Vec<(Side, String)>,
    pub dtype: Option<String>,
    /// Whether lanes past the tile's edge are switched off.
    pub is_predicated: bool,
    /// The threads of an index expression, if they are not one warp.
    pub block: Option<Extents>,
}

impl AccessRequest {
    /// Whether `dtype` takes this text without looking in any file.
    pub fn is_built_in_type(text: &str) -> bool {
        ElementType::named(text).is_some()
    }
}

/// One access, evaluated.
pub(super) struct ReadAccess {
    pub pattern: Pattern,
    pub span: Span,
    pub view: Option<Evaluated>,
    /// What an index expression calls the tile.
    pub array: Option<Span>,
}

fn flag_of(side: Side) -> &'static str {
    if side == Side::Source { "--read" } else { "--write" }
}

/// `ACCESS via LAYOUT` in its two parts.
pub(super) fn split_view(text: &str) -> (&str, Option<&str>) {
    let is_word = |&(at, word): &(usize, &str)| {
        let (before, after) = (&text[..at], &text[at + word.len()..]);
        before.ends_with(char::is_whitespace)
            && !before.trim_end().ends_with(['=', ';', ',', '('])
            && after.chars().next().is_none_or(|next| next.is_whitespace() || next == '(')
            && !after.trim_start().starts_with('=')
    };
    match text.match_indices("via").find(is_word) {
        Some((at, word)) => (text[..at].trim(), Some(text[at + word.len()..].trim())),
        None => (text, None),
    }
}

impl ReadAccess {
    /// What reports call it: its text, unless that is a printed copy, whose start tells nothing.
    pub fn name(&self, text: &str) -> String {
        let (own, view) = split_view(text.trim());
        let is_printed = own.starts_with("!cute") || own.contains("ThrID:");
        let short = match &self.pattern {
            Pattern::Copy(copy) if is_printed => copy.atom.op.to_string(),
            Pattern::Tma(_) if is_printed => "tma".to_owned(),
            _ => return printable(&Span::whole(Source::new("", text)).excerpt()),
        };
        self.name(&view.map_or(short.clone(), |view| format!("{short} via {view}")))
    }
}

impl Input {
    /// The type that `--dtype` names: a built-in name, or one that the user's files declare.
    pub(super) fn element_type(&mut self, text: &str) -> Result<ElementType> {
        if let Some([narrow, vector]) = ElementType::readings(text.trim()) {
            let (bits, wide) = (narrow.bits(), vector.bits());
            let message = format!(
                "--dtype {text} is ambiguous: it is CUDA's vector of {wide} bits, and also a name for integers of {bits}"
            );
            let help = format!("write {narrow} for {bits} bits, or b{wide} for the vector");
            return Err(Diagnostic::new(message).help(help));
        }
        if let Some(element) = ElementType::named(text.trim()) {
            return Ok(element);
        }
        let declared = self.session.evaluate(Source::new("--dtype", text));
        declared.and_then(|evaluated| evaluated.value.to()).map_err(|_| {
            let error = Diagnostic::new(format!("--dtype {text} is no type of element"));
            let plain = ElementType::spellings().filter(|it| ElementType::readings(it).is_none());
            match nearest(text, plain) {
                Some(name) => error.help(format!("did you mean {name}?")),
                None => error.help("use a name such as f16, bf16, e4m3, f32, i8 or half_t"),
            }
        })
    }

    pub(super) fn access(
        &mut self,
        side: Side,
        text: &str,
        request: &AccessRequest,
    ) -> Result<ReadAccess> {
        let flag = flag_of(side);
        let (access, view) = split_view(text.trim());
        let whole = without_comments(flag, access);
        let (pattern, span, array) = match Written::of(&whole)
            .filter(|_| !self.session.is_triton(&Source::new(flag, access)))
        {
            None => {
                let found = self.pattern(side, access);
                let (pattern, span) =
                    found.map_err(|error| behind_address(&whole).unwrap_or(error))?;
                (pattern, span, None)
            }
            // `copies[0]` is a value, if it can be.
            Some(written)
                if !written.as_ref().is_ok_and(Written::is_unmistakable)
                    && let Ok((pattern, span)) = self.pattern(side, access) =>
            {
                (pattern, span, None)
            }
            Some(Ok(written)) if self.is_tuple(flag, &written.array) => {
                self.pattern(side, access).map(|(pattern, span)| (pattern, span, None))?
            }
            Some(written) => {
                let written = written?;
                let subscripts = self.subscripts(&written, request)?;
                (Pattern::Subscripts(subscripts.into()), whole, Some(written.array))
            }
        };
        let view = view.map(|view| self.part(flag, view, "via", "rows via (32,32):(1,32)"));
        Ok(ReadAccess { pattern, span, view: view.transpose()?, array })
    }

    fn is_tuple(&mut self, flag: &str, name: &Span) -> bool {
        let evaluated = self.session.evaluate(Source::new(flag, name.text()));
        evaluated.is_ok_and(|it| matches!(it.value, Value::Tuple(_)))
    }

    /// The layout that follows `word`.
    fn part(&mut self, flag: &str, text: &str, word: &str, example: &str) -> Result<Evaluated> {
        if text.trim().is_empty() {
            let error = Diagnostic::new(format!("`{word}` needs a layout after it"));
            return Err(error.help(format!("as in {flag} '{example}'")));
        }
        self.session.evaluate(Source::new(flag, text))
    }

    fn pattern(&mut self, side: Side, text: &str) -> Result<(Pattern, Span)> {
        let flag = flag_of(side);
        let whole = Span::whole(Source::new(flag, text));
        if let Some(pattern) = shorthand(text) {
            return Ok((pattern.map_err(|error| error.at(&whole))?, whole));
        }
        if let Some(threads) = text.strip_prefix("threads:") {
            let Evaluated { value, span } =
                self.part(flag, threads, "threads:", "threads:(8,32):(32,1)")?;
            return Ok((Pattern::Threads(value.to().map_err(|error| error.at(&span))?), whole));
        }
        let evaluated = self.session.evaluate(Source::new(flag, text));
        let Evaluated { value, span } = evaluated.map_err(|error| self.with_advice(error, text))?;
        if let Ok(CopyAtom { op, value_type, .. }) = value.to()
            && let CopyInstruction::Tma(TmaOp { shared, printed_box, .. }) = op.instruction
        {
            if shared != side {
                let error = Diagnostic::new(format!("{op} has the tile as its {shared}"));
                return Err(error.at(&span).help(format!("give it with {}", flag_of(shared))));
            }
            if printed_box.is_some() {
                let message = "the type of a TMA atom gives its box, and not its swizzle mode: that is taken to be the tile's";
                let help = "to require a mode, also give the access tma:32, tma:64 or tma:128";
                self.warn(WarningKind::Surprise, Diagnostic::new(message).at(&span).help(help));
            }
            let printed = printed_box.map(|it| (it, value_type.stored));
            let request = BulkRequest { printed, ..BulkRequest::of_atom(op.tma) };
            return Ok((Pattern::Tma(request), span));
        }
        let pattern = match &value {
            Value::Layout(layout) => layout.as_plain().cloned().map(Pattern::ThreadValues),
            Value::Distributed(tensor) => {
                Some(Pattern::Distributed { tensor: tensor.clone(), is_padded: false })
            }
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

    /// An unknown name in place of a shorthand is more likely a wrong access than a missing value.
    fn with_advice(&self, error: Diagnostic, text: &str) -> Diagnostic {
        let name = text.split([':', '.']).next().unwrap_or(text);
        let is_unknown =
            |span: &&Span| error.kind() == ErrorKind::UnknownName && span.text() == name;
        let Some(span) = error.span().filter(is_unknown) else { return error };
        let word = name.to_lowercase();
        let starts_alike = || SHORTHANDS.into_iter().find(|known| word.starts_with(&known[..3]));
        let meant = match nearest(name, SHORTHANDS).or_else(starts_alike) {
            Some("threads") => Some("a layout of threads is given as threads:LAYOUT".to_owned()),
            _ if word == "umma" => Some("did you mean `tcgen05`?".to_owned()),
            Some(known) => Some(format!("did you mean `{known}`?")),
            None => None,
        };
        let unknown =
            Diagnostic::new(format!("unknown access `{name}`")).of_kind(ErrorKind::UnknownName);
        let unknown = meant.into_iter().fold(unknown.at(span), Diagnostic::help);
        // What is known of the user's own names still helps, but -D is no way to give an access.
        self.session
            .with_whereabouts(unknown, name)
            .help(format!("{KINDS_HELP}; -f loads a file's names"))
    }
}
