//! Cuts tokens into items by their brackets. A statement is one of the supported forms, whole, or it
//! is opaque.

use std::rc::Rc;

use super::Dialect;
use super::declaration::{self, ATTRIBUTES};
use super::items::{Block, Control, Declared, Item, Kind, Struct};
use super::lexer::TokenKind;
use super::opaque::{add_possible, opaque, spelled_out};
use super::parser::parse;
use super::tokens::{Tokens, too_deep};
use crate::library::MAX_NESTING;
use crate::source::Result;

/// What a block is the inside of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
    /// The top of a source that is no C++ file. It runs in order, and a line ends a statement.
    Script,
    Namespace,
    Struct,
    Function,
}

#[derive(Clone, Copy)]
pub(super) struct Scanner {
    depth: usize,
    pub level: Level,
}

/// These start an item, so what comes before one was a statement of its own.
const STARTERS: &[&str] = &["namespace", "using", "static_assert", "for", "if", "while", "return"];

pub(super) fn scan(tokens: &Tokens) -> Result<Block> {
    let level =
        if tokens.style().dialect == Dialect::Cpp { Level::Namespace } else { Level::Script };
    Scanner { depth: 0, level }.block(tokens)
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

    fn deeper(self, tokens: &Tokens, level: Level) -> Result<Scanner> {
        if self.depth >= MAX_NESTING {
            return Err(too_deep(&tokens.slice(0..1).span()));
        }
        Ok(Scanner { depth: self.depth + 1, level })
    }

    /// The block in the braces at `position`.
    pub fn braces(self, tokens: &Tokens, position: usize, level: Level) -> Result<Rc<Block>> {
        self.deeper(tokens, level)?.block(&tokens.inside(position)).map(Rc::new)
    }

    /// Scans the item that `tokens` start with, and returns its length.
    fn item(self, tokens: &Tokens, block: &mut Block) -> Result<usize> {
        let Some(first) = tokens.all().first() else { return Ok(0) };
        let runs = matches!(self.level, Level::Script | Level::Function);
        Ok(match (tokens.text(0), tokens.text(1)) {
            _ if matches!(first.kind, TokenKind::Undecided { is_whole: true, .. }) => {
                self.undecided(&tokens.slice(0..1), block)?;
                1
            }
            (";", _) => 1,
            // Notation may bind a word that C++ reserves, such as `case` or `do`.
            (word, next)
                if self.level == Level::Script
                    && (next == "=" || !block.named(word).is_empty()) =>
            {
                self.statement(tokens, block)?
            }
            ("public" | "private" | "protected" | "default", ":") => 2,
            ("case", _) if self.level != Level::Script => {
                tokens.find(0, &[":", ";"]).map_or(tokens.len(), |colon| colon + 1)
            }
            ("[", "[") if self.level == Level::Function => tokens.after(0),
            ("namespace", _) | ("inline", "namespace") => self.namespace(tokens, block)?,
            ("extern", _) if tokens.text(2) == "{" => {
                self.deeper(tokens, self.level)?.items(&tokens.inside(2), block)?;
                tokens.after(2)
            }
            ("static_assert", "(") => {
                block.push(Item::statement(
                    &tokens.slice(0..tokens.after(1)),
                    Kind::Assertion(tokens.inside(1)),
                ));
                tokens.after(1)
            }
            ("return", _) => {
                let end = tokens.find(0, &[";"]).unwrap_or(tokens.len());
                block.push(Item::statement(
                    &tokens.slice(0..end),
                    Kind::Return(tokens.slice(1..end)),
                ));
                end
            }
            ("if" | "for" | "while" | "switch" | "do" | "try" | "catch" | "else", _) if runs => {
                self.control(tokens, block)?
            }
            ("{", _) if self.level == Level::Function => self.control(tokens, block)?,
            _ => self.statement(tokens, block)?,
        })
    }

    /// An `#if` that cannot be decided, and holds whole statements.
    fn undecided(self, group: &Tokens, block: &mut Block) -> Result<()> {
        let alone =
            |text: &[_]| Tokens::new(text.to_vec(), group.style(), group.order(0), &group.span());
        match alone(&spelled_out(group)).and_then(|text| self.block(&text)) {
            Ok(possible) => add_possible(block, &possible, group, &alone(group.all())?),
            // Its brackets may match only outside it.
            Err(_) => block.push(opaque(group)),
        }
        Ok(())
    }

    fn statement(self, tokens: &Tokens, block: &mut Block) -> Result<usize> {
        let head = if tokens.text(0) == "template" && tokens.text(1) == "<" {
            tokens.after_angles(1)
        } else {
            None
        };
        let template =
            head.map(|end| declaration::parameters(self, &tokens.slice(2..end - 1), true));
        let start = head.unwrap_or(0);
        let rest = tokens.from(start);
        let statement = rest.slice(0..self.statement_end(&rest).max(1));
        let ends_in_semicolon = rest.text(statement.len()) == ";";
        let whole = tokens.slice(0..start + statement.len());
        let items = match statement.text(0) {
            // Neither declares a name that can be looked up here.
            "template" if head.is_none() && statement.text(1) != "<" => Some(Vec::new()),
            _ if tokens.slice(0..start).has_undecided_items() => None,
            "using" => using(&statement).map(|item| vec![Rc::new(Item { template, ..item })]),
            _ => declaration::declarations(self, &statement, ends_in_semicolon, template)?,
        };
        let is_own_variable = |item: &Rc<Item>| matches!(item.kind, Kind::Variable { .. });
        let assigns = statement.name(0).is_some()
            && statement.text(1) == "="
            && match self.level {
                Level::Script => true,
                Level::Function => {
                    block.named(statement.text(0)).first().is_some_and(is_own_variable)
                }
                _ => false,
            };
        match items {
            Some(items) => {
                if let [only] = &items[..]
                    && only.name.is_empty()
                    && let Kind::Struct(Struct { body: Some(body), .. }) = &only.kind
                {
                    block.adopt(body);
                }
                items.into_iter().for_each(|item| block.push(item));
            }
            None if assigns => block
                .push(Item::named(&statement, 0, Kind::Assignment(statement.from(2))).seen_after()),
            None if head.is_none()
                && self.is_expression(
                    &statement,
                    ends_in_semicolon,
                    whole.len() == tokens.len(),
                ) =>
            {
                block.push(Item::statement(&statement, Kind::Expression { ends_in_semicolon }));
            }
            None => block.push(opaque(&whole)),
        }
        Ok(whole.len())
    }

    /// For a statement that is no declaration.
    fn is_expression(self, statement: &Tokens, ends_in_semicolon: bool, is_last: bool) -> bool {
        let has_keyword = declaration::starts_with_keyword(statement);
        let is_whole = || {
            let parses = |is_variable| parse(statement, &|_| is_variable).is_ok();
            let Kind::Opaque { declares, .. } = opaque(statement).kind else { return false };
            !has_keyword && (declares.is_empty() || parses(false) || parses(true))
        };
        // A call of a macro from a header that was not read may do anything.
        let is_macro = statement.text(1) == "(" && is_macro_name(statement.text(0));
        !statement.has_undecided()
            && statement.text(0) != "using"
            && match self.level {
                Level::Script => !statement.is_empty() && (!ends_in_semicolon || is_whole()),
                Level::Function => !is_macro && !statement.mentions("return") && is_whole(),
                Level::Namespace => is_last && !ends_in_semicolon && !has_keyword,
                Level::Struct => false,
            }
    }

    /// The length of a statement without its semicolon, or of a function with its body.
    fn statement_end(self, tokens: &Tokens) -> usize {
        let is_type =
            matches!(tokens.text(0), "struct" | "class" | "union" | "enum" | "typedef" | "using");
        let by_lines = self.level == Level::Script
            && !is_type
            && !matches!(tokens.text(0), "auto" | "static" | "constexpr" | "const" | "inline");
        let (mut has_value, mut has_call, mut has_arrow) = (false, false, false);
        for at in tokens.top_level(0) {
            let (before, text) = (if at == 0 { "" } else { tokens.text(at - 1) }, tokens.text(at));
            let starts_line = at > 0 && tokens.all()[at].starts_line;
            let starts_item = (STARTERS.contains(&text) && before != "using")
                || (starts_line
                    && matches!(text, "template" | "struct" | "typedef")
                    && !matches!(before, "::" | "." | "typedef" | "," | "<"));
            if text == ";"
                || (at > 0 && starts_item)
                || (by_lines && starts_line && !continues(before, text))
            {
                return at;
            }
            match text {
                "=" => {
                    has_value |= !(at.saturating_sub(3)..at).any(|at| tokens.text(at) == "operator")
                        && !has_call
                }
                "(" => {
                    has_call |= at > 0
                        && !has_value
                        && !ATTRIBUTES.contains(&before)
                        && before != "decltype"
                }
                "->" => has_arrow = true,
                "{" if has_call
                    && !has_value
                    && !is_type
                    && !matches!(tokens.text(tokens.after(at)), "," | "{" | ")" | ">" | ".")
                    && (has_arrow
                        || matches!(
                            before,
                            ")" | "const" | "noexcept" | "override" | "final" | "}" | "&" | "&&"
                        )) =>
                {
                    return tokens.after(at);
                }
                _ => {}
            }
        }
        tokens.len()
    }

    fn namespace(self, tokens: &Tokens, block: &mut Block) -> Result<usize> {
        let end = tokens.find(0, &["{", ";"]).unwrap_or(tokens.len());
        let head = tokens.slice(0..end);
        let first = 1 + usize::from(tokens.text(0) == "inline");
        let is_path = (first..end).all(|at| {
            if (at - first) % 2 == 0 { head.name(at).is_some() } else { head.text(at) == "::" }
        });
        if tokens.text(end) != "{" || !is_path {
            block.push(if head.text(2) == "=" {
                Item::named(&head, 1, Kind::Import(head.from(3))).seen_after()
            } else {
                opaque(&tokens.slice(0..tokens.after(end)))
            });
            return Ok(tokens.after(end));
        }
        // `namespace a::b` is b inside a.
        let mut body = Scanner { depth: self.depth + (end - first) / 2, ..self }.braces(
            tokens,
            end,
            Level::Namespace,
        )?;
        for name in (first + 2..end).step_by(2).rev() {
            let mut around = Block::default();
            around.push(Item::named(&head, name, Kind::Namespace { body, is_transparent: false }));
            body = Rc::new(around);
        }
        block.push(Item::named(
            &head,
            first,
            Kind::Namespace { body, is_transparent: first == 2 || first == end },
        ));
        Ok(tokens.after(end))
    }

    /// Adds the block or the one statement at `start` to `arm`, and returns its end.
    fn arm(self, tokens: &Tokens, mut start: usize, arm: &mut Block) -> Result<usize> {
        while tokens.text(start) == "[" && tokens.text(start + 1) == "[" {
            start = tokens.after(start);
        }
        if tokens.text(start) == "{" {
            self.items(&tokens.inside(start), arm)?;
            return Ok(tokens.after(start));
        }
        let end = start + self.item(&tokens.from(start), arm)?;
        Ok(end + usize::from(tokens.text(end) == ";" && tokens.text(start) != ";"))
    }

    /// The condition of a loop or a `switch`, and the step of a `for`. Only with a value can one
    /// declare something, so `a && b` is no reference to an `a`.
    fn conditions(self, head: &Tokens, block: &mut Block) -> Result<()> {
        let end = head.find(0, &[";"]).unwrap_or(head.len());
        let parts = [(head.slice(0..end), end < head.len()), (head.from(end + 1), false)];
        for (part, ends_in_semicolon) in parts.into_iter().filter(|(part, _)| !part.is_empty()) {
            if has_equals(&part) {
                self.items(&part, block)?;
            } else if self.is_expression(&part, ends_in_semicolon, false) {
                block.push(Item::statement(&part, Kind::Expression { ends_in_semicolon }));
            } else {
                block.push(opaque(&part));
            }
        }
        Ok(())
    }

    fn control(self, tokens: &Tokens, block: &mut Block) -> Result<usize> {
        let (scanner, word) = (self.deeper(tokens, Level::Function)?, tokens.text(0));
        let open =
            usize::from(word != "{") + usize::from(word == "if" && tokens.text(1) == "constexpr");
        let has_head = tokens.text(open) == "(" && !matches!(word, "{" | "do" | "else");
        let mut head = if has_head { tokens.inside(open) } else { tokens.slice(0..0) };
        // What the head declares lives in a block around the statement.
        let mut around = Block::default();
        if let Some(semicolon) = head.find(0, &[";"]) {
            scanner.items(&head.slice(0..semicolon + 1), &mut around)?;
            head = head.from(semicolon + 1);
        }
        let declares = match word {
            "catch" => true,
            "for" => head.find(0, &[":"]).is_some(),
            _ => has_equals(&head),
        };
        let (mut first, mut body) = (Block::default(), Block::default());
        if declares && word == "if" {
            around.push(opaque(&head));
        } else if declares {
            first.push(opaque(&head));
        } else if word != "if" {
            scanner.conditions(&head, &mut first)?;
        }
        let mut end =
            scanner.arm(tokens, if has_head { tokens.after(open) } else { open }, &mut body)?;
        if word == "do" && tokens.text(end) == "while" {
            scanner.conditions(&tokens.inside(end + 1), &mut first)?;
            end = tokens.after(end + 1);
        }
        let mut arms = vec![body];
        // The tail of a very long `else if` chain becomes a block of its own, or it would nest too
        // deep.
        let is_cut = tokens.text(end + 1) == "if" && self.depth > MAX_NESTING / 2;
        if word == "if" && tokens.text(end) == "else" && !is_cut {
            arms.push(Block::default());
            end = scanner.arm(tokens, end + 1, &mut arms[1])?;
        }
        let whole = tokens.slice(0..end);
        let item = match word {
            "if" if has_head => branch(&whole, Control::If(head), arms),
            "{" => branch(&whole, Control::Once, arms),
            _ => {
                first.push(branch(&whole, Control::Once, arms));
                branch(
                    &whole.from(if has_head { head.order(0) - whole.order(0) } else { 0 }),
                    Control::Other,
                    vec![first],
                )
            }
        };
        if around.items.is_empty() {
            block.push(item);
        } else {
            around.push(item);
            block.push(branch(&whole, Control::Once, vec![around]));
        }
        Ok(end)
    }
}

/// Whether a `=` stands outside all brackets, other than the second token of `>=`.
fn has_equals(tokens: &Tokens) -> bool {
    tokens.top_level(0).skip(1).any(|at| {
        tokens.text(at) == "=" && !(tokens.text(at - 1) == ">" && tokens.is_joined(at, "="))
    })
}

fn branch(tokens: &Tokens, control: Control, arms: Vec<Block>) -> Item {
    let returns = arms.iter().flat_map(|arm| &arm.items).any(|item| may_return(item));
    let kind = Kind::Branch { control, arms: arms.into_iter().map(Rc::new).collect(), returns };
    Item { span: tokens.slice(0..1).span(), ..Item::statement(tokens, kind) }
}

/// Whether the statements after this one may not be the next to run.
pub(super) fn may_return(item: &Item) -> bool {
    let tokens = &item.tokens;
    match item.kind {
        Kind::Return(_) => true,
        Kind::Branch { returns, .. } => returns,
        Kind::Opaque { .. } => {
            is_macro_name(tokens.text(0))
                || tokens.all().iter().any(|it| {
                    it.is_undecided() || matches!(it.text(), "return" | "goto" | "co_return")
                })
        }
        _ => false,
    }
}

pub(super) fn is_macro_name(name: &str) -> bool {
    name.len() > 2 && name.starts_with(char::is_uppercase) && !name.contains(char::is_lowercase)
}

/// Whether a line break between these two tokens is inside one statement.
fn continues(before: &str, after: &str) -> bool {
    const JOINING: &[&str] =
        &["o", ":", "::", ",", ".", "=", "?", "+", "*", "/", "%", "&&", "||", "==", "!="];
    JOINING.contains(&before)
        || JOINING.contains(&after)
        || matches!(before, "<" | "-")
        || matches!(after, ">" | "{")
}

/// The type after `using A =`, which in C++ may end in an array's extents.
fn aliased(tokens: Tokens) -> Declared {
    let starts: Vec<_> = tokens.top_level(0).collect();
    let is_extent =
        |at: &&usize| tokens.style().dialect == Dialect::Cpp && tokens.text(**at) == "[";
    let (base, extents) =
        starts.split_at(starts.len() - starts.iter().rev().take_while(is_extent).count());
    let Some(&first) = extents.first().filter(|_| !base.is_empty()) else {
        return Declared::spelled(tokens);
    };
    let extents = extents.iter().map(|&at| tokens.inside(at)).collect();
    Declared { extents, ..Declared::spelled(tokens.slice(0..first)) }
}

/// `using A = T`, `using Base::A` or `using namespace a`.
fn using(tokens: &Tokens) -> Option<Item> {
    let last = tokens.len() - 1;
    let item = match (tokens.text(1), tokens.text(2)) {
        ("namespace", _) => return Some(Item::statement(tokens, Kind::Directive(tokens.from(2)))),
        (_, "=") => Item::named(tokens, 1, Kind::Alias(Some(aliased(tokens.from(3))))),
        _ if last > 1 && tokens.text(last - 1) == "::" && tokens.split_list().len() == 1 => {
            Item::named(tokens, last, Kind::Import(tokens.from(1)))
        }
        _ => return None,
    };
    Some(item.seen_after())
}
