//! What a statement that is not understood could declare.

use std::borrow::Cow;

use super::Dialect;
use super::declaration::starts_with_keyword;
use super::items::{Item, Kind};
use super::lexer::{Token, TokenKind, lex};
use super::scan::is_macro_name;
use super::tokens::Tokens;

/// The tokens, with each `#if` that cannot be decided spelled out.
pub(super) fn spelled_out(tokens: &Tokens) -> Cow<'_, [Token]> {
    if !tokens.has_undecided() {
        return tokens.all().into();
    }
    let spell = |token: &Token| match token.kind {
        TokenKind::Undecided => lex(&token.span, Dialect::Cpp).unwrap_or_default(),
        _ => vec![token.clone()],
    };
    tokens.all().iter().flat_map(spell).collect()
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

/// The last name of each `using namespace` that a statement is or may hold.
pub(super) fn used_namespaces(item: &Item) -> Vec<String> {
    let all = match item.kind {
        Kind::Directive(_) => item.tokens.all().into(),
        Kind::Opaque { .. } if item.tokens.has_undecided() => spelled_out(&item.tokens),
        _ => return Vec::new(),
    };
    let last_name = |statement: &[Token]| {
        let is_directive = |pair: &[Token]| pair[0].is("using") && pair[1].is("namespace");
        statement.windows(2).any(is_directive).then_some(statement.last()?.text().to_owned())
    };
    all.split(|it| it.is(";")).filter_map(last_name).collect()
}

/// A declared name follows the end of a type, or stands in a list that a keyword or a macro opens.
pub(super) fn opaque(tokens: &Tokens) -> Item {
    let all = spelled_out(tokens);
    let is_whole_group = all.len() != tokens.len();
    let starts_list = starts_with_keyword(tokens) || is_macro_name(tokens.text(0));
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
    Item::statement(tokens, Kind::Opaque { declares })
}
