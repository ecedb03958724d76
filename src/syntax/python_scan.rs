//! Finds the assignments, functions and classes of Python by its indentation. Nothing is run.

use std::rc::Rc;

use super::tokens::too_deep;
use super::{Block, Declared, Init, ItemKind, MAX_NESTING, Tokens, changes};
use crate::source::Result;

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
    suite(&starts.windows(2).map(line).collect::<Vec<_>>(), 0, Block::default())
}

fn suite(mut lines: &[Line], depth: usize, mut block: Block) -> Result<Block> {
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
    let mut block = suite(&lines[1..=count], depth + 1, bound_by(&header.tokens))?;
    if let Some(colon) = header.tokens.find(0, &[":"]) {
        statements(&header.tokens.from(colon + 1), &mut block);
    }
    *lines = &lines[count + 1..];
    Ok(block)
}

/// What the header of a `for`, a `with` or an `except` binds, and what any header changes.
fn bound_by(header: &Tokens) -> Block {
    let mut block = Block::default();
    let header = header.slice(0..header.find(0, &[":"]).unwrap_or(header.len()));
    let bound = match header.text(0) {
        "for" => header.slice(1..header.find(0, &["in"]).unwrap_or(0)),
        _ => header.from(header.find(0, &["as"]).map_or(header.len(), |at| at + 1)),
    };
    bind_unknown(&bound, "the head of a block", &mut block);
    block.note_changes(&header, 0);
    block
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
        let (tokens, first_item) = (line.slice(start..end), block.items().len());
        statement(&tokens, block);
        block.note_changes(&tokens, first_item);
        start = end + 1;
    }
}

fn statement(tokens: &Tokens, block: &mut Block) {
    let span = tokens.span();
    let is_equals = |&at: &usize| {
        at > 0 && tokens.text(at) == "=" && !matches!(tokens.text(at - 1), ">" | "//" | "**" | "@")
    };
    let before_lambda = tokens.top_level(0).take_while(|&at| tokens.text(at) != "lambda");
    let equals: Vec<usize> = before_lambda.filter(is_equals).collect();
    match (tokens.text(0), equals.last()) {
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
        (_, Some(last)) => {
            let (value, first_item) = (tokens.from(last + 1), block.items().len());
            let starts = std::iter::once(0).chain(equals.iter().map(|at| at + 1));
            for (start, &end) in starts.zip(&equals) {
                let left = tokens.slice(start..end);
                let target = left.slice(0..left.find(0, &[":"]).unwrap_or(left.len()));
                assign(&target, &value, first_item, &[], block);
            }
        }
        _ => block.push(
            "",
            span,
            ItemKind::Expression { tokens: tokens.clone(), ends_in_semicolon: false },
        ),
    }
}

/// Binds the names of `target` to the part of `whole` that `path` leads to.
fn assign(target: &Tokens, whole: &Tokens, statement: usize, path: &[usize], block: &mut Block) {
    let is_bracket = matches!(target.text(0), "(" | "[") && target.after(0) == target.len();
    let list = if is_bracket { target.inside(0) } else { target.clone() };
    if list.find(0, &["*"]).is_some() {
        bind_unknown(&list, "a starred assignment", block);
    } else if list.find(0, &[","]).is_some() || (is_bracket && target.text(0) == "[") {
        for (index, part) in list.split_list().iter().enumerate() {
            assign(part, whole, statement, &[path, &[index]].concat(), block);
        }
    } else if is_bracket {
        assign(&list, whole, statement, path, block);
    } else if let Some((name, end)) = changes::variable(target, 0) {
        let init = match path.is_empty() && statement == block.items().len() {
            true => Init::Value(whole.clone()),
            false => Init::Part { whole: whole.clone(), statement, path: path.to_vec() },
        };
        match end == target.len() {
            true => block.push_binding(&name, target.span(), Declared::Assigned, init),
            false => block.note_change(name, target.span()),
        }
    }
}

fn bind_unknown(targets: &Tokens, construct: &'static str, block: &mut Block) {
    let mut at = 0;
    while at < targets.len() {
        let Some((name, end)) = changes::variable(targets, at) else {
            at += 1;
            continue;
        };
        let span = targets.slice(at..end).span();
        block.push_binding(&name, span, Declared::Assigned, Init::Unsupported(construct));
        at = end;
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
