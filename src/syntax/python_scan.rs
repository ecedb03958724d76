//! Finds the assignments, functions and classes of Python by its indentation. Nothing is run.

use std::rc::Rc;

use super::tokens::too_deep;
use super::{Block, Declared, Init, ItemKind, MAX_NESTING, Result, Tokens};

/// A logical line.
struct Line {
    indent: usize,
    tokens: Tokens,
}

pub(super) fn scan(tokens: &Tokens) -> Result<Block> {
    let mut starts: Vec<usize> =
        tokens.top_level(0).filter(|&at| at == 0 || tokens.all()[at].starts_line).collect();
    starts.push(tokens.len());
    let line = |ends: &[usize]| {
        let span = &tokens.all()[ends[0]].span;
        let indent = span.source.text[..span.range().start]
            .chars()
            .rev()
            .take_while(|&c| c != '\n' && c.is_whitespace())
            .count();
        Line { indent, tokens: tokens.slice(ends[0]..ends[1]) }
    };
    suite(&starts.windows(2).map(line).collect::<Vec<_>>(), 0)
}

fn suite(mut lines: &[Line], depth: usize) -> Result<Block> {
    let mut block = Block::default();
    while let Some(Line { tokens, .. }) = lines.first() {
        let span = tokens.span();
        match tokens.text(0) {
            "def" => {
                let parameters = parameters(&tokens.inside(2));
                let body = Rc::new(body(&mut lines, depth)?);
                block.push(
                    tokens.text(1),
                    span,
                    ItemKind::Function { template: None, parameters, body },
                );
            }
            "class" => {
                let body = Rc::new(body(&mut lines, depth)?);
                block.push(
                    tokens.text(1),
                    span,
                    ItemKind::Struct { template: None, pattern: None, bases: Vec::new(), body },
                );
            }
            "if" | "elif" | "else" | "for" | "while" | "with" | "try" | "except" | "finally" => {
                branch(&mut lines, depth, &mut block)?
            }
            _ => {
                statements(tokens, &mut block);
                lines = &lines[1..];
            }
        }
    }
    Ok(block)
}

/// Takes a header line and the lines that are indented under it.
fn body(lines: &mut &[Line], depth: usize) -> Result<Block> {
    let header = &lines[0];
    if depth >= MAX_NESTING {
        return Err(too_deep(&header.tokens.span()));
    }
    let count = lines[1..].iter().take_while(|line| line.indent > header.indent).count();
    let mut block = suite(&lines[1..=count], depth + 1)?;
    if let Some(colon) = header.tokens.find(0, &[":"]) {
        statements(&header.tokens.from(colon + 1), &mut block);
    }
    *lines = &lines[count + 1..];
    Ok(block)
}

fn branch(lines: &mut &[Line], depth: usize, block: &mut Block) -> Result<()> {
    let header = lines[0].tokens.clone();
    let colon = header.find(0, &[":"]).unwrap_or(header.len());
    let condition = matches!(header.text(0), "if" | "elif").then(|| header.slice(1..colon));
    let mut arms = vec![body(lines, depth)?];
    match lines.first().filter(|_| condition.is_some()).map(|line| line.tokens.text(0)) {
        Some("else") => arms.push(body(lines, depth)?),
        Some("elif") => {
            let mut rest = Block::default();
            branch(lines, depth + 1, &mut rest)?;
            arms.push(rest);
        }
        _ => {}
    }
    block.push_branch(header.span(), condition, arms);
    Ok(())
}

fn statements(line: &Tokens, block: &mut Block) {
    let mut start = 0;
    while start < line.len() {
        let end = line.find(start, &[";"]).unwrap_or(line.len());
        statement(&line.slice(start..end), block);
        start = end + 1;
    }
}

fn statement(tokens: &Tokens, block: &mut Block) {
    let span = tokens.span();
    let is_equals = |&at: &usize| at > 0 && tokens.text(at) == "=" && tokens.text(at - 1) != ">";
    match (tokens.text(0), tokens.top_level(0).find(is_equals)) {
        ("import", _) => {
            if let Some(alias) = tokens.find(0, &["as"]) {
                block.push_binding(
                    tokens.text(alias + 1),
                    span,
                    Declared::Type,
                    Init::Value(tokens.slice(1..alias)),
                );
            }
        }
        ("return", _) => block.push("", span, ItemKind::Return(tokens.from(1))),
        ("" | "from" | "@" | "pass" | "assert" | "raise" | "print" | "del" | "global", _) => {}
        (first, _) if first.starts_with(['"', '\'']) => {}
        (name, _)
            if ["+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "//", "**", "<", ">"]
                .contains(&tokens.text(1))
                && is_compound(tokens) =>
        {
            block.push_binding(
                name,
                span,
                Declared::Assigned,
                Init::Unsupported("a compound assignment"),
            );
        }
        (_, Some(equals)) => assignment(&tokens.slice(0..equals), tokens.from(equals + 1), block),
        _ => block.push(
            "",
            span,
            ItemKind::Expression { tokens: tokens.clone(), ends_in_semicolon: false },
        ),
    }
}

/// `x //= 2` and `x <<= 1` reach here in pieces.
fn is_compound(tokens: &Tokens) -> bool {
    tokens.text(1).ends_with('=')
        || tokens.text(2) == "<="
        || (tokens.text(2) == "=" && tokens.text(1) != ">")
        || tokens.text(3) == "="
}

fn assignment(left: &Tokens, value: Tokens, block: &mut Block) {
    let left = left.slice(0..left.find(0, &[":"]).unwrap_or(left.len()));
    let left = if left.text(0) == "(" { left.inside(0) } else { left };
    let targets = left.split_list();
    for (index, target) in targets.iter().enumerate() {
        let name = match (target.len(), target.text(0)) {
            (1, name) => name.to_owned(),
            (3, "self") => format!("self.{}", target.text(2)),
            _ => continue,
        };
        let init = if left.mentions(",") {
            Init::Part(value.clone(), index)
        } else {
            Init::Value(value.clone())
        };
        block.push_binding(&name, target.span(), Declared::Assigned, init);
    }
}

fn parameters(list: &Tokens) -> Rc<Block> {
    let mut block = Block::default();
    for parameter in list.split_list() {
        let init = parameter
            .find(0, &["="])
            .map_or(Init::Missing, |equals| Init::Value(parameter.from(equals + 1)));
        if let Some(name) = parameter.name(0) {
            block.push_binding(name, parameter.span(), Declared::Auto, init);
        }
    }
    Rc::new(block)
}
