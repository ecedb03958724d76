//! What the Python DSL prints: its tensors and its MLIR types.

use super::Dialect;
use super::ast::{Argument, Expr, ExprKind};
use super::lexer::{Token, TokenKind, lex};
use super::parser::{Parser, parse};
use super::printed::address_in;
use super::tokens::{Style, Tokens};
use crate::hardware::ElementType;
use crate::library::pointers::PrintedPointer;
use crate::source::Result;

impl Parser<'_> {
    pub(super) fn dsl_form(&mut self) -> Result<Option<ExprKind>> {
        Ok(Some(match [0, 1, 2, 3].map(|ahead| self.text(ahead)) {
            ["!", "cute", ".", name] => self.mlir_type(name)?,
            // `tensor<ptr<f32, gmem> o L>`
            ["tensor", "<", "ptr", "<"] => {
                self.position += 4;
                let pointer = self.dsl_pointer(None)?;
                self.expect(">")?;
                self.tensor_over(pointer, ">")?
            }
            // `tensor<(0,0) o L>`
            ["tensor", "<", "(", _]
                if self.tokens.text(self.tokens.after(self.position + 2)) == "o" =>
            {
                self.position += 2;
                let start = self.position;
                let arguments = Some(vec![Argument { keyword: None, value: self.primary()? }]);
                let callee = Box::new(self.node(start, ExprKind::Name("ArithTuple".to_owned())));
                let origin =
                    self.node(start, ExprKind::Apply { callee, templates: None, arguments });
                self.tensor_over(origin, ">")?
            }
            // `tensor(raw_ptr(0x7f00: f32, gmem) o L, data=...)`
            ["tensor", "(", "raw_ptr", "("] => {
                let (end, address) =
                    (self.tokens.after(self.position + 1), address_in(self.text(4)));
                self.position += 5;
                self.expect(":")?;
                // A tensor that is made only to compile against has a null pointer.
                let pointer =
                    self.dsl_pointer(address.map(|(byte, _)| byte).filter(|&byte| byte > 0))?;
                self.expect(")")?;
                let has_data = self.tokens.slice(self.position..end).mentions("data");
                let tensor = self.tensor_over(pointer, if has_data { "," } else { ")" })?;
                self.position = end;
                tensor
            }
            _ => return Ok(None),
        }))
    }

    fn tensor_over(&mut self, iterator: Expr, closer: &str) -> Result<ExprKind> {
        self.expect("o")?;
        let layout = self.inside_angles()?;
        self.expect(closer)?;
        Ok(ExprKind::Composition(vec![iterator, layout]))
    }

    /// `!cute.layout<"L">` and its kin, or `!cute.memref<f16, smem, "L">`.
    fn mlir_type(&mut self, name: &str) -> Result<ExprKind> {
        self.position += 3;
        if !["memref", "coord_tensor", "composed_layout", "layout", "tile"].contains(&name) {
            return Err(self.unexpected("the type of a layout, a tiler or a tensor"));
        }
        self.position += 1;
        self.expect("<")?;
        let pointer = (name == "memref").then(|| self.dsl_pointer(None)).transpose()?;
        let mut layout = self.quoted()?;
        // A tensor of coordinates gives its origin first.
        if self.eat(",") {
            layout = self.quoted()?;
        }
        self.expect(">")?;
        Ok(match pointer {
            Some(pointer) => ExprKind::Composition(vec![pointer, layout]),
            None => layout.kind,
        })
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
            ElementType::named(self.text(0)).ok_or_else(|| self.unexpected("a type of element"))?;
        self.position += 1;
        let mut pointer = PrintedPointer {
            space: "gmem",
            element_bits: element.bits(),
            address,
            ..Default::default()
        };
        let mut swizzle = None;
        while self.eat(",") && !self.text(0).starts_with('"') {
            let (field, field_start) = (self.text(0), self.position);
            self.position += 1;
            match (field, ["gmem", "smem", "rmem", "tmem"].into_iter().find(|it| *it == field)) {
                (_, Some(space)) => pointer.space = space,
                ("generic", _) => {}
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
