//! Forms that only occur in what CuTe and its ports print: pointers, MixedBits and unknowns.

use super::ast::{Expr, ExprKind};
use super::lexer::TokenKind;
use super::number::IntType;
use super::parser::Parser;
use crate::library::pointers::PrintedPointer;
use crate::source::{Diagnostic, Result};

/// The memory space that a pointer's printed name starts with, and the rest of the name.
fn split_pointer_name(name: &str) -> Option<(&'static str, &str)> {
    let space = ["gmem", "smem", "rmem", "tmem"]
        .into_iter()
        .find(|space| name.starts_with(space))
        .unwrap_or("");
    let rest = name[space.len()..].trim_start_matches("raw").trim_start_matches('_');
    let rest = ["ptr", "subptr", "sparse"]
        .iter()
        .find_map(|kind| rest.strip_prefix(kind))
        .or((space == "tmem").then_some(rest))?;
    Some((space, rest))
}

/// The 16 of `16b` or `_16b`.
fn width_in(word: &str) -> Option<i64> {
    word.trim_start_matches('_').strip_suffix('b')?.parse().ok()
}

/// The bits of `sparsity` logical elements, of `_8b` or `_1/_2b` each.
fn stored_width_in(text: &str, sparsity: i64) -> Option<i64> {
    let (bits, per) = match text.split_once('/') {
        Some((bits, per)) => (bits.trim_start_matches('_').parse().ok()?, width_in(per)?),
        None => (width_in(text)?, 1),
    };
    let all = i64::checked_mul(bits, sparsity)?;
    (all.checked_rem(per)? == 0).then(|| all / per)
}

/// The byte and the bit of `0x7f00` or `0x7f00.4`. A shortened address or a name says nothing.
pub(super) fn address_in(text: &str) -> Option<(i64, i64)> {
    let (address, bit) = text.split_once('.').unwrap_or((text, "0"));
    // Windows prints a pointer's 16 hexadecimal digits with no prefix.
    let digits = address.strip_prefix("0x").or(Some(address).filter(|it| it.len() == 16));
    let address = match digits {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None if address == "(nil)" => 0,
        None => address.parse().ok()?,
    };
    let address = i64::try_from(address).unwrap_or(i64::MAX);
    Some((address, bit.parse().ok().filter(|bit| (0..8).contains(bit))?))
}

/// `0x0060.0020` is a lane and a column.
fn tmem_address_in(text: &str) -> Option<(i64, i64)> {
    let Some((lane, column)) = text.split_once('.') else { return address_in(text) };
    let column = u16::from_str_radix(column, 16).ok()?;
    Some((address_in(lane)?.0.saturating_mul(1 << 16) | i64::from(column), 0))
}

impl Parser<'_> {
    pub(super) fn printed_form(&mut self) -> Result<Option<ExprKind>> {
        let (start, word) = (self.position, self.text(0));
        if let Some(kind) = self.dsl_form()? {
            return Ok(Some(kind));
        }
        if let Some(kind) = self.printed_block()? {
            return Ok(Some(kind));
        }
        if self.eat("?") {
            let mut divisor = 1;
            if self.text(0) == "{" {
                let facts = self.tokens.inside(self.position);
                let stated = facts.find(0, &["div"]).and_then(|at| facts.text(at + 2).parse().ok());
                divisor = stated.unwrap_or(1).max(1);
                self.position = self.tokens.after(self.position);
            }
            return Ok(Some(ExprKind::Unknown { divisor }));
        }
        if let Some(static_bits) = word
            .strip_prefix("M_")
            .and_then(|bits| bits.parse().ok())
            .filter(|_| self.text(1) == "|")
        {
            return self.mixed_bits(static_bits).map(Some);
        }
        // pycute's `SW_3_2_3`.
        let numbers: Option<Vec<u32>> = word
            .strip_prefix("SW_")
            .and_then(|rest| rest.split('_').map(|part| part.parse().ok()).collect());
        if let Some(numbers) = numbers.filter(|numbers| numbers.len() == 3) {
            self.position += 1;
            let templates = numbers
                .into_iter()
                .map(|number| self.node(start, ExprKind::Int(number.into(), IntType::LONG)))
                .collect();
            return Ok(Some(self.swizzle(start, templates).kind));
        }
        match split_pointer_name(word) {
            Some((space, rest)) if self.is_printed_pointer(word, rest) => {
                self.pointer(space, rest, None).map(Some)
            }
            _ => Ok(None),
        }
    }

    fn is_printed_pointer(&self, word: &str, rest: &str) -> bool {
        match (rest, self.text(1)) {
            ("", "[") => width_in(self.text(2)).is_some(),
            ("", "<") => word.ends_with("sparse"),
            ("_S", "<") => true,
            (_, next) => next == "(" && width_in(rest).is_some(),
        }
    }

    pub(super) fn swizzle(&self, start: usize, templates: Vec<Expr>) -> Expr {
        let callee = Box::new(self.node(start, ExprKind::Name("Swizzle".to_owned())));
        self.node(start, ExprKind::Apply { callee, templates: Some(templates), arguments: None })
    }

    /// The `_smem_ptr[16b](...)` that follows a swizzle.
    pub(super) fn pointer_after_swizzle(&mut self, swizzle: Expr) -> Result<ExprKind> {
        let (space, rest) =
            split_pointer_name(&self.text(0)[1..]).ok_or_else(|| self.unexpected("`_smem_ptr`"))?;
        self.pointer(space, rest, Some(swizzle))
    }

    /// `smem_ptr[16b](..)`, `smem_sparse<2>_ptr[16b](..)`, or the older `smem_ptr_16b(..)` and
    /// `smem_ptr_S<3,4,3>_16b(..)`.
    fn pointer(
        &mut self,
        space: &'static str,
        name_end: &str,
        mut swizzle: Option<Expr>,
    ) -> Result<ExprKind> {
        let start = self.position;
        self.position += 1;
        let (mut width, mut sparsity) = (width_in(name_end), None);
        if self.text(0) == "<" {
            let templates = self.angle_list()?;
            match &templates[..] {
                [Expr { kind: ExprKind::Int(count, _), .. }] => sparsity = (*count).try_into().ok(),
                _ => swizzle = Some(self.swizzle(start, templates)),
            }
            width = width_in(self.text(0));
            self.position +=
                usize::from(self.token(0).is_some_and(|suffix| suffix.kind == TokenKind::Name));
        }
        if self.text(0) == "[" {
            let close = self.tokens.after(self.position);
            width = match sparsity {
                // A flag prints the width of a stored element, and a pointer that of a logical one.
                Some(count) if self.tokens.text(close + 1) != "unset" => {
                    stored_width_in(self.tokens.inside(self.position).span().text(), count)
                }
                _ => width_in(self.text(1)),
            };
            self.position = close;
        }
        let element_bits =
            width.ok_or_else(|| self.unexpected("the pointer's element width, such as `[16b]`"))?;
        if self.text(0) != "(" {
            return Err(self.unexpected("the pointer's address in parentheses, or `(unset)`"));
        }
        let inside = self.tokens.inside(self.position).span();
        let read = if space == "tmem" { tmem_address_in } else { address_in };
        let (address, bit) = read(inside.text()).unwrap_or_default();
        let alignment = inside.text().strip_prefix("align<").and_then(|it| it.strip_suffix('>'));
        self.position = self.tokens.after(self.position);
        Ok(ExprKind::Pointer(
            Box::new(PrintedPointer {
                space,
                element_bits,
                element: None,
                sparsity,
                address: (address > 0).then_some(address),
                bit,
                alignment: alignment.and_then(|bytes| bytes.parse().ok()),
                is_flag: inside.text() == "unset",
            }),
            swizzle.map(Box::new),
        ))
    }

    /// `M_static|(runtime&mask)=total`.
    fn mixed_bits(&mut self, static_bits: i64) -> Result<ExprKind> {
        let start = self.position;
        self.position += 2;
        let mut number_after = |symbols: &[&str]| {
            if symbols.iter().all(|symbol| self.eat(symbol)) {
                self.integer()
            } else {
                Err(self.unexpected("MixedBits as CuTe prints them, such as `M_0|(16&400)=16`"))
            }
        };
        let (runtime_bits, runtime_mask, value) =
            (number_after(&["("])?, number_after(&["&"])?, number_after(&[")", "="])?);
        if value & runtime_mask != runtime_bits || value & !runtime_mask != static_bits {
            let message = format!(
                "these MixedBits disagree: {static_bits}|({runtime_bits}&{runtime_mask}) is not \
                 {value}"
            );
            return Err(Diagnostic::new(message).at(&self.span_from(start)));
        }
        Ok(ExprKind::MixedBits { value, runtime_mask })
    }
}
