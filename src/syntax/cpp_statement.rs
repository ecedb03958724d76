//! A statement that starts with no telling keyword: a variable, a function or an expression.

use std::rc::Rc;

use super::cpp_scan::Scanner;
use super::{Block, Declared, Init, ItemKind, Template, Tokens, changes};
use crate::source::Result;

const QUALIFIERS: &[&str] = &[
    "static",
    "constexpr",
    "const",
    "inline",
    "extern",
    "volatile",
    "typename",
    "__shared__",
    "__device__",
    "__restrict__",
    "alignas",
    "__align__",
    "__grid_constant__",
    "CUTE_INLINE_CONSTANT",
    "CUTE_GRID_CONSTANT",
];

const INTEGER_TYPES: &[&str] = &[
    "int",
    "unsigned",
    "signed",
    "long",
    "short",
    "size_t",
    "ptrdiff_t",
    "int8_t",
    "uint8_t",
    "int16_t",
    "uint16_t",
    "int32_t",
    "uint32_t",
    "int64_t",
    "uint64_t",
];

/// Words that take parentheses without naming a function.
const ATTRIBUTES: &[&str] = &[
    "__launch_bounds__",
    "__attribute__",
    "__cluster_dims__",
    "decltype",
    "alignas",
    "__align__",
    "noexcept",
];

/// These start an item, so a macro before one was a statement of its own.
const STARTERS: &[&str] =
    &["namespace", "using", "typedef", "static_assert", "for", "if", "while", "return"];

/// Scans one statement, and returns its length.
pub(super) fn scan(
    scanner: Scanner,
    tokens: &Tokens,
    template: Template,
    block: &mut Block,
) -> Result<usize> {
    let by_lines = scanner.lines_end_statements
        && !matches!(tokens.text(0), "auto" | "static" | "constexpr" | "const");
    let (mut equals, mut call, mut returns) = (None, None, false);
    let mut end = tokens.len();
    for at in tokens.top_level(0) {
        let (before, text) = (if at == 0 { "" } else { tokens.text(at - 1) }, tokens.text(at));
        let starts_line = at > 0 && tokens.all()[at].starts_line;
        let starts_item = STARTERS.contains(&text)
            || (starts_line && matches!(text, "template" | "struct") && before != "::");
        if text == ";"
            || (at > 0 && starts_item)
            || (by_lines && starts_line && !continues(before, text))
        {
            end = at;
            break;
        }
        match text {
            "=" if is_assignment(tokens, at) => equals = equals.or(Some(at)),
            "(" if at > 0 && !ATTRIBUTES.contains(&before) => call = call.or(Some(at)),
            "->" => returns = true,
            "{" if equals.is_none()
                && (returns || matches!(before, ")" | "const" | "noexcept" | "override" | "}")) =>
            {
                if let Some(call) = call {
                    let (parameters, body) =
                        (parameters(&tokens.inside(call), false), scanner.braces(tokens, at)?);
                    let span = tokens.slice(call - 1..tokens.after(call)).span();
                    block.push(
                        tokens.name(call - 1).unwrap_or_default(),
                        span,
                        ItemKind::Function { template, parameters, body },
                    );
                    return Ok(tokens.after(at));
                }
            }
            _ => {}
        }
    }
    let (statement, ends_in_semicolon) = (tokens.slice(0..end), tokens.text(end) == ";");
    let first_item = block.items().len();
    let declares = match equals {
        Some(equals) => initialised(&statement, equals, &template, block),
        None => {
            ends_in_semicolon && (modified(&statement, block) || uninitialised(&statement, block))
        }
    };
    let is_bare_macro = end == 1
        && end < tokens.len()
        && (tokens.text(0).starts_with("CUT") || tokens.text(0).starts_with("__"));
    if !declares && !is_bare_macro && end > 0 && template.is_none() {
        block.push(
            "",
            statement.span(),
            ItemKind::Expression { tokens: statement.clone(), ends_in_semicolon },
        );
    }
    block.note_changes(&statement, first_item);
    Ok(end)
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

/// Not the `=` of `>=`, of `operator=` or of a printed `M_0|(8&8)=8`.
fn is_assignment(tokens: &Tokens, at: usize) -> bool {
    let joined = !tokens.all()[at].spaced;
    at > 0 && !matches!((tokens.text(at - 1), joined), (">" | ")", true) | ("operator", _))
}

/// `type name`, taken apart.
struct Declarator {
    name: usize,
    declared: Declared,
    /// The type without its qualifiers, and without the `*` of a pointer.
    base_type: Tokens,
}

fn declarator(tokens: &Tokens) -> Option<Declarator> {
    let mut start = 0;
    while QUALIFIERS.contains(&tokens.text(start)) || tokens.text(start) == "[" {
        start = tokens.after(start + usize::from(tokens.text(start + 1) == "("));
    }
    let bounds = tokens.find(start, &["["]);
    let name = bounds
        .unwrap_or(tokens.len())
        .checked_sub(1)
        .filter(|&name| name >= start && tokens.name(name).is_some())?;
    let decorates = |at: &usize| {
        matches!(tokens.text(*at), "*" | "&" | "&&") || QUALIFIERS.contains(&tokens.text(*at))
    };
    let type_end = (start..name).rev().take_while(decorates).last().unwrap_or(name);
    let base_type = tokens.slice(start..type_end);
    let last_word = if type_end > start { tokens.text(type_end - 1) } else { "" };
    let declared = match last_word {
        "" => Declared::Assigned,
        "auto" => Declared::Auto,
        "o" => return None,
        _ if !matches!(last_word, ">" | ")") && tokens.name(type_end - 1).is_none() => return None,
        _ if bounds.is_some() || tokens.slice(type_end..name).mentions("*") => Declared::Pointer,
        "bool" => Declared::Bool,
        _ if INTEGER_TYPES.contains(&last_word) => Declared::Integer,
        _ => Declared::Auto,
    };
    // `a[i] = x` changes an element, and declares nothing.
    (declared != Declared::Assigned || bounds.is_none()).then_some(Declarator {
        name,
        declared,
        base_type,
    })
}

fn initialised(statement: &Tokens, equals: usize, template: &Template, block: &mut Block) -> bool {
    let left = statement.slice(0..equals);
    let structured = left
        .top_level(1)
        .find(|&at| left.text(at) == "[" && matches!(left.text(at - 1), "auto" | "&" | "&&"));
    if let Some(names) = structured {
        let first_item = block.items().len();
        for (index, name) in left.inside(names).split_list().iter().enumerate() {
            block.push_binding(
                name.text(0),
                name.span(),
                Declared::Auto,
                Init::Part {
                    whole: statement.from(equals + 1),
                    statement: first_item,
                    path: vec![index],
                },
            );
        }
        return true;
    }
    let Some(Declarator { mut name, declared, base_type }) = declarator(&left) else {
        return false;
    };
    // `int a = 1, b = 2` declares both.
    let further = statement
        .top_level(equals)
        .filter(|&at| statement.text(at) == "," && statement.text(at + 2) == "=");
    let mut start = equals + 1;
    for end in further.chain([statement.len()]) {
        let init = match (declared, statement.slice(start..end)) {
            (Declared::Pointer, address) => Init::Address { elements: base_type.clone(), address },
            (_, value) => Init::Value(value),
        };
        let span = statement.slice(name..name + 1).span();
        block.push(
            statement.text(name),
            span,
            ItemKind::Binding { template: template.clone(), declared, init },
        );
        (name, start) = (end + 1, end + 3);
    }
    true
}

/// `x += 1` and its kin.
fn modified(statement: &Tokens, block: &mut Block) -> bool {
    let Some(operator) = (0..2).find(|&at| changes::is_compound(statement, at)) else {
        return false;
    };
    let init = Init::Unsupported("a compound assignment");
    block.push_binding(
        statement.name(1 - operator).unwrap_or_default(),
        statement.span(),
        Declared::Assigned,
        init,
    );
    true
}

/// `Type name;`, `Type name{...};` or `Type name(...);`.
fn uninitialised(statement: &Tokens, block: &mut Block) -> bool {
    let last = statement.top_level(0).last().unwrap_or(0);
    let bracketed = matches!(statement.text(last), "{" | "(");
    let head = statement.slice(0..if bracketed { last } else { statement.len() });
    let Some(Declarator { name, declared, base_type }) = declarator(&head) else { return false };
    let arguments =
        bracketed.then(|| statement.inside(last)).filter(|arguments| !arguments.is_empty());
    let init = match (declared, arguments) {
        (Declared::Assigned, _) => return false,
        // `a * b;` is a product unless the first word is plainly a type, and `T f(x);` may declare
        // a function.
        (Declared::Pointer, _) if head.len() == 3 && head.text(1) == "*" => return false,
        (Declared::Integer | Declared::Bool, Some(value)) if !is_parameter_list(&value) => {
            Init::Value(value)
        }
        (_, _) if statement.text(last) == "(" => return true,
        (Declared::Integer | Declared::Bool, None) => Init::Missing,
        (Declared::Pointer, _) | (_, None) => Init::Value(base_type),
        (_, Some(_)) => Init::Unsupported("a constructor's arguments"),
    };
    block.push_binding(head.text(name), head.slice(name..name + 1).span(), declared, init);
    true
}

/// Whether the brackets of `int f(...)` hold `int n` or its kin, and not a value.
fn is_parameter_list(list: &Tokens) -> bool {
    list.mentions(",")
        || list.text(0) == "void"
        || INTEGER_TYPES.contains(&list.text(0))
        || (list.name(0).is_some() && list.name(1).is_some())
}

/// The variable that the head of a `for` declares, which hides any outer one of its name.
pub(super) fn loop_variable(head: &Tokens, body: &mut Block) {
    let left = head.slice(0..head.find(0, &["=", ":", ";"]).unwrap_or(0));
    if let Some(Declarator { name, declared, .. }) = declarator(&left) {
        let span = left.slice(name..name + 1).span();
        body.push_binding(left.text(name), span, declared, Init::Unsupported("a loop"));
    }
}

/// The parameters of a template or of a function, as bindings.
pub(super) fn parameters(list: &Tokens, of_template: bool) -> Rc<Block> {
    let mut block = Block::default();
    for parameter in list.split_list() {
        let equals = parameter.find(0, &["="]).unwrap_or(parameter.len());
        let head = parameter.slice(0..equals);
        let default = if equals < parameter.len() {
            Init::Value(parameter.from(equals + 1))
        } else {
            Init::Missing
        };
        let last = head.len().saturating_sub(1);
        let (name, declared, init) = match declarator(&head) {
            _ if head.mentions("...") => {
                (last, Declared::Type, Init::Unsupported("a parameter pack"))
            }
            _ if of_template && matches!(head.text(0), "class" | "typename") && head.len() <= 2 => {
                (1, Declared::Type, default)
            }
            Some(Declarator { name, declared: Declared::Pointer, base_type }) => {
                (name, Declared::Pointer, Init::Value(base_type))
            }
            Some(Declarator { name, declared, .. }) if declared != Declared::Assigned => {
                (name, declared, default)
            }
            _ => (head.len(), Declared::Auto, default),
        };
        block.push_binding(head.name(name).unwrap_or_default(), head.span(), declared, init);
    }
    Rc::new(block)
}
