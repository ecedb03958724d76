//! Declarations of registers and of variables.

use super::Reader;
use crate::ptx::module::{Home, Operand, Variable};
use crate::ptx::opcode::{Number, Space, Type};
use crate::source::Result;

/// More than any memory holds, and small enough to add and multiply.
const MAX_VARIABLE_BYTES: u64 = 1 << 40;

#[derive(Clone, Copy)]
pub(super) struct Element {
    /// Of one number, which a vector has several of.
    number_bytes: u64,
    bytes: u64,
    alignment: u64,
    is_float: bool,
}

impl Reader<'_> {
    pub(super) fn declaration(&mut self) -> Result<()> {
        if self.scopes.len() > 1 && self.tokens.eat(".reg") {
            let is_vector = self.skip_attributes()?;
            self.register(is_vector)?;
            while self.tokens.eat(",") {
                self.register(is_vector)?;
            }
            return self.tokens.expect(";");
        }
        let space = self.tokens.next.strip_prefix('.').and_then(Space::named);
        let space = space.ok_or_else(|| self.tokens.expected("a declaration"))?;
        self.tokens.take();
        let element = self.element()?;
        loop {
            let number = self.variable(space, element)?;
            if matches!(space, Space::Local | Space::Param) && self.scopes.len() > 1 {
                let variable = &mut self.module.variables[number];
                let start = self.function.frame_bytes.next_multiple_of(variable.alignment);
                variable.home = Home::Frame(start);
                let end = start + variable.bytes.unwrap_or(0);
                self.function.frame_bytes = end.min(MAX_VARIABLE_BYTES);
            }
            if !self.tokens.eat(",") {
                return self.tokens.expect(";");
            }
        }
    }

    /// Those of a register. Says whether it is a vector.
    pub(super) fn skip_attributes(&mut self) -> Result<bool> {
        self.element().map(|element| element.bytes > element.number_bytes)
    }

    pub(super) fn register(&mut self, is_vector: bool) -> Result<()> {
        let name = self.tokens.name()?;
        let innermost = self.scopes.len() - 1;
        if self.tokens.eat("<") {
            let count = self.tokens.integer()?;
            self.scopes[innermost].families.insert(name, (count, is_vector));
            return self.tokens.expect(">");
        }
        let register = self.new_register(is_vector);
        self.scopes[innermost].names.insert(name, register);
        Ok(())
    }

    pub(super) fn new_register(&mut self, is_vector: bool) -> Operand {
        self.function.registers += 1;
        if is_vector {
            Operand::Opaque
        } else {
            Operand::Register(self.function.registers as u32 - 1)
        }
    }

    /// `.attribute(...)`, if it is there.
    pub(super) fn attribute(&mut self) -> Result<()> {
        if self.tokens.eat(".attribute") {
            self.tokens.skip_past(")")?;
            self.tokens.eat(")");
        }
        Ok(())
    }

    pub(super) fn element(&mut self) -> Result<Element> {
        let (mut number, mut length, mut alignment) = (None, 1, 1);
        while self.tokens.is_at_directive() {
            match self.tokens.next {
                ".attribute" => self.attribute()?,
                ".align" => {
                    self.tokens.take();
                    alignment = self.tokens.integer()?.clamp(1, 1 << 20);
                }
                _ => match &self.tokens.take()[1..] {
                    "v2" => length = 2,
                    "v4" => length = 4,
                    "texref" | "samplerref" | "surfref" => number = Some(Type::unsigned(64)),
                    word => number = Type::named(word).or(number),
                },
            }
        }
        let number = number.ok_or_else(|| self.tokens.expected("a type"))?;
        let (number_bytes, is_float) = (number.bytes(), number.number == Number::Float);
        let bytes = number_bytes * length;
        Ok(Element { number_bytes, bytes, alignment: alignment.max(bytes), is_float })
    }

    /// Declares it in the innermost scope, and gives its number.
    pub(super) fn variable(&mut self, space: Space, element: Element) -> Result<usize> {
        let (name, mut bytes, mut rank) = (self.tokens.name()?, Some(element.bytes), 0);
        while self.tokens.eat("[") {
            let extent = (self.tokens.next != "]").then(|| self.tokens.constant()).transpose()?;
            bytes = bytes.zip(extent).map(|(bytes, extent)| bytes.saturating_mul(extent));
            rank += 1;
            self.tokens.expect("]")?;
        }
        if bytes.is_some_and(|bytes| bytes > MAX_VARIABLE_BYTES) {
            let message = format!("`{name}` is larger than any memory");
            return Err(self.tokens.error_at(self.tokens.last_taken(), message));
        }
        let mut initial = None;
        if self.tokens.eat("=") {
            let is_wanted = space == Space::Const && rank <= 1 && element.number_bytes <= 8;
            initial = self.initialiser(element, is_wanted)?;
        }
        let (number, innermost) = (self.module.variables.len(), self.scopes.len() - 1);
        self.scopes[innermost].names.insert(name, Operand::Variable(number, 0));
        self.module.variables.push(Variable {
            name: name.to_owned(),
            home: Home::In(space),
            alignment: element.alignment,
            is_float: element.is_float,
            bytes: bytes.filter(|&bytes| bytes > 0),
            initial,
        });
        Ok(number)
    }

    /// Its bytes, if they are wanted and it is one flat list of integers.
    fn initialiser(&mut self, element: Element, is_wanted: bool) -> Result<Option<Vec<u8>>> {
        let (mut bytes, mut depth) = (is_wanted.then(Vec::new), 0_usize);
        loop {
            match self.tokens.next {
                "" => return Err(self.tokens.expected("`;`")),
                "," | ";" if depth == 0 => return Ok(bytes),
                "{" | "(" => depth += 1,
                "}" | ")" => depth = depth.saturating_sub(1),
                "," => {}
                _ if bytes.is_some() && depth <= 1 && self.is_at_integer() => {
                    let number = self.tokens.constant()?.to_le_bytes();
                    let own = &number[..element.number_bytes as usize];
                    bytes.iter_mut().for_each(|bytes| bytes.extend(own));
                    continue;
                }
                _ => bytes = None,
            }
            if self.tokens.take() == "(" {
                bytes = None;
            }
        }
    }

    fn is_at_integer(&self) -> bool {
        (self.tokens.is_at_number() || self.tokens.next == "-") && !self.tokens.is_at_float()
    }
}
