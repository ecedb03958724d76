//! Loading a source, entering a scope, and finding a program's result.

use std::rc::Rc;

use foldhash::HashSet;

use super::items::{Block, Item, Kind};
use super::lexer::{Token, TokenKind, lex_pieces};
use super::lookup::Found;
use super::object::{Form, Object};
use super::scope::{Env, Role, ScopeId};
use super::tokens::{Style, Tokens};
use super::{Dialect, Reader, scan};
use crate::atoms::EXTENDED_SHAPES_MACRO;
use crate::library::{Ints, Value, WarningKind};
use crate::read::Evaluated;
use crate::read::paste::Piece;
use crate::source::{Diagnostic, ErrorKind, Result, Span};

/// The tokens of a text outside its comments, for guessing its language: each with whether it starts
/// a line.
pub(in crate::read) fn words(pieces: &[Piece]) -> Vec<(Span, bool)> {
    let tokens = lex_pieces(pieces, Dialect::Mixed).unwrap_or_default();
    tokens.into_iter().map(|token| (token.span, token.starts_line)).collect()
}

/// Whether a text's own spelling says that its bare integers are C++'s.
pub(in crate::read) fn has_marks(pieces: &[Piece]) -> bool {
    if !pieces
        .iter()
        .any(|piece| matches!(piece, Piece::Text(span) if span.text().contains(['_', '<'])))
    {
        return false;
    }
    let tokens = lex_pieces(pieces, Dialect::Notation).unwrap_or_default();
    let names = |names: &[&str]| {
        tokens.windows(2).any(|pair| names.contains(&pair[0].text()) && pair[1].is("<"))
    };
    let has = |is_kind: fn(&Token) -> bool| tokens.iter().any(is_kind);
    has(|it| matches!(it.kind, TokenKind::Static(_)))
        || names(&["Int", "C", "constant"])
        || (names(&["MMA_Atom", "Copy_Atom", "MMA_Traits", "Copy_Traits"])
            && !has(|it| matches!(it.kind, TokenKind::Int(..))))
}

/// A source that has been loaded.
pub(in crate::read) struct Program {
    scope: ScopeId,
    block: Rc<Block>,
    whole: Span,
}

impl Reader<'_> {
    pub(super) fn tokens(
        &mut self,
        pieces: &[Piece],
        whole: &Span,
        style: Style,
    ) -> Result<Tokens> {
        let lexed = lex_pieces(pieces, style.dialect)?;
        let tokens = self.cpp.preprocessor.run(&lexed, whole, self.settings.host.as_deref())?;
        let first = self.cpp.index.token_count + 1;
        self.cpp.index.token_count += tokens.len() + 2;
        Tokens::preprocessed(tokens, self.cpp.preprocessor.possible.clone(), style, first, whole)
    }

    pub fn load(
        &mut self,
        pieces: &[Piece],
        whole: &Span,
        dialect: Dialect,
        ints: Ints,
    ) -> Result<Program> {
        let as_syntax = |error: Diagnostic| error.of_kind(ErrorKind::Syntax);
        let tokens = self
            .tokens(pieces, whole, Style { dialect, ints: self.ints(ints) })
            .map_err(as_syntax)?;
        let block = Rc::new(scan::scan(&tokens).map_err(as_syntax)?);
        self.work.extended_shapes = self.cpp.preprocessor.is_defined(EXTENDED_SHAPES_MACRO);
        let cpp = &mut *self.cpp;
        cpp.index.add(&block);
        cpp.varying.readers_of_thread.clear();
        cpp.index.has_const_cast |= tokens.mentions("const_cast");
        cpp.index.roots.push(block.clone());
        // C++ files that follow one another are one translation unit.
        let role = if dialect == Dialect::Cpp { Role::Global } else { Role::Script };
        let is_continued = role == Role::Global && cpp.scope(cpp.current).role == role;
        let scope =
            if is_continued { cpp.current } else { cpp.open(role, Rc::default(), cpp.current) };
        cpp.extend(scope, &block);
        Ok(Program { scope, block, whole: whole.clone() })
    }

    /// Makes a program's names visible to later ones.
    pub fn keep(&mut self, program: &Program) {
        self.cpp.current = program.scope;
    }

    pub fn keep_as_file(&mut self, program: &Program) {
        self.keep(program);
        self.cpp.files.push(program.scope);
        self.cpp.files.dedup();
        if self.cpp.scope(program.scope).role == Role::Global {
            self.cpp.asked.add_file(&program.whole);
        }
    }

    /// For when all the files are loaded.
    pub fn check_files(&mut self) {
        for file in self.cpp.files.clone() {
            self.work.refuel();
            self.check_assertions(file);
        }
    }

    /// `name` is the text of `--in`, without the number of its overload.
    pub fn enter(&mut self, name: &Span, overload: Option<usize>) -> Result<()> {
        self.work.refuel();
        self.cpp.overload = overload;
        let tokens = self.tokens(
            &[Piece::Text(name.clone())],
            name,
            Style { dialect: Dialect::Mixed, ints: self.ints(Ints::Cpp) },
        )?;
        let around = self.cpp.current;
        self.enter_with_compiler(&tokens);
        // An argument that is unknown matters only where it is used, but one that was typed is a slip.
        let own = self.without_compiler(|it| {
            for argument in it.parse(&tokens)?.children().into_iter().skip(1) {
                it.eval(argument, Env::of(&tokens, around))?;
            }
            it.evaluate(&tokens, around)
        });
        let own = if self.settings.has_compiler() && !self.cpp.asked.has_scope() {
            self.evaluate(&tokens, around)
        } else {
            own
        };
        let id = match own {
            Ok(Object::Scope(id)) => id,
            Ok(Object::Type(ty)) if let Form::Struct(id) | Form::Enumeration(id) = *ty.form => id,
            _ if self.cpp.asked.has_scope() => self.cpp.open(Role::Struct, Rc::default(), around),
            other => return Err(other?.mismatch("a struct, a namespace or a function").at(name)),
        };
        (self.cpp.current, self.cpp.entered) = (id, Some(id));
        self.check_assertions(id);
        Ok(())
    }

    /// The value of a program: statements, then one expression.
    pub fn result_of(&mut self, program: &Program) -> Result<Evaluated> {
        self.work.refuel();
        if self.cpp.scope(program.scope).role == Role::Script {
            self.check_assertions(program.scope);
        }
        let nothing = || {
            Diagnostic::new(format!("there is no expression in {}", program.whole.source.name))
                .help("give a layout such as '(4,8):(8,1)'")
        };
        let item = self
            .chosen_item(&program.block)?
            .filter(|item| item.template.is_none())
            .ok_or_else(nothing)?;
        if !matches!(
            item.kind,
            Kind::Expression { .. }
                | Kind::Return(_)
                | Kind::Variable { .. }
                | Kind::Alias(_)
                | Kind::Assignment(_)
                | Kind::Opaque { .. }
        ) {
            return Err(nothing());
        }
        let evaluated = self.item_value(program.scope, &item)?;
        let array = self.cpp.array.take();
        self.warn_of_unused_layouts(program, &item);
        self.cpp.array = array;
        Ok(evaluated)
    }

    /// The value of the last file's last expression, if it ends in one.
    pub fn file_value(&mut self) -> Result<Option<Evaluated>> {
        let Some(&scope) = self.cpp.files.last() else { return Ok(None) };
        let block = self.cpp.block(scope);
        // In a script, a macro that cannot be decided is the cause to name.
        let is_value = |item: &Rc<Item>| {
            matches!(item.kind, Kind::Expression { .. })
                || (Env::of(&item.tokens, scope).is_typed() && item.tokens.has_undecided())
        };
        if !block.items.last().is_some_and(is_value) {
            return Ok(None);
        }
        self.chosen_item(&block)?.map(|item| self.item_value(scope, &item)).transpose()
    }

    /// Whether the last file ends in an expression that is meant as its value, and is no statement.
    pub fn ends_in_result(&self) -> bool {
        let last = self.cpp.files.last().and_then(|&file| self.cpp.scope(file).block.items.last());
        last.is_some_and(|last| matches!(last.kind, Kind::Expression { ends_in_semicolon: false }))
    }

    /// The last item, unless the text is a list of expressions, of which the user must pick one.
    fn chosen_item(&mut self, block: &Block) -> Result<Option<Rc<Item>>> {
        let is_notation = |item: &Item| item.tokens.style().dialect == Dialect::Notation;
        let is_result = |item: &&Rc<Item>| match item.kind {
            Kind::Expression { ends_in_semicolon } => is_notation(item) || !ends_in_semicolon,
            _ => false,
        };
        let mut seen = HashSet::default();
        let spelled = |item: &Item| {
            item.tokens.all().iter().map(Token::text).collect::<String>().replace("cute::", "")
        };
        let mut results: Vec<_> = block
            .items
            .iter()
            .rev()
            .filter(is_result)
            .filter(|item| seen.insert(spelled(item)))
            .collect();
        results.reverse();
        match results[..] {
            [only] if is_notation(only) => return Ok(Some(only.clone())),
            [] | [_] => {
                return Ok(block
                    .items
                    .iter()
                    .rfind(|item| !matches!(item.kind, Kind::Assertion(_)))
                    .cloned());
            }
            _ => {}
        }
        if let Some(&picked) =
            self.settings.pick.and_then(|number| results.get(number.checked_sub(1)?))
        {
            self.cpp.has_picked = true;
            return Ok(Some(picked.clone()));
        }
        let error = Diagnostic::new(format!(
            "{} holds {} expressions, not one",
            results[0].span.source.name,
            results.len()
        ));
        let listed = results.iter().zip(1..).take(20).fold(error, |error, (item, number)| {
            error.note(format!("{number}: {} (line {})", item.span.excerpt(), item.span.line()))
        });
        Err(listed.help(format!(
            "choose with --pick N, from 1 to {}, or join them with `o` if they are one layout",
            results.len()
        )))
    }

    /// What a statement gives, or what a declaration is worth when its block has run.
    pub(super) fn item_object(&mut self, scope: ScopeId, item: &Rc<Item>) -> Result<Object> {
        match &item.kind {
            Kind::Expression { .. } | Kind::Opaque { .. } => self.evaluate(&item.tokens, scope),
            Kind::Return(tokens) => self.evaluate(tokens, scope),
            _ => {
                let (found, env) = (
                    Found { scope, item: item.clone() },
                    Env { at: usize::MAX, ..Env::of(&item.tokens, scope) },
                );
                let object = self
                    .compilers_value(&found)
                    .map(|it| self.settled(it))
                    .filter(|it| !matches!(it, Object::Foreign(_)));
                object.map_or_else(|| self.read(&found, env), Ok)
            }
        }
    }

    fn item_value(&mut self, scope: ScopeId, item: &Rc<Item>) -> Result<Evaluated> {
        self.work.refuel();
        let object = self.item_object(scope, item)?;
        let value = match self.array_as_tile(&object, scope, item)? {
            Some(tile) => tile.into(),
            None => self.value(&object).map_err(|error| error.at(&item.span))?,
        };
        self.check_used_scopes();
        Ok(Evaluated { value, span: item.span.clone() })
    }

    /// The value of a name or of a `-D`, for a Python source that uses it.
    pub fn value_of(&mut self, name: &Span, ints: Ints) -> Result<Value> {
        self.work.refuel();
        let pieces = [Piece::Text(name.clone())];
        let ints = self.ints(if has_marks(&pieces) { Ints::Cpp } else { ints });
        let tokens = self.tokens(&pieces, name, Style { dialect: Dialect::Notation, ints })?;
        let object = self.quietly(|it| it.evaluate(&tokens, it.cpp.current))?;
        self.value(&object)
    }

    /// Text that ends in a binding means that binding, which may hide others that were pasted with
    /// it.
    fn warn_of_unused_layouts(&mut self, program: &Program, shown: &Item) {
        let (scope, warnings) = (program.scope, self.work.warnings.len());
        let is_unused = |item: &&Rc<Item>| {
            matches!(item.kind, Kind::Variable { .. } | Kind::Alias(_) | Kind::Assignment(_))
                && item.template.is_none()
                && !self.cpp.scope(scope).has_value(item)
        };
        let unused: Vec<_> = program
            .block
            .items
            .iter()
            .rev()
            .take(if shown.name.is_empty() { 0 } else { 64 })
            .filter(is_unused)
            .collect();
        let is_layout = |item: &&Rc<Item>| {
            self.attempt(|it| it.item_value(scope, item)).is_some_and(|it| it.value.is_drawable())
        };
        let names: Vec<_> =
            unused.into_iter().rev().filter(is_layout).map(|item| item.name.as_str()).collect();
        self.work.warnings.truncate(warnings);
        if let Some(first) = names.first() {
            let message = format!(
                "the text binds several layouts; this is the last, `{}`, and not {}",
                shown.name,
                names.join(" or ")
            );
            let help = format!("to choose, end the text with a name, such as {first}");
            self.work.warn(WarningKind::Unused, Diagnostic::new(message).help(help));
        }
    }
}
