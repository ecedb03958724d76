//! Finds the structure of C++, and of print notation, which is C++ without types or semicolons.

use std::rc::Rc;

use super::cpp_statement::{self, parameters};
use super::tokens::too_deep;
use super::{Block, Declared, Init, ItemKind, MAX_NESTING, Template, Tokens};
use crate::source::Result;

/// `lines_end_statements` lets a newline do for a semicolon at the top level.
pub(super) fn scan(tokens: &Tokens, lines_end_statements: bool) -> Result<Block> {
    Scanner { depth: 0, lines_end_statements }.block(tokens)
}

#[derive(Clone, Copy)]
pub(super) struct Scanner {
    depth: usize,
    pub lines_end_statements: bool,
}

impl Scanner {
    fn block(self, tokens: &Tokens) -> Result<Block> {
        let mut block = Block::default();
        self.items(tokens, &mut block)?;
        Ok(block)
    }

    fn items(self, tokens: &Tokens, block: &mut Block) -> Result<()> {
        let mut position = 0;
        while position < tokens.len() {
            position += self.item(&tokens.from(position), block)?.max(1);
        }
        Ok(())
    }

    fn deeper(self, tokens: &Tokens) -> Result<Scanner> {
        match self.depth < MAX_NESTING {
            true => Ok(Scanner { depth: self.depth + 1, lines_end_statements: false }),
            false => Err(too_deep(&tokens.slice(0..1).span())),
        }
    }

    /// The block in the braces at `position`.
    pub fn braces(self, tokens: &Tokens, position: usize) -> Result<Rc<Block>> {
        self.deeper(tokens)?.block(&tokens.inside(position)).map(Rc::new)
    }

    /// Scans the item that `tokens` start with, and returns its length.
    fn item(self, tokens: &Tokens, block: &mut Block) -> Result<usize> {
        let until_semicolon = || tokens.find(0, &[";"]).unwrap_or(tokens.len());
        let span = tokens.slice(0..1).span();
        Ok(match (tokens.text(0), tokens.text(1)) {
            (";", _) => 1,
            ("public" | "private" | "protected" | "default", ":") => 2,
            ("inline", "namespace") => 1,
            ("[", "[") => tokens.after(0),
            ("namespace", _) => self.namespace(tokens, block)?,
            ("extern", _) if tokens.text(2) == "{" => {
                block.push("", span, ItemKind::Namespace(self.braces(tokens, 2)?));
                tokens.after(2)
            }
            ("template", "<") => match tokens.after_angles(1) {
                Some(end) => {
                    end + self.declaration(
                        &tokens.from(end),
                        Some(parameters(&tokens.slice(2..end - 1), true)),
                        block,
                    )?
                }
                None => 1,
            },
            ("static_assert" | "CUTE_STATIC_ASSERT" | "CUTE_STATIC_ASSERT_V", "(") => {
                block.push(
                    "",
                    tokens.slice(0..tokens.after(1)).span(),
                    ItemKind::Assertion(tokens.slice(1..tokens.after(1))),
                );
                tokens.after(1)
            }
            ("return", _) => {
                block.push("", span, ItemKind::Return(tokens.slice(1..until_semicolon())));
                until_semicolon()
            }
            ("if" | "for" | "while" | "switch" | "do" | "try" | "else", _) => {
                self.control(tokens, block)?
            }
            ("{", _) if !self.lines_end_statements => self.control(tokens, block)?,
            ("enum", _) => enumeration(&tokens.slice(0..until_semicolon()), block),
            _ => self.declaration(tokens, None, block)?,
        })
    }

    fn declaration(self, tokens: &Tokens, template: Template, block: &mut Block) -> Result<usize> {
        let end = || tokens.find(0, &[";"]).unwrap_or(tokens.len());
        match tokens.text(0) {
            "struct" | "class" | "union" => self.structure(tokens, template, block),
            "using" | "typedef" => {
                alias(&tokens.slice(0..end()), template, block);
                Ok(end())
            }
            _ => cpp_statement::scan(self, tokens, template, block),
        }
    }

    fn namespace(self, tokens: &Tokens, block: &mut Block) -> Result<usize> {
        let end = tokens.find(0, &["{", ";"]).unwrap_or(tokens.len());
        let span = tokens.slice(0..end).span();
        if tokens.text(end) != "{" {
            block.push_binding(
                tokens.text(1),
                span,
                Declared::Type,
                Init::Value(tokens.slice(3..end)),
            );
            return Ok(end);
        }
        // `namespace a::b` is b inside a.
        let mut names: Vec<_> = (1..end).filter_map(|position| tokens.name(position)).collect();
        let depth = self.depth + names.len().saturating_sub(1);
        let mut body = Scanner { depth, ..self }.braces(tokens, end)?;
        while let [_, .., innermost] = names[..] {
            let mut around = Block::default();
            around.push(innermost, span.clone(), ItemKind::Namespace(body));
            body = Rc::new(around);
            names.pop();
        }
        block.push(names.first().unwrap_or(&""), span, ItemKind::Namespace(body));
        Ok(tokens.after(end))
    }

    fn structure(self, tokens: &Tokens, template: Template, block: &mut Block) -> Result<usize> {
        let mut head_end = tokens.find(0, &["{", ";", ":", "<"]).unwrap_or(tokens.len());
        let name = tokens
            .slice(0..head_end)
            .top_level(1)
            .filter(|&at| tokens.name(at).is_some_and(|name| name != "final"))
            .last();
        let mut pattern = None;
        if let Some(end) =
            (tokens.text(head_end) == "<").then(|| tokens.after_angles(head_end)).flatten()
        {
            pattern = Some(tokens.slice(head_end + 1..end - 1).split_list());
            head_end = end;
        }
        // A base may hold braces of its own, as in `Base<Int<2>{}>`; the body's are the last.
        let end = tokens.find(head_end, &[";"]).unwrap_or(tokens.len());
        let braces =
            tokens.slice(0..end).top_level(head_end).filter(|&at| tokens.text(at) == "{").last();
        let Some(name) = name else { return Ok(end) };
        let (bases, body) = match braces {
            Some(braces) => {
                (tokens.slice(head_end + 1..braces).split_list(), self.braces(tokens, braces)?)
            }
            None if template.is_some() => (Vec::new(), Rc::default()),
            None => return Ok(end),
        };
        let unqualified = |base: Tokens| {
            base.from(usize::from(matches!(base.text(0), "public" | "private" | "protected")))
        };
        let bases = bases.into_iter().map(unqualified).collect();
        block.push(
            tokens.text(name),
            tokens.slice(name..name + 1).span(),
            ItemKind::Struct { template, pattern, bases, body },
        );
        Ok(end)
    }

    fn control(self, tokens: &Tokens, block: &mut Block) -> Result<usize> {
        let scanner = self.deeper(tokens)?;
        let arm = |start: usize, mut arm: Block| -> Result<(Block, usize)> {
            if tokens.text(start) == "{" {
                scanner.items(&tokens.inside(start), &mut arm)?;
                return Ok((arm, tokens.after(start)));
            }
            let end = start + scanner.item(&tokens.from(start), &mut arm)?;
            Ok((arm, end + usize::from(tokens.text(end) == ";")))
        };
        let head = usize::from(tokens.text(0) != "{")
            + usize::from(tokens.text(1) == "constexpr" && tokens.text(0) == "if");
        let has_head = head > 0 && tokens.text(head) == "(";
        let mut first = Block::default();
        if has_head && tokens.text(0) == "for" {
            cpp_statement::loop_variable(&tokens.inside(head), &mut first);
        }
        if has_head {
            first.note_changes(&tokens.inside(head), 0);
        }
        let (first, mut end) = arm(if has_head { tokens.after(head) } else { head }, first)?;
        let mut arms = vec![first];
        let condition = (tokens.text(0) == "if" && has_head).then(|| tokens.inside(head));
        // The tail of a very long `else if` chain becomes a block of its own, or it would nest too
        // deep.
        let is_cut = tokens.text(end + 1) == "if" && self.depth > MAX_NESTING / 2;
        if condition.is_some() && tokens.text(end) == "else" && !is_cut {
            let (second, after) = arm(end + 1, Block::default())?;
            arms.push(second);
            end = after;
        }
        block.push_branch(tokens.slice(0..1).span(), condition, arms);
        Ok(end)
    }
}

/// `using A = T`, `using Base::A` or `typedef T A`.
fn alias(tokens: &Tokens, template: Template, block: &mut Block) {
    let last = tokens.len() - 1;
    let (name, value) = match (tokens.text(0), tokens.text(1), tokens.text(2)) {
        ("typedef", ..) => (last, tokens.slice(1..last)),
        (_, _, "=") => (1, tokens.from(3)),
        // These bring in names that are found anyway, and that may be templates.
        (_, "namespace" | "cute" | "cutlass" | "std" | "::", _) => return,
        _ => (last, tokens.from(1)),
    };
    let kind = ItemKind::Binding { template, declared: Declared::Type, init: Init::Value(value) };
    block.push(tokens.name(name).unwrap_or_default(), tokens.slice(name..name + 1).span(), kind);
}

fn enumeration(tokens: &Tokens, block: &mut Block) -> usize {
    let Some(braces) = tokens.find(0, &["{"]) else { return tokens.len() };
    let scoped = matches!(tokens.text(1), "class" | "struct");
    let declare_in = |block: &mut Block| {
        let (mut base, mut count) = (None, 0);
        for enumerator in tokens.inside(braces).split_list() {
            if enumerator.text(1) == "=" {
                (base, count) = (Some(enumerator.from(2)), 0);
            }
            block.push_binding(
                enumerator.text(0),
                enumerator.span(),
                Declared::Integer,
                Init::Counted(base.clone(), count),
            );
            count += 1;
        }
    };
    if let Some(name) = tokens.name(1 + usize::from(scoped)) {
        let mut body = Block::default();
        declare_in(&mut body);
        let kind = ItemKind::Struct {
            template: None,
            pattern: None,
            bases: Vec::new(),
            body: Rc::new(body),
        };
        block.push(name, tokens.slice(0..braces).span(), kind);
    }
    if !scoped {
        declare_in(block);
    }
    tokens.len()
}
