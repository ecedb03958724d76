//! The tokens of Triton's IR, and its types and attributes.
//!
//! ```text
//! type      = ("tensor" | "!ttg.memdesc") "<" (INTEGER "x")* element ("," part)* ">"
//! part      = attribute | "mutable" | INTEGER ("x" INTEGER)*
//! attribute = INTEGER | "true" | "false" | "[" attribute,* "]" | "#" ALIAS | "#" DIALECT "." NAME ["<" item,* ">"]
//! item      = NAME "=" attribute | "{" item,* "}" | "[" (INTEGER ":+" INTEGER),* "]"
//! ```

use std::rc::Rc;

use foldhash::HashMap;

use crate::source::{Diagnostic, ErrorKind, Result, Span};

/// No layout of Triton's comes near this.
const MAX_NESTING: usize = 32;
/// A bound on the attributes of one type, since aliases can multiply them.
const MAX_ATTRIBUTES: usize = 1 << 10;

/// Where each alias's attribute starts.
pub(super) type Aliases = HashMap<String, Result<Cursor>>;

/// A place among the tokens of a source.
#[derive(Clone, Debug)]
pub(super) struct Cursor {
    /// The last one is empty.
    pub tokens: Rc<[Span]>,
    pub at: usize,
}

/// Words, strings, `->` and single characters, without comments.
pub(super) fn tokens(whole: &Span) -> Rc<[Span]> {
    let (mut tokens, mut rest) = (Vec::new(), whole.text().trim_start());
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let line_end = || rest.find('\n').unwrap_or(rest.len());
        let length = match first {
            '/' if after.starts_with('/') => line_end(),
            '-' if after.starts_with('>') => 2,
            '"' => after.find(['"', '\n']).map_or(rest.len(), |end| end + 2),
            '#' | '!' | '%' | '_' | 'a'..='z' | 'A'..='Z' | '0'..='9' => {
                // `%loop#1` is one result of several.
                let signs = if first == '%' { "_.$-#" } else { "_.$-" };
                let ends = |c: char| !c.is_ascii_alphanumeric() && !signs.contains(c);
                1 + after[..after.find(ends).unwrap_or(after.len())].trim_end_matches('-').len()
            }
            _ => first.len_utf8(),
        };
        let start = whole.range().end - rest.len();
        tokens.extend((!rest.starts_with("//")).then(|| whole.at(start..start + length)));
        rest = rest[length..].trim_start();
    }
    tokens.push(whole.at(whole.range().end..whole.range().end));
    tokens.into()
}

#[derive(Clone, Debug)]
pub(super) struct Attribute {
    pub form: Form,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(super) enum Form {
    Integer(i64),
    Boolean(bool),
    List(Vec<Attribute>),
    Encoding(Encoding),
}

/// Such as `#ttg.blocked<{..}>`. Whoever reads it takes each field that it understands.
#[derive(Clone, Debug)]
pub(super) struct Encoding {
    /// With its dialect.
    pub name: Span,
    /// Each interval with its padding.
    pub paddings: Vec<[i64; 2]>,
    fields: Vec<(Span, Attribute)>,
}

pub(super) struct Type {
    pub shape: Vec<i64>,
    pub element: String,
    /// What the elements point at, if they are pointers.
    pub pointee: Option<String>,
    /// The layout, and a memdesc's space.
    pub encodings: Vec<Encoding>,
    /// The shape of the buffer that a memdesc is cut from.
    pub allocation: Option<Vec<i64>>,
}

struct Parser<'a> {
    cursor: Cursor,
    aliases: &'a Aliases,
    attributes: usize,
}

impl Cursor {
    pub fn token(&self) -> &Span {
        &self.tokens[self.at.min(self.tokens.len() - 1)]
    }

    /// The type that starts here.
    pub fn read_type(&self, aliases: &Aliases) -> Result<Type> {
        Parser { cursor: self.clone(), aliases, attributes: 0 }.whole_type()
    }
}

impl Parser<'_> {
    fn next(&mut self) -> Span {
        let token = self.cursor.token().clone();
        self.cursor.at += 1;
        token
    }

    fn skips(&mut self, text: &str) -> bool {
        let is_there = self.cursor.token().text() == text;
        self.cursor.at += usize::from(is_there);
        is_there
    }

    fn expect(&mut self, text: &str) -> Result<()> {
        if self.skips(text) { Ok(()) } else { Err(expected(&format!("`{text}`"), &self.next())) }
    }

    fn integer(&mut self) -> Result<i64> {
        let token = self.next();
        integer(token.text()).ok_or_else(|| expected("a number below 2^31", &token))
    }

    /// Items up to `end`, with commas between them.
    fn list<T>(
        &mut self,
        end: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.skips(end) {
            if !items.is_empty() && !self.skips(",") {
                return Err(expected(&format!("`,` or `{end}`"), &self.next()));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn whole_type(&mut self) -> Result<Type> {
        self.next();
        self.expect("<")?;
        let start = self.next();
        let (mut shape, mut element) = (Vec::new(), start.text());
        while let Some((extent, rest)) =
            element.split_once('x').and_then(|(digits, rest)| Some((integer(digits)?, rest)))
        {
            shape.push(extent);
            element = rest;
        }
        if shape.is_empty() {
            return Err(expected("a shape and a type of element, as in 64x32xf16", &start));
        }
        let (element, mut pointee) = (element.to_owned(), None);
        if element.is_empty() {
            self.expect("!tt.ptr")?;
            self.expect("<")?;
            pointee = Some(self.next().text().to_owned());
            if self.skips(",") {
                self.integer()?;
            }
            self.expect(">")?;
        }
        let (mut encodings, mut allocation) = (Vec::new(), None);
        while self.skips(",") {
            let extents = self.cursor.token().text().split('x').map(integer).collect();
            if let (Some(extents), None) = (extents, &allocation) {
                allocation = Some(extents);
                self.next();
            } else if !self.skips("mutable") {
                encodings.push(self.attribute(0)?.encoding()?);
            }
        }
        self.expect(">")?;
        Ok(Type { shape, element, pointee, encodings, allocation })
    }

    fn attribute(&mut self, depth: usize) -> Result<Attribute> {
        let first = self.next();
        self.attributes += 1;
        if depth > MAX_NESTING || self.attributes > MAX_ATTRIBUTES {
            let error = Diagnostic::new("this attribute is too large, or is made from itself");
            return Err(error.at(&first));
        }
        let form = match first.text() {
            "true" | "false" => Form::Boolean(first.text() == "true"),
            "[" => Form::List(self.list("]", |it| it.attribute(depth + 1))?),
            text if let Some(number) = integer(text) => Form::Integer(number),
            text if text.starts_with('#') && text.contains('.') => {
                Form::Encoding(self.encoding(first.clone(), depth)?)
            }
            text if text.starts_with('#') => {
                let unknown = || {
                    Diagnostic::new(format!("the alias `{text}` is not defined"))
                        .of_kind(ErrorKind::UnknownName)
                        .at(&first)
                        .help(format!(
                            "paste the line `{text} = ...` too, or load its file with -f"
                        ))
                };
                let definition = self.aliases.get(text).ok_or_else(unknown)?.clone()?;
                let here = std::mem::replace(&mut self.cursor, definition);
                let attribute = self.attribute(depth + 1);
                self.cursor = here;
                return attribute;
            }
            _ => return Err(expected("an attribute", &first)),
        };
        Ok(Attribute { form, span: first.to(&self.cursor.tokens[self.cursor.at - 1]) })
    }

    fn encoding(&mut self, name: Span, depth: usize) -> Result<Encoding> {
        let mut encoding = Encoding { name, paddings: Vec::new(), fields: Vec::new() };
        if !self.skips("<") {
            return Ok(encoding);
        }
        if self.skips("[") {
            encoding.paddings = self.list("]", |it| {
                let interval = it.integer()?;
                it.expect(":").and_then(|()| it.expect("+"))?;
                Ok([interval, it.integer()?])
            })?;
        }
        let field = |it: &mut Self| {
            let name = it.next();
            it.expect("=")?;
            Ok((name, it.attribute(depth + 1)?))
        };
        let item = |it: &mut Self| {
            if it.skips("{") { it.list("}", field) } else { Ok(vec![field(it)?]) }
        };
        encoding.fields = self.list(">", item)?.concat();
        Ok(encoding)
    }
}

pub(super) fn integer(text: &str) -> Option<i64> {
    text.parse::<i32>().ok().map(i64::from)
}

fn expected(what: &str, token: &Span) -> Diagnostic {
    let found = match token.text() {
        "" => "the end of the text".to_owned(),
        _ => format!("`{}`", token.excerpt()),
    };
    Diagnostic::new(format!("expected {what}, found {found}")).of_kind(ErrorKind::Syntax).at(token)
}

impl Attribute {
    pub fn integer(&self) -> Result<i64> {
        let Form::Integer(number) = self.form else { return Err(expected("a number", &self.span)) };
        Ok(number)
    }

    pub fn boolean(&self) -> Result<bool> {
        let Form::Boolean(is_true) = self.form else {
            return Err(expected("true or false", &self.span));
        };
        Ok(is_true)
    }

    pub fn items(&self) -> Result<&[Attribute]> {
        let Form::List(items) = &self.form else { return Err(expected("a list", &self.span)) };
        Ok(items)
    }

    pub fn encoding(self) -> Result<Encoding> {
        let Form::Encoding(encoding) = self.form else {
            return Err(expected("a layout", &self.span));
        };
        Ok(encoding)
    }

    /// The logarithm of a power of two.
    pub fn bits(&self) -> Result<usize> {
        bits_of(self.integer()?).ok_or_else(|| expected("a power of two", &self.span))
    }

    /// One item for each of a tensor's dimensions.
    pub fn each<T>(&self, rank: usize, item: fn(&Attribute) -> Result<T>) -> Result<Vec<T>> {
        let items = self.items()?;
        if items.len() != rank {
            return Err(expected(
                &format!("one entry for each dimension, {rank} in all"),
                &self.span,
            ));
        }
        items.iter().map(item).collect()
    }

    /// The dimensions, fastest first.
    pub fn order(&self, rank: usize) -> Result<Vec<usize>> {
        let order = self.each(rank, |it| Ok(it.integer()? as usize))?;
        if (0..rank).any(|dimension| !order.contains(&dimension)) {
            return Err(expected("each dimension once", &self.span));
        }
        Ok(order)
    }

    /// A list of coordinates, each as its column-major index in a tensor with so many bits.
    pub fn bases(&self, bits: &[usize]) -> Result<Vec<i64>> {
        let index = |basis: &Attribute| {
            let coordinate = basis.each(bits.len(), Attribute::integer)?;
            coordinate.iter().zip(bits).try_rfold(0, |index, (at, bits)| match at >> bits {
                0 => Ok(index << bits | at),
                _ => Err(expected("a coordinate inside the shape", &basis.span)),
            })
        };
        self.items()?.iter().map(index).collect()
    }
}

pub(super) fn bits_of(extent: i64) -> Option<usize> {
    (extent > 0 && extent.count_ones() == 1).then(|| extent.ilog2() as usize)
}

impl Encoding {
    /// Its name, without the dialect if that is Triton's own for GPUs.
    pub fn kind(&self) -> &str {
        let name = self.name.text();
        name.strip_prefix("#ttg.").or(name.strip_prefix("#triton_gpu.")).unwrap_or(name)
    }

    pub fn refusal(&self, problem: impl std::fmt::Display) -> Diagnostic {
        Diagnostic::new(format!("{} {problem}", self.name.text())).at(&self.name)
    }

    pub fn optional(&mut self, name: &str) -> Option<Attribute> {
        let place = self.fields.iter().position(|(own, _)| own.text() == name)?;
        Some(self.fields.remove(place).1)
    }

    pub fn take(&mut self, name: &str) -> Result<Attribute> {
        self.optional(name).ok_or_else(|| self.refusal(format!("lacks its field `{name}`")))
    }

    /// Refuses all that has not been taken, but for fields that say there is one CTA.
    pub fn finish(mut self, rank: usize) -> Result<()> {
        let several = |field: &Attribute| {
            Diagnostic::new("this layout is spread over several CTAs, and cute-viz models one")
                .at(&field.span)
                .help("give one CTA's part: its shape, and the layout without this field")
        };
        for name in ["CGALayout", "block"] {
            if let Some(field) = self.optional(name)
                && !field.items()?.is_empty()
            {
                return Err(several(&field));
            }
        }
        for name in ["CTAsPerCGA", "CTASplitNum"] {
            if let Some(field) = self.optional(name)
                && field.each(rank, Attribute::integer)?.iter().any(|&count| count != 1)
            {
                return Err(several(&field));
            }
        }
        self.optional("CTAOrder").map(|it| it.order(rank)).transpose()?;
        match self.fields.first() {
            Some((name, _)) => {
                let (own, field) = (self.name.text(), name.excerpt());
                let message = format!("cute-viz does not know what this `{field}` does to {own}");
                Err(Diagnostic::new(message).at(name))
            }
            None if !self.paddings.is_empty() => Err(self.refusal("takes no padding")),
            None => Ok(()),
        }
    }
}
