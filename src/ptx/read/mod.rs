//! Text to a [`Module`]. This file reads what stands outside functions.
//!
//! ```text
//! module    = ".version" N { directive | variable ";" | function }
//! variable  = { linkage } space { attribute } name { "[" [N] "]" } [ "=" initialiser ]
//! function  = { linkage } (".entry" | ".func" [formals]) name [formals] { hint } (";" | block)
//! block     = "{" { block | label ":" | directive | variable ";" | statement } "}"
//! statement = [ "@" ["!"] name ] mnemonic [ operand { "," operand } ] ";"
//! ```

mod body;
mod inlining;
mod operands;
mod places;
mod tokens;
mod variables;

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use super::module::{Function, Home, Module, Operand};
use super::opcode::{Opcode, Space};
use crate::source::{Result, Span};
use body::Scope;
use inlining::Inlining;
use tokens::Tokens;

struct Reader<'a> {
    tokens: Tokens<'a>,
    module: Module,
    /// The one being read.
    function: Function,
    /// The module's, and then those of the blocks that are open.
    scopes: Vec<Scope<'a>>,
    opcodes: HashMap<String, Rc<Opcode>>,
    inlining: Inlining<'a>,
}

/// A file is one module, unless it is what `cuobjdump -ptx` prints: several, each under a banner.
pub(crate) fn modules(whole: &Span) -> impl Iterator<Item = Result<Module>> {
    let (mut parts, mut start) = (Vec::<(Range<usize>, usize)>::new(), 0);
    let mut is_in_banner = false;
    for (number, line) in (1..).zip(whole.text().split_inclusive('\n')) {
        let end = start + line.len();
        if line.starts_with("Fatbin ") || line.starts_with("member ") {
            is_in_banner = true;
        } else if is_in_banner && line.starts_with(".version") || !is_in_banner && start == 0 {
            is_in_banner = false;
            parts.push((start..end, number));
        } else if let Some((part, _)) = parts.last_mut().filter(|_| !is_in_banner) {
            part.end = end;
        }
        start = end;
    }
    parts.retain(|(part, _)| !whole.text()[part.clone()].trim().is_empty());
    if parts.is_empty() {
        parts.push((whole.range(), 1));
    }
    parts.into_iter().map(|(part, line)| {
        let mut reader = Reader {
            tokens: Tokens::new(whole, part, line),
            module: Module::default(),
            function: Function::default(),
            scopes: vec![Scope::default()],
            opcodes: HashMap::default(),
            inlining: Inlining::default(),
        };
        reader.whole().map(|()| reader.module)
    })
}

impl<'a> Reader<'a> {
    fn whole(&mut self) -> Result<()> {
        let help = "PTX starts with `.version`; `nvcc -ptx -lineinfo` writes such a file";
        self.tokens.expect(".version").map_err(|error| error.help(help))?;
        self.tokens.take();
        while !self.tokens.next.is_empty() {
            match self.tokens.next {
                ".target" => self.target()?,
                ".address_size" => {
                    self.tokens.take();
                    self.tokens
                        .expect("64")
                        .map_err(|error| error.help("compile for a 64-bit host"))?;
                }
                ".visible" | ".extern" | ".weak" | ".common" | ";" => drop(self.tokens.take()),
                ".entry" | ".func" => self.function()?,
                ".alias" => self.tokens.skip_past(";")?,
                _ => self.directive()?,
            }
        }
        Ok(())
    }

    /// One of those that may stand both inside a function and outside.
    fn directive(&mut self) -> Result<()> {
        match self.tokens.next {
            ".file" => self.file(),
            ".loc" => self.location(),
            ".pragma" => self.tokens.skip_past(";"),
            ".section" => self.tokens.skip_past("}"),
            _ => self.declaration(),
        }
    }

    fn target(&mut self) -> Result<()> {
        self.tokens.take();
        self.module.target = self.tokens.name()?.to_owned();
        while self.tokens.eat(",") {
            self.module.is_debug |= self.tokens.name()? == "debug";
        }
        Ok(())
    }

    fn function(&mut self) -> Result<()> {
        let is_kernel = self.tokens.take() == ".entry";
        self.function = Function { is_kernel, can_run: true, ..Function::default() };
        self.inlining = Inlining::default();
        self.scopes.push(Scope::default());
        self.attribute()?;
        self.formals()?;
        let name = self.tokens.name()?;
        self.function.name = name.to_owned();
        // A function may be declared before it is defined, and may call itself.
        let number = match self.scopes[0].names.get(name) {
            Some(&Operand::Function(number)) => number,
            _ => {
                self.module.functions.push(Function::default());
                self.module.functions.len() - 1
            }
        };
        self.scopes[0].names.insert(name, Operand::Function(number));
        self.formals()?;
        self.hints()?;
        if self.tokens.next == "{" {
            self.body()?;
            std::mem::take(&mut self.inlining)
                .finish(&mut self.function.statements, &mut self.module);
        } else if self.tokens.eat(";") || !is_kernel && !self.tokens.next.is_empty() {
            self.function.can_run = false;
        } else {
            return Err(self.tokens.expected("`{` or `;`"));
        }
        self.scopes.pop();
        if self.function.can_run || !self.module.functions[number].can_run {
            self.module.functions[number] = std::mem::take(&mut self.function);
        }
        Ok(())
    }

    fn formals(&mut self) -> Result<()> {
        if !self.tokens.eat("(") {
            return Ok(());
        }
        while !self.tokens.eat(")") {
            if !self.function.is_kernel && self.tokens.eat(".reg") {
                self.function.can_run = false;
                self.skip_attributes()?;
                self.register(false)?;
            } else {
                self.tokens.expect(".param")?;
                let element = self.element()?;
                let number = self.variable(Space::Param, element)?;
                self.module.variables[number].home = Home::Formal(self.function.formals.len());
                self.function.formals.push(number);
            }
            if self.tokens.next != ")" {
                self.tokens.expect(",")?;
            }
        }
        Ok(())
    }

    fn hints(&mut self) -> Result<()> {
        const HINTS: &str = ".reqntid .maxntid .reqnctapercluster .maxnreg .minnctapersm \
            .maxnctapersm .maxclusterrank .explicitcluster .noreturn .blocksareclusters \
            .abi_preserve .abi_preserve_control .local_maxnreg .pragma";
        while HINTS.split(' ').any(|hint| hint == self.tokens.next) {
            let (hint, mut extents) = (self.tokens.take(), [1; 3]);
            if hint == ".pragma" {
                self.tokens.skip_past(";")?;
            }
            for extent in &mut extents {
                if self.tokens.is_at_number() {
                    *extent = self.tokens.integer()?.clamp(1, 1 << 16) as u32;
                    self.tokens.eat(",");
                }
            }
            match hint {
                ".reqntid" => self.function.required_block = Some(extents),
                ".maxntid" => self.function.largest_block = Some(extents),
                ".reqnctapercluster" => self.function.cluster = Some(extents),
                _ => {}
            }
        }
        Ok(())
    }
}
