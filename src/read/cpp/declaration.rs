//! Specifiers, a type and declarators: variables, functions, `typedef`s, structs and enumerations.

use std::rc::Rc;

use super::Dialect;
use super::items::{Base, Block, Declared, Function, Init, Item, Kind, Storage, Struct};
use super::number::{INTEGER_WORDS, names_integer};
use super::parser::decoration;
use super::scan::{Level, Scanner};
use super::tokens::Tokens;
use crate::source::Result;

/// Words that take parentheses without naming a function.
pub(super) const ATTRIBUTES: &[&str] = &["__attribute__", "__declspec", "alignas", "noexcept"];

const STATIC: &[&str] =
    &["static", "extern", "thread_local", "__shared__", "__constant__", "__managed__"];
const SPECIFIERS: &[&str] = &[
    "const",
    "volatile",
    "constexpr",
    "consteval",
    "constinit",
    "inline",
    "virtual",
    "explicit",
    "mutable",
    "register",
    "typedef",
    "typename",
    "friend",
];
const TYPE_WORDS: &[&str] =
    &["auto", "void", "float", "double", "decltype", "struct", "class", "union", "enum", "using"];
/// Words that start a statement which declares nothing, though a name may follow.
const OPERATOR_WORDS: &[&str] = &[
    "delete",
    "new",
    "throw",
    "goto",
    "not",
    "sizeof",
    "co_return",
    "co_yield",
    "co_await",
    "asm",
    "operator",
    "template",
    "requires",
];

pub(super) fn starts_with_keyword(tokens: &Tokens) -> bool {
    [STATIC, SPECIFIERS, TYPE_WORDS, &["goto", "template"]]
        .iter()
        .any(|words| words.contains(&tokens.text(0)))
        || names_integer(tokens.text(0))
}

/// A place in one statement.
struct Cursor<'a> {
    scanner: Scanner,
    tokens: &'a Tokens,
    position: usize,
    words: Vec<&'a str>,
    attributes: Vec<Tokens>,
}

/// The items of a declaration, or nothing if the statement is not one.
pub(super) fn declarations(
    scanner: Scanner,
    tokens: &Tokens,
    ends_in_semicolon: bool,
    template: Option<Rc<Block>>,
) -> Result<Option<Vec<Rc<Item>>>> {
    let mut cursor = Cursor::new(scanner, tokens);
    let mut items = Vec::new();
    cursor.specifiers();
    let base = match cursor.defined_type(&template)? {
        Some(item)
            if matches!(item.kind, Kind::Enumeration { .. }) && item.tokens.has_undecided() =>
        {
            return Ok(None);
        }
        Some(item) => {
            items.push(item.clone());
            items.extend(unscoped_enumerators(&item));
            Some(Base::Defined(item))
        }
        None => cursor.base(),
    };
    cursor.specifiers();
    let Some(base) = base.filter(|_| !cursor.has("friend")) else { return Ok(None) };
    if cursor.is_done() {
        return Ok(Some(items).filter(|items| !items.is_empty()));
    }
    // In a script `a * b` is a product, and `f x` a slip.
    let is_plain = scanner.level != Level::Script
        || starts_with_keyword(tokens)
        || tokens.find(0, &["=", "{"]).is_some()
        || (tokens.text(tokens.len() - 1) == "]" && cursor.is_at_array());
    let is_product = tokens.len() == 3 && matches!(tokens.text(1), "*" | "&" | "&&");
    if !is_plain && (!ends_in_semicolon || is_product) {
        return Ok(None);
    }
    loop {
        let Some(declared) = cursor.declarator(&base)? else { return Ok(None) };
        items.extend(
            declared.into_iter().map(|item| Rc::new(Item { template: template.clone(), ..item })),
        );
        if !cursor.eat(",") {
            return Ok(cursor.is_done().then_some(items));
        }
    }
}

fn unscoped_enumerators(item: &Rc<Item>) -> Vec<Rc<Item>> {
    let is_scoped = item.tokens.find(0, &["class", "struct"]).is_some();
    let (Kind::Enumeration { body, .. }, false) = (&item.kind, is_scoped) else {
        return Vec::new();
    };
    let outside = |it: &Rc<Item>| {
        Rc::new(Item::named(&it.tokens, 0, Kind::Unscoped(item.clone())).seen_after())
    };
    body.items.iter().map(outside).collect()
}

/// The parameters of a template or of a function.
pub(super) fn parameters(scanner: Scanner, list: &Tokens, of_template: bool) -> Rc<Block> {
    let mut block = Block::default();
    for tokens in list.split_list().iter().filter(|it| !(it.len() == 1 && it.text(0) == "void")) {
        let head = tokens.slice(0..tokens.find(0, &["="]).unwrap_or(tokens.len()));
        let default = (head.len() < tokens.len()).then(|| tokens.from(head.len() + 1));
        let storage =
            Storage { is_constexpr: of_template, is_parameter: true, ..Storage::default() };
        let mut cursor = Cursor::new(scanner, &head);
        cursor.specifiers();
        let declared = cursor.base().map(|base| {
            cursor.specifiers();
            let mut ty = cursor.decorated(&base);
            let name = cursor.position;
            cursor.position += usize::from(head.name(name).is_some());
            ty.extents = cursor.extents();
            // A parameter that is declared as an array is a pointer.
            if ty.extents.len() == 1 {
                ty.extents.clear();
                ty.decorations.push("*");
            }
            (name, ty)
        });
        let is_type = matches!(head.text(0), "class" | "typename")
            && (head.len() == 1 || (head.len() == 2 && head.name(1).is_some()));
        let (name, kind) = match declared {
            _ if of_template && is_type => (1, Kind::Alias(default.map(Declared::spelled))),
            Some((name, ty)) if cursor.is_done() => (
                name,
                Kind::Variable { ty, init: default.map_or(Init::Missing, Init::Value), storage },
            ),
            _ => {
                let declares = super::opaque::spelled_out(&head)
                    .iter()
                    .rev()
                    .find_map(|it| it.name().map(str::to_owned));
                block.push(Item::statement(
                    tokens,
                    Kind::Opaque { declares: declares.into_iter().collect(), maybe: None },
                ));
                continue;
            }
        };
        block.push(Item { span: head.span(), ..Item::named(tokens, name, kind).seen_after() });
    }
    Rc::new(block)
}

impl<'a> Cursor<'a> {
    fn new(scanner: Scanner, tokens: &'a Tokens) -> Self {
        Cursor { scanner, tokens, position: 0, words: Vec::new(), attributes: Vec::new() }
    }

    fn text(&self, ahead: usize) -> &'a str {
        self.tokens.text(self.position + ahead)
    }

    /// Whether a name and `[` come next, which after a type can only declare an array.
    fn is_at_array(&self) -> bool {
        let is_name =
            self.tokens.text(self.position).starts_with(|c: char| c.is_alphabetic() || c == '_');
        is_name
            && self.tokens.text(self.position + 1) == "["
            && self.tokens.style().dialect != Dialect::Notation
    }

    fn is_done(&self) -> bool {
        self.position >= self.tokens.len()
    }

    fn has(&self, word: &str) -> bool {
        self.words.contains(&word)
    }

    fn eat(&mut self, text: &str) -> bool {
        let found = self.text(0) == text;
        self.position += usize::from(found);
        found
    }

    /// Passes the bracket that comes next, and gives what is in it.
    fn bracket(&mut self) -> Tokens {
        let inside = self.tokens.inside(self.position);
        self.position = self.tokens.after(self.position);
        inside
    }

    fn attributes(&mut self) {
        while (self.text(0) == "[" && self.text(1) == "[")
            || (ATTRIBUTES.contains(&self.text(0)) && self.text(1) == "(")
        {
            let start = self.position;
            self.position = self.tokens.after(start + usize::from(self.text(0) != "["));
            self.attributes.push(self.tokens.slice(start..self.position));
        }
    }

    fn specifiers(&mut self) {
        self.attributes();
        while STATIC.contains(&self.text(0)) || SPECIFIERS.contains(&self.text(0)) {
            if !self.has(self.text(0)) {
                self.words.push(self.text(0));
            }
            self.position +=
                1 + usize::from(self.text(0) == "extern" && self.text(1).starts_with('"'));
            self.attributes();
        }
    }

    /// Passes `a::b<c>::d`, and gives the position of its last name.
    fn path(&mut self) -> Option<usize> {
        self.eat("::");
        loop {
            self.eat("template");
            let name = self.position;
            self.tokens.name(name).filter(|name| !OPERATOR_WORDS.contains(name))?;
            self.position = match self.text(1) {
                "(" if self.text(0) == "decltype" => self.tokens.after(name + 1),
                "<" => self.tokens.after_angles(name + 1)?,
                _ => name + 1,
            };
            if !self.eat("::") {
                return Some(name);
            }
            // CuTe's `_8` is a literal to the lexer.
            if self.is_static_type() {
                self.position += 1;
                return Some(name);
            }
        }
    }

    fn is_static_type(&self) -> bool {
        self.text(0).starts_with('_') && self.tokens.name(self.position).is_none()
    }

    fn base(&mut self) -> Option<Base> {
        self.position += usize::from(matches!(self.text(0), "struct" | "class" | "union" | "enum"));
        let start = self.position;
        if self.eat("auto") {
            return Some(Base::Auto);
        }
        while INTEGER_WORDS.contains(&self.text(0)) {
            self.position += 1;
        }
        if self.position == start && self.is_static_type() {
            self.position += 1;
        } else if self.position == start {
            self.path()?;
        }
        Some(Base::Spelled(self.tokens.slice(start..self.position)))
    }

    /// A struct or an enumeration that is defined here, or a struct that is only announced.
    fn defined_type(&mut self, template: &Option<Rc<Block>>) -> Result<Option<Rc<Item>>> {
        let (tokens, start, word) = (self.tokens, self.position, self.text(0));
        if !matches!(word, "struct" | "class" | "union" | "enum") {
            return Ok(None);
        }
        let outer_attributes = std::mem::take(&mut self.attributes);
        self.position +=
            1 + usize::from(word == "enum" && matches!(self.text(1), "class" | "struct"));
        self.attributes();
        let name = self.position;
        self.position += usize::from(tokens.name(name).is_some());
        let angles = (self.text(0) == "<").then(|| tokens.after_angles(self.position)).flatten();
        let pattern = angles.map(|end| {
            tokens.slice(std::mem::replace(&mut self.position, end) + 1..end - 1).split_list()
        });
        self.eat("final");
        // A base may hold braces of its own, as in `Base<Int<2>{}>`; the body's come after them.
        let mut depth = 0;
        let braces = tokens.top_level(self.position).find(|&at| {
            depth += tokens.angle_step(at);
            depth <= 0 && tokens.text(at) == "{"
        });
        let braces = braces.filter(|_| matches!(self.text(0), ":" | "{"));
        let list = tokens.slice(self.position + 1..braces.unwrap_or(0));
        // After the body, compilers differ over `alignas`, though not over the macros that are read as it.
        let next = braces.and_then(|braces| tokens.all().get(tokens.after(braces)));
        let braces = braces.filter(|_| next.is_none_or(|it| it.span.text() != "alignas"));
        let kind = match braces {
            Some(braces) if word == "enum" => {
                let underlying = Some(list).filter(|it| !it.is_empty());
                Kind::Enumeration { underlying, body: enumerators(&tokens.inside(braces)) }
            }
            _ if braces.is_some() || (self.is_done() && word != "enum") => {
                let body = braces
                    .map(|braces| self.scanner.braces(tokens, braces, Level::Struct))
                    .transpose()?;
                let is_access = |base: &Tokens, at| {
                    matches!(base.text(at), "public" | "private" | "protected" | "virtual")
                };
                let bare =
                    |base: Tokens| base.from((0..).take_while(|&at| is_access(&base, at)).count());
                let bases = list.split_list().into_iter().map(bare).collect();
                self.position = braces.map_or(self.position, |braces| tokens.after(braces));
                self.attributes();
                Kind::Struct(Struct {
                    pattern,
                    bases,
                    body,
                    is_union: word == "union",
                    attributes: std::mem::take(&mut self.attributes),
                })
            }
            _ => {
                (self.position, self.attributes) = (start, outer_attributes);
                return Ok(None);
            }
        };
        self.position = self.position.max(braces.map_or(0, |braces| tokens.after(braces)));
        self.attributes = outer_attributes;
        let item = Item::named(&tokens.slice(start..self.position), name - start, kind);
        Ok(Some(Rc::new(Item { template: template.clone(), ..item })))
    }

    /// The base with its qualifiers, and the `*` and `&` that come next.
    fn decorated(&mut self, base: &Base) -> Declared {
        let mut decorations: Vec<_> =
            ["const", "volatile"].into_iter().filter(|word| self.has(word)).collect();
        while let Some(word) = decoration(self.text(0)) {
            decorations.push(word);
            self.position += 1;
        }
        Declared { base: base.clone(), decorations, extents: Vec::new() }
    }

    fn extents(&mut self) -> Vec<Tokens> {
        std::iter::from_fn(|| (self.text(0) == "[" && self.text(1) != "[").then(|| self.bracket()))
            .collect()
    }

    fn declarator(&mut self, base: &Base) -> Result<Option<Vec<Item>>> {
        let (tokens, level) = (self.tokens, self.scanner.level);
        let mut ty = self.decorated(base);
        let is_script = tokens.style().dialect != Dialect::Cpp;
        if self.text(0) == "[" && matches!(base, Base::Auto) {
            return Ok(self.structured_binding(&ty));
        }
        let start = self.position;
        let is_call_operator = self.text(0) == "operator" && self.text(1) == "(";
        self.position += if is_call_operator { 3 } else { 0 };
        let name = if is_call_operator { Some(start) } else { self.path() };
        let Some(name) = name.filter(|&name| {
            !(level == Level::Script && tokens.text(name) == "o" && self.text(0) != "=")
        }) else {
            return Ok(None);
        };
        if self.text(0) == "(" && self.is_function() {
            let owner = (name > start).then(|| tokens.slice(start..name - 1));
            let item = self.function(ty, name, owner)?;
            let spelled = |item: Item| {
                if is_call_operator { Item { name: "operator()".to_owned(), ..item } } else { item }
            };
            return Ok(item.map(|item| vec![spelled(item)]));
        }
        // A specialisation of a variable, or a definition outside its scope.
        if name != start || self.position != name + 1 {
            return Ok(None);
        }
        ty.extents = self.extents();
        let shared_attributes = self.attributes.len();
        self.attributes();
        let attributes = self.attributes.clone();
        self.attributes.truncate(shared_attributes);
        let is_alias = self.has("typedef");
        // An attribute may change the size or the alignment of the type that is named.
        let Some(init) = self.initialiser().filter(|_| !is_alias || attributes.is_empty()) else {
            return Ok(None);
        };
        let storage = Storage {
            is_constexpr: self.has("constexpr"),
            is_static: STATIC.iter().any(|word| self.has(word)),
            is_parameter: false,
            attributes,
        };
        let kind =
            if is_alias { Kind::Alias(Some(ty)) } else { Kind::Variable { ty, init, storage } };
        let item = Item::named(tokens, name, kind);
        // A script may bind a name anew, from its old value.
        Ok(Some(vec![if is_script && level == Level::Script {
            Item { at: tokens.order(self.position - 1), ..item }
        } else {
            item
        }]))
    }

    fn initialiser(&mut self) -> Option<Init> {
        let tokens = self.tokens;
        if matches!(self.text(0), "(" | "{") {
            return Some(Init::Arguments(self.bracket()));
        } else if !self.eat("=") {
            return Some(Init::Missing);
        }
        // A comma inside template arguments does not end it, and a `<` may only compare.
        let (start, mut depth, mut has_passed_comma) = (self.position, 0, false);
        let end = tokens.top_level(start).find(|&at| {
            depth = (depth + tokens.angle_step(at)).max(0);
            let is_comma = tokens.text(at) == ",";
            let ends = is_comma && (depth == 0 || tokens.text(at + 2) == "=");
            has_passed_comma |= is_comma && !ends;
            ends
        });
        self.position = end.unwrap_or(tokens.len());
        let value = tokens.slice(start..self.position);
        let is_list = value.text(0) == "{" && value.after(0) == value.len();
        (depth == 0 || !has_passed_comma)
            .then(|| if is_list { Init::Arguments(value.inside(0)) } else { Init::Value(value) })
    }

    fn structured_binding(&mut self, ty: &Declared) -> Option<Vec<Item>> {
        let names = self.bracket().split_list();
        let (Init::Value(whole) | Init::Arguments(whole)) = self.initialiser()? else {
            return None;
        };
        let part = |(index, name): (usize, &Tokens)| {
            let kind = Kind::Variable {
                ty: ty.clone(),
                init: Init::Part(whole.clone(), index),
                storage: Storage::default(),
            };
            Item { tokens: self.tokens.clone(), ..Item::named(name, 0, kind) }.seen_after()
        };
        Some(names.iter().enumerate().map(part).collect())
    }

    /// Whether the parentheses that come next hold parameters, and not a variable's value.
    fn is_function(&self) -> bool {
        let (inside, after) = (self.tokens.inside(self.position), self.tokens.after(self.position));
        let mut first = Cursor::new(self.scanner, &inside);
        first.specifiers();
        let has_type = first.base().is_some_and(|base| {
            let is_decorated = !first.decorated(&base).decorations.is_empty();
            inside.name(first.position).is_some()
                && (!is_decorated || self.scanner.level == Level::Namespace)
        });
        let is_cast = inside.text(1) == "(" || inside.text(1) == "{";
        !matches!(self.tokens.text(after), "" | ",")
            || self.scanner.level == Level::Struct
            || inside.is_empty()
            || (starts_with_keyword(&inside) && !is_cast)
            || has_type
    }

    fn function(
        &mut self,
        mut result: Declared,
        name: usize,
        owner: Option<Tokens>,
    ) -> Result<Option<Item>> {
        let tokens = self.tokens;
        let list = self.bracket();
        if list.has_undecided_items() {
            return Ok(None);
        }
        let parameters = parameters(self.scanner, &list, false);
        let span = tokens.slice(name..self.position).span();
        self.attributes();
        while matches!(self.text(0), "const" | "noexcept" | "override" | "final" | "&" | "&&") {
            self.position += 1;
            self.attributes();
        }
        let last = tokens.top_level(self.position).last().filter(|&last| tokens.text(last) == "{");
        if self.eat("->") {
            let end = last.unwrap_or(tokens.len());
            result = Declared::spelled(tokens.slice(self.position..end));
            self.position = end;
        }
        let body = last.filter(|&last| last == self.position);
        let body =
            body.map(|body| self.scanner.braces(tokens, body, Level::Function)).transpose()?;
        self.position = if body.is_some() { tokens.len() } else { self.position };
        let function =
            Function { result, parameters, body, owner, is_virtual: self.has("virtual") };
        Ok((!self.has("typedef"))
            .then(|| Item { span, ..Item::named(tokens, name, Kind::Function(function)) }))
    }
}

fn enumerators(list: &Tokens) -> Rc<Block> {
    let mut block = Block::default();
    let commas = list.top_level(0).filter(|&at| list.text(at) == ",");
    // A comma in template arguments is followed by neither `name =` nor a lone name.
    let ends = commas.filter(|&at| matches!(list.text(at + 2), "=" | "," | "")).chain([list.len()]);
    let mut start = 0;
    for end in ends {
        let tokens = list.slice(std::mem::replace(&mut start, end + 1)..end);
        // What follows the name is the value. If it is no `= value`, it fails to parse.
        let value = (tokens.len() > 1 || tokens.name(0).is_none())
            .then(|| tokens.from(if tokens.text(1) == "=" { 2 } else { 0 }));
        if !tokens.is_empty() {
            block.push(Item::named(&tokens, 0, Kind::Enumerator(value)).seen_after());
        }
    }
    Rc::new(block)
}
