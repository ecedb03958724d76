//! What the Python DSL prints: its tensors and its MLIR types.

use super::Dialect;
use super::ast::{Expr, ExprKind};
use super::lexer::{Token, TokenKind, lex};
use super::parser::{Parser, parse};
use super::printed::address_in;
use super::printed_atom::{atom_of_type, with_box};
use super::printed_block::tiled_copy;
use super::tokens::{Style, Tokens};
use crate::algebra::{Int, Layout, Tiler};
use crate::atoms::{Engine, TiledMma};
use crate::hardware::ElementType;
use crate::library::Value;
use crate::library::pointers::PrintedPointer;
use crate::source::Result;

const MEMORIES: [&str; 7] = ["gmem", "smem", "rmem", "tmem", "generic", "dsmem", "cmem"];

const MLIR_TYPES: [&str; 13] = [
    "layout",
    "composed_layout",
    "swizzle",
    "tile",
    "shape",
    "stride",
    "coord",
    "int_tuple",
    "ptr",
    "memref",
    "coord_tensor",
    "tiled_copy",
    "tiled_mma",
];

/// A type of element as MLIR spells it.
pub(in crate::read) fn element_named(word: &str) -> Option<ElementType> {
    match (word.strip_prefix("si"), word.strip_prefix("ui")) {
        (Some(bits), _) => ElementType::named(&format!("i{bits}")),
        (_, Some(bits)) => ElementType::named(&format!("u{bits}")),
        // Of the types that C++ lacks, only the width matters.
        _ if word == "i128" => ElementType::unsigned(128),
        _ => ElementType::named(word)
            .or(ElementType::unsigned(8).filter(|_| word.starts_with("f8E"))),
    }
}

impl Parser<'_> {
    pub(super) fn dsl_form(&mut self) -> Result<Option<ExprKind>> {
        let start = self.position;
        Ok(Some(match [0, 1, 2, 3].map(|ahead| self.text(ahead)) {
            ["!", "cute", ".", name] => self.mlir_type(name)?,
            ["!", "cute_nvgpu", ".", _] => self.atom_type()?.kind,
            // `tensor<ptr<f32, gmem> o L>`
            ["tensor", "<", "ptr", "<"] => {
                self.position += 2;
                let pointer = self.primary()?;
                self.tensor_over(pointer, ">")?
            }
            ["ptr", "<", _, ","] if MEMORIES.contains(&self.text(4)) => {
                self.position += 2;
                let pointer = self.dsl_pointer(None)?;
                self.expect(">")?;
                pointer.kind
            }
            // The DSL loses the `>` after a negative shift: `S<2,0,-2 o 0 o L`.
            ["S", "<", _, ","] if self.text(6) == "-" && self.text(8) == "o" => {
                let numbers = self.tokens.slice(start + 2..start + 8).split_list();
                let numbers = numbers.iter().map(|number| parse(number, &|_| false));
                let templates = numbers.collect::<Result<_>>()?;
                self.position += 8;
                self.swizzle(start, templates).kind
            }
            // `tensor<(0,0) o L>`
            ["tensor", "<", ..] if self.tokens.text(self.tokens.after(start + 2)) == "o" => {
                self.position += 2;
                let origin = self.primary()?;
                let iterator = self.node(start, ExprKind::Rebuilt(counting_from, vec![origin]));
                self.tensor_over(iterator, ">")?
            }
            // `Tensor<0x7f00@gmem o L>`, from outside a trace. It has no type of element.
            ["Tensor", "<", _, "@"] if self.text(5) == "o" => {
                self.position += 6;
                let layout = self.inside_angles()?;
                self.expect(">")?;
                layout.kind
            }
            // `tensor(raw_ptr(...) o L, data=...)`
            ["tensor", "(", "raw_ptr", "("] => {
                let end = self.tokens.after(start + 1);
                self.position += 2;
                let pointer = self.raw_pointer()?;
                let has_data = self.tokens.slice(self.position..end).mentions("data");
                let tensor = self.tensor_over(pointer, if has_data { "," } else { ")" })?;
                self.position = end;
                tensor
            }
            // `raw_ptr(...)`, or `raw_ptr(...) o L = (elements)`
            ["raw_ptr", "(", _, ":"] => {
                let pointer = self.raw_pointer()?;
                if !self.eat("o") {
                    return Ok(Some(pointer.kind));
                }
                let layout = self.inside_angles()?;
                if self.eat("=") && self.text(0) == "(" {
                    self.position = self.tokens.after(self.position);
                }
                ExprKind::Composition(vec![pointer, layout])
            }
            _ => return Ok(None),
        }))
    }

    /// `raw_ptr(0x7f00: f32, gmem)`.
    fn raw_pointer(&mut self) -> Result<Expr> {
        let address = address_in(self.text(2));
        self.position += 3;
        self.expect(":")?;
        // A tensor that is made only to compile against has a null pointer.
        let pointer = self.dsl_pointer(address.map(|(byte, _)| byte).filter(|&byte| byte > 0))?;
        self.expect(")")?;
        Ok(pointer)
    }

    fn tensor_over(&mut self, iterator: Expr, closer: &str) -> Result<ExprKind> {
        self.expect("o")?;
        let layout = self.inside_angles()?;
        self.expect(closer)?;
        Ok(ExprKind::Composition(vec![iterator, layout]))
    }

    /// `!cute.layout<"L">`, `!cute.memref<f16, smem, "L">` and their kin.
    fn mlir_type(&mut self, name: &str) -> Result<ExprKind> {
        let start = self.position;
        self.position += 3;
        if !MLIR_TYPES.contains(&name) {
            return Err(
                self.unexpected("the type of a layout, a tiler, a tensor, a copy or an MMA")
            );
        }
        self.position += 1;
        self.expect("<")?;
        let kind = match name {
            "ptr" => self.dsl_pointer(None)?.kind,
            "memref" => ExprKind::Composition(vec![self.dsl_pointer(None)?, self.quoted()?]),
            "coord_tensor" => {
                let origin = ExprKind::Rebuilt(counting_from, vec![self.quoted()?]);
                self.expect(",")?;
                ExprKind::Composition(vec![self.node(start, origin), self.quoted()?])
            }
            "tiled_copy" => ExprKind::Rebuilt(
                tiled_copy,
                vec![
                    self.atom_type()?,
                    self.attribute("layout_copy_tv")?,
                    self.attribute("tiler_mn")?,
                ],
            ),
            "tiled_mma" => {
                let mut parts = vec![self.atom_type()?, self.attribute("atom_layout_MNK")?];
                if self.text(0) == "," {
                    parts.push(self.attribute("permutation_MNK")?);
                }
                ExprKind::Rebuilt(tiled_mma, parts)
            }
            _ => self.quoted()?.kind,
        };
        self.expect(">")?;
        Ok(kind)
    }

    /// `, name = <"L">`.
    fn attribute(&mut self, name: &str) -> Result<Expr> {
        [",", name, "=", "<"].into_iter().try_for_each(|word| self.expect(word))?;
        let value = self.quoted()?;
        self.expect(">")?;
        Ok(value)
    }

    /// `!cute_nvgpu.atom.ldsm<...>`.
    fn atom_type(&mut self) -> Result<Expr> {
        let start = self.position;
        ["!", "cute_nvgpu", "."].into_iter().try_for_each(|word| self.expect(word))?;
        let mut name = self.name()?;
        while self.eat(".") {
            name = format!("{name}.{}", self.name()?);
        }
        self.expect("<")?;
        let (first, mut depth) = (self.position, 1);
        while depth > 0 {
            self.token(0).ok_or_else(|| self.unexpected("`>`"))?;
            depth += i32::from(self.text(0) == "<") - i32::from(self.text(0) == ">");
            self.position += 1;
        }
        let atom = atom_of_type(&name, &self.tokens.slice(first..self.position - 1));
        let atom = atom.map_err(|error| error.at(&self.span_from(start)))?;
        let (atom, end) = (self.node(start, ExprKind::Known(Box::new(atom))), self.position);
        let Some(key) = (first..end).find(|&at| self.tokens.text(at) == "tma_gbasis") else {
            return Ok(atom);
        };
        self.position = key - 1;
        let dimensions = self.attribute("tma_gbasis")?;
        self.position = end;
        Ok(self.node(start, ExprKind::Rebuilt(with_box, vec![atom, dimensions])))
    }

    /// The print notation inside a string. A tiler's modes are separated by `;` there.
    fn quoted(&mut self) -> Result<Expr> {
        let is_string = |token: &&Token| {
            token.text().len() > 1 && token.text().starts_with('"') && token.text().ends_with('"')
        };
        let span = &self
            .token(0)
            .filter(is_string)
            .ok_or_else(|| self.unexpected("a layout in quotes"))?
            .span;
        self.position += 1;
        let inside = span.at(span.range().start + 1..span.range().end - 1);
        let mut tokens = lex(&inside, Dialect::Notation)?;
        for token in tokens.iter_mut().filter(|token| token.is(";")) {
            token.kind = TokenKind::Symbol(",");
        }
        let style = Style { dialect: Dialect::Notation, ..self.tokens.style() };
        parse(&Tokens::new(tokens, style, 0, &inside)?, &|_| false)
    }

    /// `f16, smem, align<512>, S<2,4,3>`.
    fn dsl_pointer(&mut self, address: Option<i64>) -> Result<Expr> {
        let start = self.position;
        let element =
            element_named(self.text(0)).ok_or_else(|| self.unexpected("a type of element"))?;
        self.position += 1;
        let mut pointer = PrintedPointer {
            space: "gmem",
            element_bits: element.bits(),
            // The DSL prints no alignment where a pointer has only that of its elements.
            alignment: Some((element.bits() / 8).max(1)),
            element: Some(element),
            address,
            ..Default::default()
        };
        let mut swizzle = None;
        while self.eat(",") && !self.text(0).starts_with('"') {
            let (field, field_start) = (self.text(0), self.position);
            self.position += 1;
            match (field, ["gmem", "smem", "rmem", "tmem"].into_iter().find(|it| *it == field)) {
                (_, Some(space)) => pointer.space = space,
                ("generic" | "cmem", _) => {}
                ("dsmem", _) => pointer.space = "smem",
                ("align", _) => {
                    self.expect("<")?;
                    pointer.alignment = Some(self.integer()?);
                    self.expect(">")?;
                }
                ("S", _) if self.text(0) == "<" => {
                    let templates = self.angle_list()?;
                    swizzle = Some(Box::new(self.swizzle(field_start, templates)));
                }
                _ => {
                    self.position = field_start;
                    return Err(self.unexpected("a pointer's memory, alignment or swizzle"));
                }
            }
        }
        Ok(self.node(start, ExprKind::Pointer(Box::new(pointer), swizzle)))
    }
}

/// The iterator of a tensor whose elements are coordinates, or integers.
fn counting_from(parts: &[Value]) -> Result<Value> {
    Ok(match parts[0] {
        Value::Int(start) => Engine::Counting(Int::value(start)),
        _ => Engine::Coordinates(parts[0].to()?),
    }
    .into())
}

/// (atom, layout of atoms), and perhaps the permutation.
fn tiled_mma(parts: &[Value]) -> Result<Value> {
    let permutation = parts.get(2).map_or(Ok(Tiler::KEEP), Value::to)?;
    Ok(TiledMma::padded(parts[0].to()?, &parts[1].to::<Layout>()?, &permutation)?.into())
}
