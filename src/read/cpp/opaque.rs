//! What a statement that is not understood could declare.

use std::borrow::Cow;
use std::rc::Rc;

use super::declaration::starts_with_keyword;
use super::items::{Block, Item, Kind};
use super::lexer::Token;
use super::scan::is_macro_name;
use super::tokens::Tokens;

/// The tokens, with each `#if` that cannot be decided spelled out.
pub(super) fn spelled_out(tokens: &Tokens) -> Cow<'_, [Token]> {
    if !tokens.has_undecided() {
        return tokens.all().into();
    }
    tokens.all().iter().flat_map(|token| tokens.possible().of(token)).cloned().collect()
}

/// Adds to `block` what an `#if` that cannot be decided may hold. Its namespaces are opened, and every
/// other name is in doubt where it would be declared. `bare` is the `group` without its text.
pub(super) fn add_possible(block: &mut Block, possible: &Block, group: &Tokens, bare: &Tokens) {
    let mut rest = Block::default();
    for item in &possible.items {
        let Kind::Namespace { body, is_transparent } = &item.kind else {
            rest.push(item.clone());
            continue;
        };
        let mut inside = Block::default();
        add_possible(&mut inside, body, bare, bare);
        let kind = Kind::Namespace { body: Rc::new(inside), is_transparent: *is_transparent };
        let (name, span) = (item.name.clone(), item.span.clone());
        block.push(Item { name, span, ..Item::statement(bare, kind) });
    }
    let is_namespace = |it: &Rc<Item>| matches!(it.kind, Kind::Namespace { .. });
    let others = possible.names().filter(|name| !possible.named(name).iter().any(is_namespace));
    let (declares, maybe) = (others.cloned().collect(), Some(Rc::new(rest)));
    block.push(Item::statement(group, Kind::Opaque { declares, maybe }));
}

/// Whether an opaque statement may hold the braces of this namespace.
pub(super) fn opens(item: &Item, name: &str) -> bool {
    let all = spelled_out(&item.tokens);
    let mut heads = all.split(|it| it.is("namespace")).skip(1);
    heads.any(|rest| {
        let end = rest.iter().position(|it| it.name().is_none() && !it.is("::"));
        end.is_some_and(|end| rest[end].is("{") && rest[..end].iter().any(|it| it.is(name)))
    })
}

/// The last name of each `using namespace` that a statement is or may hold. A macro that is not decided
/// gives several.
pub(super) fn used_namespaces(item: &Item) -> Vec<String> {
    let all = match &item.kind {
        Kind::Opaque { maybe: Some(block), .. } => {
            return block.directives.iter().flat_map(|it| used_namespaces(it)).collect();
        }
        Kind::Directive(_) => spelled_out(&item.tokens),
        Kind::Opaque { .. } if item.tokens.has_undecided() => spelled_out(&item.tokens),
        _ => return Vec::new(),
    };
    let is_directive = |pair: &[Token]| pair[0].is("using") && pair[1].is("namespace");
    let paths = all.split(|it| it.is(";")).filter_map(|statement| {
        Some(&statement[statement.windows(2).position(is_directive)? + 2..])
    });
    let parts = paths.flat_map(|path| path.chunk_by(|a, b| a.is("::") || b.is("::")));
    parts.filter_map(<[_]>::last).map(|it| it.text().to_owned()).collect()
}

/// A declared name follows the end of a type, or stands in a list that a keyword or a macro opens.
pub(super) fn opaque(tokens: &Tokens) -> Item {
    let all = spelled_out(tokens);
    let is_whole_group = tokens.has_undecided();
    let starts_list = starts_with_keyword(tokens)
        || is_macro_name(tokens.text(0))
        || (tokens.slice(0..1).has_undecided() && tokens.text(1) == "(");
    // The names inside other braces are not seen from outside.
    let opens_scope =
        !all.iter().any(|it| matches!(it.text(), "enum" | "union" | "namespace" | "extern"));
    // The default of a template's parameter ends with the head.
    let head = (tokens.text(0) == "template").then(|| tokens.after_angles(1)).flatten();
    let (mut declares, mut braces, mut in_value, mut in_using) = (Vec::new(), 0, false, false);
    for (at, pair) in all.windows(2).enumerate() {
        let (before, next) = (pair[0].text(), all.get(at + 2).map_or("", Token::text));
        braces += i32::from(before == "{") - i32::from(before == "}");
        let ends_value = matches!(before, ";" | "," | "}") || head == Some(at + 1);
        in_value = before == "=" || (in_value && !ends_value);
        let is_specifier = matches!(before, "const" | "constexpr" | "static" | "inline");
        let starts_type = matches!(next, "<" | "*" | "&")
            || all.get(at + 2).is_some_and(|it| it.name().is_some());
        let follows_type = matches!(before, ">" | "*" | "&" | "&&" | ")" | "}" | "...")
            || (pair[0].name().is_some()
                && !matches!(before, "typename" | "return")
                && !(is_specifier && starts_type));
        let is_listed = matches!(before, "(" | "," | "[" | "{")
            && next != "<"
            && (starts_list || (is_whole_group && before != "("));
        let starts_using = before == "using" && next != "=" && !pair[1].is("namespace");
        in_using = starts_using || (in_using && before != ";");
        let takes_paths =
            if is_whole_group { in_using } else { starts_list || tokens.text(0) == "template" };
        let is_imported =
            takes_paths && before == "::" && matches!(next, "" | ";" | "," | "<" | "(" | "=" | "{");
        let is_used = before == "namespace" && at > 0 && all[at - 1].is("using");
        let is_hidden =
            (braces > 0 && opens_scope) || (in_value && !is_whole_group) || next == "::" || is_used;
        if (follows_type || is_listed || is_imported) && !is_hidden {
            declares.extend(pair[1].name().map(str::to_owned));
        }
    }
    declares.sort_unstable();
    declares.dedup();
    Item::statement(tokens, Kind::Opaque { declares, maybe: None })
}
