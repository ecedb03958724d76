//! A function's blocks, labels and statements.

use std::ops::Range;
use std::rc::Rc;

use foldhash::HashMap;

use super::Reader;
use crate::ptx::module::{Operand, Statement};
use crate::ptx::opcode::{Op, Opcode};
use crate::source::{Diagnostic, Result};

#[derive(Default)]
pub(super) struct Scope<'a> {
    pub names: HashMap<&'a str, Operand>,
    /// `%r<9>`, with how many there are and whether they are vectors.
    pub families: HashMap<&'a str, (u64, bool)>,
    /// One statement for a label, and several for a list of `.branchtargets`.
    labels: HashMap<&'a str, Label<'a>>,
    /// Those whose label is not found yet.
    jumps: Vec<Jump<'a>>,
}

enum Label<'a> {
    Before(usize),
    Targets(Vec<&'a str>),
}

struct Jump<'a> {
    statement: usize,
    label: &'a str,
    range: Range<usize>,
    /// Whether the label must be a list of targets.
    is_indexed: bool,
}

impl<'a> Reader<'a> {
    pub(super) fn body(&mut self) -> Result<()> {
        let outside = self.scopes.len();
        loop {
            match self.tokens.next {
                "{" => {
                    self.tokens.take();
                    self.scopes.push(Scope::default());
                    self.tokens.require_shallow(self.scopes.len())?;
                }
                "}" => {
                    self.tokens.take();
                    self.close_block();
                }
                ";" => drop(self.tokens.take()),
                _ if self.tokens.is_at_directive() => self.directive()?,
                _ => self.statement()?,
            }
            if self.scopes.len() == outside {
                return self.scopes[outside - 1].jumps.first().map_or(Ok(()), |jump| {
                    let message = format!("there is no label `{}` for this branch", jump.label);
                    Err(self.tokens.error_at(jump.range.clone(), message))
                });
            }
        }
    }

    /// Each branch gains the statements that it may lead to, as further operands.
    fn close_block(&mut self) {
        let Some(Scope { labels, mut jumps, .. }) = self.scopes.pop() else { return };
        let (mut next, mut targets) = (0, HashMap::<usize, Vec<Operand>>::default());
        let mut open = Vec::new();
        while let Some(jump) = jumps.get(next) {
            let Jump { statement, label, is_indexed, .. } = *jump;
            let range = jump.range.clone();
            match labels.get(label) {
                Some(Label::Before(target)) if !is_indexed => {
                    targets.entry(statement).or_default().push(Operand::Label(*target));
                }
                Some(Label::Targets(list)) if is_indexed => {
                    jumps.extend(list.iter().map(|label| Jump {
                        statement,
                        label,
                        range: range.clone(),
                        is_indexed: false,
                    }))
                }
                _ => open.push(Jump { statement, label, range, is_indexed }),
            }
            next += 1;
        }
        for (statement, targets) in targets {
            let operands = &mut self.function.statements[statement].operands;
            *operands = operands.iter().cloned().chain(targets).collect();
        }
        self.innermost().jumps.extend(open);
    }

    fn innermost(&mut self) -> &mut Scope<'a> {
        let last = self.scopes.len() - 1;
        &mut self.scopes[last]
    }

    fn label(&mut self, name: &'a str, range: Range<usize>) -> Result<()> {
        self.inlining.leave();
        let mut label = Label::Before(self.function.statements.len());
        if self.tokens.eat(".branchtargets") {
            let mut targets = vec![self.tokens.name()?];
            while self.tokens.eat(",") {
                targets.push(self.tokens.name()?);
            }
            label = Label::Targets(targets);
        } else if matches!(self.tokens.next, ".callprototype" | ".calltargets") {
            self.innermost().names.insert(name, Operand::Opaque);
            return self.tokens.skip_past(";");
        }
        if self.innermost().labels.insert(name, label).is_some() {
            return Err(self.tokens.error_at(range, format!("the label `{name}` stands twice")));
        }
        Ok(())
    }

    fn statement(&mut self) -> Result<()> {
        let line = self.tokens.line;
        let guard = self.tokens.eat("@").then(|| self.operand(0)).transpose()?;
        if !self.tokens.is_at_name() {
            return Err(self.tokens.expected("an instruction"));
        }
        let (word, range) = (self.tokens.take(), self.tokens.last_taken());
        if guard.is_none() && self.tokens.eat(":") {
            return self.label(word, range);
        }
        let opcode = self.opcode(word);
        let mut operands = Vec::new();
        if opcode.op == Op::Branch {
            // Only `brx.idx` has an index, and `bra` takes its one target as if by index 0.
            let is_indexed = word.starts_with("brx");
            operands.push(if is_indexed { self.operand(0)? } else { Operand::Integer(0) });
            if is_indexed {
                self.tokens.expect(",")?;
            }
            let (label, range) = (self.tokens.name()?, self.tokens.last_taken());
            let statement = self.function.statements.len();
            self.innermost().jumps.push(Jump { statement, label, range, is_indexed });
        } else if self.tokens.next != ";" {
            operands = self.operands(opcode.op == Op::Call)?;
        }
        self.tokens.expect(";")?;
        let place = self.inlining.place_of(self.function.statements.len(), opcode.op.is_access());
        let statement = Statement { opcode, guard, operands: operands.into(), place, line };
        self.require_well_formed(&statement, range)?;
        self.function.statements.push(statement);
        Ok(())
    }

    fn opcode(&mut self, word: &str) -> Rc<Opcode> {
        let mut mnemonic = std::borrow::Cow::from(word);
        while self.tokens.is_at_directive() {
            mnemonic += self.tokens.take();
        }
        if let Some(known) = self.opcodes.get(&*mnemonic) {
            return known.clone();
        }
        let opcode = Rc::new(Opcode::new(&mnemonic));
        self.opcodes.insert(mnemonic.into_owned(), opcode.clone());
        opcode
    }

    fn require_well_formed(&self, statement: &Statement, range: Range<usize>) -> Result<()> {
        let Opcode { mnemonic, op, .. } = &*statement.opcode;
        let lacks = |what: String| -> Diagnostic {
            self.tokens.error_at(range.clone(), format!("`{mnemonic}` needs {what}"))
        };
        let is_address = |at: usize| matches!(statement.operands[at], Operand::Address(..));
        if statement.operands.len() < op.arity() {
            Err(lacks(format!("at least {} operands", op.arity())))
        } else if op.is_access() && statement.address().is_none()
            || *op == Op::Store && !is_address(0)
        {
            Err(lacks("an address in square brackets".to_owned()))
        } else if op.arity() > 1 && (op.only_reads() || !op.is_access()) && is_address(0) {
            Err(lacks("a register for its result".to_owned()))
        } else {
            Ok(())
        }
    }
}
