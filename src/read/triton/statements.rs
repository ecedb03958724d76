//! What the lines of Triton's IR define: aliases, and values with their types.

use std::ops::Range;
use std::rc::Rc;

use super::syntax::{Aliases, Cursor, integer, tokens};
use crate::hardware::Arch;
use crate::source::{Diagnostic, Result, Span};

/// How a value follows from a type on its line.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    AsWritten,
    /// It is loaded through these pointers.
    Loaded,
    /// It compares such tensors.
    Compared,
    /// It is cut from a whole buffer, at this coordinate.
    Slice(Vec<i64>),
    /// It copies from these pointers to shared memory, of which so many are known to be adjacent.
    Copied(i64),
}

/// A tensor's or a memdesc's type, not yet parsed.
#[derive(Clone, Debug)]
pub(super) struct Mention {
    pub start: Cursor,
    pub span: Span,
    pub role: Role,
}

#[derive(Default)]
pub(super) struct Statements {
    pub aliases: Aliases,
    /// What the module says of itself.
    pub target: Option<Result<Arch>>,
    pub types: Vec<Mention>,
    pub values: Vec<(String, Mention)>,
    /// The first word that may compute something of a type, in a text that has no operation.
    pub stray: Option<Span>,
}

/// The tokens of one statement that are outside all `<>`, by their places. A bracket's opener stands
/// for all of it.
struct Line<'a> {
    tokens: &'a Rc<[Span]>,
    parts: Vec<Range<usize>>,
}

impl Statements {
    pub fn of(whole: &Span) -> Statements {
        let (tokens, mut found) = (tokens(whole), Statements::default());
        let (mut line, mut depth) = (Line { tokens: &tokens, parts: Vec::new() }, 0_usize);
        let mut has_operation = false;
        for (at, pair) in tokens.windows(2).enumerate() {
            match line.parts.last_mut() {
                Some(part) if depth > 0 || pair[0].text() == "<" => part.end = at + 1,
                _ => line.parts.push(at..at + 1),
            }
            depth += usize::from(pair[0].text() == "<");
            depth = depth.saturating_sub(usize::from(pair[0].text() == ">"));
            let gap = &whole.source.text[pair[0].range().end..pair[1].range().start];
            let is_wrapped =
                pair.iter().any(|it| matches!(it.text(), "->" | "to")) || pair[1].text() == ":";
            if (depth == 0 && gap.contains('\n') && !is_wrapped) || pair[1].text().is_empty() {
                found.add(&line);
                has_operation |= line.is_typed_operation();
                found.stray = found.stray.or_else(|| line.stray());
                line.parts.clear();
            }
        }
        Statements { stray: found.stray.filter(|_| !has_operation), ..found }
    }

    fn add(&mut self, line: &Line) {
        for part in 0..line.parts.len() {
            self.types.extend(line.mention(part));
            match (line.text(part).trim_matches('"'), line.text(part + 1)) {
                (name, "=") if name.starts_with('#') && part + 2 < line.parts.len() => {
                    self.define(line, part);
                }
                ("ttg.target" | "triton_gpu.target", "=") if part + 2 < line.parts.len() => {
                    self.aim_at(&line.span(part + 2));
                }
                ("ttg.num-ctas" | "triton_gpu.num-ctas", "=") if line.text(part + 2) != "1" => {
                    let message = "this kernel spreads its tensors over several CTAs, and cute-viz models one";
                    self.target = Some(Err(Diagnostic::new(message).at(&line.span(part))));
                }
                // An argument of a function or of a block.
                (name, ":") if name.starts_with('%') && line.declares_arguments() => {
                    self.values.extend(line.mention(part + 2).map(|it| (name.to_owned(), it)));
                }
                _ => {}
            }
        }
        for (name, mention) in line.results().unwrap_or_default() {
            if let Some(last) = self.types.last_mut().filter(|it| it.span == mention.span)
                && matches!(mention.role, Role::Slice(_))
            {
                *last = mention.clone();
            }
            self.values.push((name, mention));
        }
    }

    fn aim_at(&mut self, name: &Span) {
        let own = target(name);
        let known = self.target.get_or_insert(own.clone());
        if known.as_ref().is_ok_and(|first| own.ok() != Some(*first)) {
            let error = Diagnostic::new("the modules here are for different GPUs");
            *known = Err(error.at(name).help("give one module at a time"));
        }
    }

    fn define(&mut self, line: &Line, part: usize) {
        let (name, value) = (line.span(part), &line.tokens[line.parts[part + 2].clone()]);
        let start = Cursor { tokens: line.tokens.clone(), at: line.parts[part + 2].start };
        let is_same =
            |it: &Cursor| it.tokens[it.at..].iter().zip(value).all(|(a, b)| a.text() == b.text());
        let known = self.aliases.entry(name.text().to_owned()).or_insert(Ok(start));
        if known.as_ref().is_ok_and(|first| !is_same(first)) {
            let error = Diagnostic::new(format!("`{}` has two definitions", name.text()));
            *known = Err(error.at(&name).help("give one module at a time"));
        }
    }
}

fn target(name: &Span) -> Result<Arch> {
    let arch = name.text().trim_matches('"').strip_prefix("cuda:").and_then(|it| it.parse().ok());
    arch.ok_or_else(|| {
        Diagnostic::new("this kernel is not for one of NVIDIA's GPUs, which cute-viz models")
            .at(name)
    })
}

impl Line<'_> {
    /// Of a part's first token, and empty past the end.
    fn text(&self, part: usize) -> &str {
        self.parts.get(part).map_or("", |it| self.tokens[it.start].text())
    }

    fn span(&self, part: usize) -> Span {
        self.tokens[self.parts[part].start].to(&self.tokens[self.parts[part].end - 1])
    }

    fn find(&self, text: &str) -> Option<usize> {
        (0..self.parts.len()).find(|&part| self.text(part) == text)
    }

    fn mention(&self, part: usize) -> Option<Mention> {
        let is_type = matches!(self.text(part), "tensor" | "!ttg.memdesc" | "!tt.memdesc");
        (is_type && self.parts[part].len() > 1).then(|| Mention {
            start: Cursor { tokens: self.tokens.clone(), at: self.parts[part].start },
            span: self.span(part),
            role: Role::AsWritten,
        })
    }

    /// Whether it has a type where only the IR would: after `%value :`, or beside `->`.
    fn is_typed_operation(&self) -> bool {
        let mut parts = 0..self.parts.len();
        let has_value = parts.clone().any(|part| self.text(part).starts_with('%'));
        parts.any(|part| self.mention(part).is_some())
            && (self.find("->").is_some() || has_value && self.find(":").is_some())
    }

    /// The first part that is no type, nor what gets copied along with one.
    fn stray(&self) -> Option<Span> {
        if self.text(0).starts_with('#') || self.text(0) == "module" {
            return None;
        }
        let is_harmless = |part: usize| {
            self.mention(part).is_some()
                || matches!(self.text(part), "to" | "mlir")
                || self.text(part).chars().all(|c| "`':,;*(){}\u{feff}".contains(c))
        };
        let mut parts =
            (0..self.parts.len()).take_while(|&it| !matches!(self.text(it), "loc" | "#"));
        parts.find(|&part| !is_harmless(part)).map(|part| self.span(part))
    }

    fn declares_arguments(&self) -> bool {
        matches!(self.text(0), "tt.func" | "^") || self.text(0).starts_with("partition")
    }

    /// The types in the list that starts at `part`, with nothing for those of other kinds.
    fn listed(&self, part: usize) -> Vec<Option<Mention>> {
        let first = part + usize::from(self.text(part) == "(");
        let next = |&part: &usize| (self.text(part + 1) == ",").then_some(part + 2);
        std::iter::successors(Some(first), next).map(|part| self.mention(part)).collect()
    }

    /// The values that an operation defines, where it is known which of its types they have.
    fn results(&self) -> Option<Vec<(String, Mention)>> {
        let equals = self.find("=").filter(|_| self.text(0).starts_with('%'))?;
        let operation = self.text(equals + 1);
        let after = |words: &[&str]| {
            (equals..self.parts.len())
                .rfind(|&part| words.contains(&self.text(part)))
                .map(|it| it + 1)
        };
        let types: Vec<_> = (equals..self.parts.len()).filter_map(|it| self.mention(it)).collect();
        let first = |role| vec![types.first().map(|it| Mention { role, ..it.clone() })];
        let results = match operation {
            "tt.load" => first(Role::Loaded),
            "arith.cmpi" | "arith.cmpf" => first(Role::Compared),
            "tt.addptr" | "tt.make_range" => first(Role::AsWritten),
            "ttg.async_copy_global_to_local" => {
                let stated = self.find("contiguity").and_then(|it| integer(self.text(it + 2)));
                first(Role::Copied(stated.unwrap_or(1)))
            }
            "ttg.memdesc_subslice" if let [source, slice] = &types[..] => {
                vec![Some(Mention {
                    role: self.origin(source).map_or(Role::AsWritten, Role::Slice),
                    ..slice.clone()
                })]
            }
            "ttng.warp_group_dot_wait" => self.listed(after(&[":"])?),
            _ if operation.starts_with("arith.") || operation.starts_with("math.") => {
                vec![types.last().cloned()]
            }
            _ => self.listed(after(&["->"])?),
        };
        let names: Vec<String> = if self.text(1) == ":" {
            (0..results.len()).map(|number| format!("{}#{number}", self.text(0))).collect()
        } else {
            (0..equals).step_by(2).map(|part| self.text(part).to_owned()).collect()
        };
        // A loop's variables, `iter_args(%a = %first, %b = %second)`, have the types of its results.
        let carried = self.find("iter_args").into_iter().flat_map(|it| (it + 2..).step_by(4));
        let carried = carried.map(|part| self.text(part).to_owned()).zip(&results);
        let named = names.into_iter().zip(&results).chain(carried);
        let named = named.filter(|(name, _)| name.starts_with('%'));
        Some(named.filter_map(|(name, it)| Some((name, it.clone()?))).collect())
    }

    /// The coordinate in `%buffer[0, 16]`, unless `source` is a slice itself: its type then ends in
    /// the shape of the whole.
    fn origin(&self, source: &Mention) -> Option<Vec<i64>> {
        let last = source.span.text().rsplit(',').next()?.trim_start();
        let numbers = (self.find("[")? + 1..self.find("]")?).step_by(2);
        let origin = numbers.map(|part| integer(self.text(part))).collect::<Option<_>>();
        origin.filter(|_| !last.starts_with(|c: char| c.is_ascii_digit()))
    }
}
