//! Operands, and what their names stand for.

use super::Reader;
use crate::ptx::module::{Operand, Special};
use crate::source::Result;

impl<'a> Reader<'a> {
    /// Only in a call do round brackets hold a list.
    pub(super) fn operands(&mut self, is_call: bool) -> Result<Vec<Operand>> {
        let mut operands = Vec::with_capacity(4);
        loop {
            let mut operand = if is_call && self.tokens.eat("(") {
                Operand::List(self.list(")", 1)?.into())
            } else {
                self.operand(0)?
            };
            if self.tokens.eat("|") {
                operand = Operand::List([operand, self.operand(0)?].into());
            }
            operands.push(operand);
            if !self.tokens.eat(",") {
                return Ok(operands);
            }
        }
    }

    fn list(&mut self, end: &str, depth: usize) -> Result<Vec<Operand>> {
        self.tokens.require_shallow(depth)?;
        let mut members = Vec::new();
        while !self.tokens.eat(end) {
            if !members.is_empty() {
                self.tokens.expect(",")?;
            }
            members.push(self.operand(depth)?);
        }
        Ok(members)
    }

    pub(super) fn operand(&mut self, depth: usize) -> Result<Operand> {
        if self.tokens.is_at_name() && self.tokens.next != "WARP_SZ" {
            return match self.named()? {
                Operand::Variable(number, _) => Ok(Operand::Variable(number, self.displacement()?)),
                other => Ok(other),
            };
        }
        if self.tokens.eat("{") {
            Ok(Operand::List(self.list("}", depth + 1)?.into()))
        } else if self.tokens.eat("[") {
            self.tokens.require_shallow(depth)?;
            let (mut parts, offset) = (vec![self.operand(depth + 1)?], self.tokens.offset()?);
            while self.tokens.eat(",") {
                parts.push(self.operand(depth + 1)?);
            }
            self.tokens.expect("]")?;
            self.tokens.eat(".unified");
            Ok(Operand::Address(parts.into(), offset))
        } else if self.tokens.eat("!") {
            self.tokens.require_shallow(depth)?;
            Ok(match self.operand(depth + 1)? {
                Operand::Register(register) => Operand::Negated(register),
                Operand::Integer(number) => Operand::Integer((number == 0).into()),
                _ => Operand::Opaque,
            })
        } else if self.tokens.is_at_float() {
            self.float()
        } else if self.tokens.is_at_negated_name() {
            // Only the video instructions allow it, and they are not computed.
            self.tokens.take();
            self.named()
        } else {
            self.tokens.constant().map(Operand::Integer)
        }
    }

    fn displacement(&mut self) -> Result<u64> {
        if self.tokens.next == "[" {
            let help = "write the address as `name+BYTES`";
            return Err(self.tokens.expected("`,` or `;`").help(help));
        }
        self.tokens.offset()
    }

    fn float(&mut self) -> Result<Operand> {
        let sign = if self.tokens.eat("-") { -1.0 } else { 1.0 };
        let (prefix, digits) = self.tokens.next.split_at_checked(2).unwrap_or_default();
        let bits = u64::from_str_radix(digits, 16).ok();
        let operand = match prefix {
            "0f" | "0F" => bits.map(|bits| Operand::Integer(bits ^ u64::from(sign < 0.0) << 31)),
            "0d" | "0D" => bits.map(|bits| Operand::Float(f64::from_bits(bits) * sign)),
            _ => self.tokens.next.parse().ok().map(|number: f64| Operand::Float(number * sign)),
        };
        let operand = operand.ok_or_else(|| self.tokens.expected("a number"))?;
        self.tokens.take();
        Ok(operand)
    }

    fn named(&mut self) -> Result<Operand> {
        let word = self.tokens.name()?;
        // What follows a dot picks a part of a register.
        let name = word.split('.').next().unwrap_or(word);
        let found = self.declared(name).or_else(|| Special::named(word).map(Operand::Special));
        found.or((word == "_").then_some(Operand::Sink)).ok_or_else(|| {
            let message = format!("`{word}` is not declared in this PTX");
            self.tokens.error_at(self.tokens.last_taken(), message)
        })
    }

    fn declared(&mut self, name: &'a str) -> Option<Operand> {
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        for depth in (0..self.scopes.len()).rev() {
            let scope = &self.scopes[depth];
            if let Some(known) = scope.names.get(name) {
                return Some(known.clone());
            }
            let family = (stem..name.len()).take(20).find_map(|digits| {
                let (count, is_vector) = *scope.families.get(&name[..digits])?;
                name[digits..].parse().is_ok_and(|number: u64| number < count).then_some(is_vector)
            });
            if let Some(is_vector) = family {
                let register = self.new_register(is_vector);
                self.scopes[depth].names.insert(name, register.clone());
                return Some(register);
            }
        }
        None
    }
}
