//! Triton's types, pasted or in a `.ttgir` file. A memdesc becomes a tensor in shared memory, and a
//! tensor a [`Distributed`] tile.

mod registers;
mod shared;
mod statements;
mod syntax;

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::{Evaluated, Settings};
use crate::atoms::{Distributed, dimensions};
use crate::hardware::{Arch, ElementType};
use crate::library::Value;
use crate::source::{Diagnostic, ErrorKind, Result, Source, Span, nearest};
pub(crate) use shared::Memdesc;
use statements::{Mention, Role, Statements};
use syntax::{Aliases, Type, bits_of};

/// Of an element's index. Triton's own tensors have no more than 20.
const MAX_BITS: usize = 24;
/// How many choices an error lists.
const MAX_LISTED: usize = 20;

/// What all the types of one source share.
#[derive(Clone, Debug, Default)]
struct Module {
    aliases: Aliases,
    target: Option<Result<Arch>>,
}

#[derive(Clone, Debug)]
struct Named {
    name: String,
    mention: Mention,
    module: Rc<Module>,
}

/// The IR that a run has been given.
#[derive(Clone, Debug, Default)]
pub(super) struct Triton {
    module: Rc<Module>,
    values: Rc<Vec<Named>>,
    /// The memdescs that have been evaluated, by their text.
    memdescs: Vec<(Span, Memdesc)>,
    pub has_picked: bool,
}

/// The value of a memdesc's type that needs no alias.
pub(crate) fn memdesc(text: &str) -> Result<(Evaluated, Memdesc)> {
    let (mut triton, whole) = (Triton::default(), Span::whole(Source::new("<type>", text)));
    let evaluated = triton.evaluate(&whole, &Settings::default(), false)?;
    let memdesc = triton.memdesc_at(&evaluated.span).unwrap_or_default();
    Ok((evaluated, memdesc))
}

impl Triton {
    /// Whether a source is Triton's IR, a type of it, or a name in it.
    pub fn reads(&self, source: &Source, settings: &Settings) -> bool {
        if source.has_extension(&["ttgir"]) {
            return true;
        }
        if settings.lang.is_some() && !self.is_used()
            || source.is_cpp_file()
            || source.has_extension(&["py", "pyi", "cute"])
        {
            return false;
        }
        source.text.lines().any(has_signs) || self.is_used() && is_name(source.text.trim())
    }

    fn is_used(&self) -> bool {
        !self.module.aliases.is_empty() || !self.values.is_empty()
    }

    /// Makes a source's aliases and values visible to later ones, and gives all its types.
    fn load(&mut self, statements: Statements) -> Vec<Mention> {
        let Statements { aliases, target, types, values, .. } = statements;
        let module = Rc::make_mut(&mut self.module);
        module.aliases.extend(aliases);
        module.target = target.or(module.target.take());
        // Regions side by side may each have a value of one name.
        let mut meanings: HashMap<&str, HashSet<_>> = HashMap::default();
        for (name, Mention { span, role, .. }) in &values {
            meanings.entry(name).or_default().insert((span.text(), role));
        }
        let known = Rc::make_mut(&mut self.values);
        known.retain(|it| !meanings.contains_key(it.name.as_str()));
        known.extend(values.iter().map(|(name, mention)| Named {
            name: match meanings[name.as_str()].len() {
                1 => name.clone(),
                _ => format!("{name}@{}", mention.span.line()),
            },
            mention: mention.clone(),
            module: self.module.clone(),
        }));
        types
    }

    pub fn load_file(&mut self, whole: &Span) {
        self.module = Rc::default();
        self.load(Statements::of(whole));
    }

    /// The value of a name, or the one type in a text.
    pub fn evaluate(
        &mut self,
        whole: &Span,
        settings: &Settings,
        is_kept: bool,
    ) -> Result<Evaluated> {
        let (named, span) = match whole.text().trim() {
            name if is_name(name) => (self.named(name).map_err(|it| it.at(whole))?, whole.clone()),
            _ => {
                let (mut own, statements) = (self.clone(), Statements::of(whole));
                if let (Some(stray), [_, ..]) = (&statements.stray, &statements.types[..]) {
                    return Err(not_alone(stray));
                }
                let (types, module) = (own.load(statements), own.module.clone());
                if is_kept {
                    *self = own;
                }
                let mention = self.chosen(types, whole, settings.pick)?;
                let span = mention.span.clone();
                (Named { name: String::new(), mention, module }, span)
            }
        };
        let (value, memdesc) = named.value(settings)?;
        self.memdescs.extend(memdesc.map(|it| (span.clone(), it)));
        Ok(Evaluated { value, span })
    }

    fn chosen(
        &mut self,
        mut types: Vec<Mention>,
        whole: &Span,
        pick: Option<usize>,
    ) -> Result<Mention> {
        let mut seen = HashSet::default();
        types.retain(|it| seen.insert((it.span.text().to_owned(), it.role.clone())));
        let name = &whole.source.name;
        match (&types[..], pick.and_then(|number| types.get(number.checked_sub(1)?))) {
            ([], _) => Err(Diagnostic::new(format!(
                "there is no type in {name}, and a layout alone has no shape"
            ))
            .help(
                "add one, as in tensor<64x32xf16, #blocked> or !ttg.memdesc<64x32xf16, #shared>",
            )),
            ([only], _) => Ok(only.clone()),
            (_, Some(picked)) => {
                self.has_picked = true;
                Ok(picked.clone())
            }
            _ => {
                let error = Diagnostic::new(format!("{name} holds {} types, not one", types.len()));
                let notes =
                    types.iter().zip(1..).map(|(it, at)| format!("{at}: {}", it.span.excerpt()));
                Err(notes
                    .take(MAX_LISTED)
                    .fold(error, Diagnostic::note)
                    .help("choose with --pick N"))
            }
        }
    }

    /// An alias names the type of the values that have it, if they have only one.
    fn named(&self, name: &str) -> Result<Named> {
        let has_name = |it: &&Named| {
            let after_shape = it.mention.span.text().split([',', '>']);
            it.name == name
                || it.name.split_once('@').is_some_and(|(own, _)| own == name)
                || it.mention.role == Role::AsWritten
                    && after_shape.map(str::trim).any(|it| it == name)
        };
        // In another file the same alias may mean something else.
        let mut seen = HashSet::default();
        let is_new = |Named { mention, module, .. }: &&Named| {
            seen.insert((mention.span.text().to_owned(), mention.role.clone(), Rc::as_ptr(module)))
        };
        match self.values.iter().filter(has_name).filter(is_new).collect::<Vec<_>>()[..] {
            [only] => Ok(only.clone()),
            [] => {
                let error = Diagnostic::new(format!("no tensor or memdesc is known as `{name}`"));
                let near = nearest(name, self.values.iter().map(|it| &it.name));
                let help = near.map(|it| format!("did you mean `{it}`?"));
                Err(help.into_iter().fold(error.of_kind(ErrorKind::UnknownName), Diagnostic::help).help(
                    "`cute-viz info -f FILE` lists the names; a type may also be written out, with the file's aliases",
                ))
            }
            ref several => {
                let error = Diagnostic::new(format!("`{name}` stands for {} types", several.len()));
                let notes =
                    several.iter().map(|it| format!("{}: {}", it.name, it.mention.span.excerpt()));
                Err(notes
                    .take(MAX_LISTED)
                    .fold(error, Diagnostic::note)
                    .help("name one of these values"))
            }
        }
    }

    pub fn declarations(&self, settings: &Settings) -> Vec<(String, Result<Value>)> {
        self.values.iter().map(|it| (it.name.clone(), it.value(settings).map(|it| it.0))).collect()
    }

    pub fn names(&self) -> Vec<String> {
        self.values.iter().map(|it| it.name.clone()).collect()
    }

    /// Adds the name that is meant, if an unknown one lacks its `%`.
    pub fn with_sigil(&self, error: Diagnostic) -> Diagnostic {
        let unknown = error.span().filter(|_| error.kind() == ErrorKind::UnknownName);
        let meant =
            unknown.and_then(|name| self.values.iter().find(|it| it.name[1..] == *name.text()));
        let help =
            meant.map(|it| format!("Triton's value is `{}`, which must stand alone", it.name));
        help.into_iter().fold(error, Diagnostic::help)
    }

    pub fn memdesc_at(&self, span: &Span) -> Option<Memdesc> {
        self.memdescs.iter().find(|(own, _)| own == span).map(|(_, memdesc)| *memdesc)
    }
}

/// Whether a line has what only Triton writes, outside a comment of any language.
fn has_signs(line: &str) -> bool {
    let code = ["//", "# "].iter().fold(line, |code, it| code.split(it).next().unwrap_or(code));
    let is_shaped = |rest: &str| {
        rest.starts_with(|c: char| c.is_ascii_digit())
            && rest.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with('x')
    };
    ["#ttg.", "#ttng.", "#triton_gpu.", ".memdesc<"].iter().any(|sign| code.contains(sign))
        || code.split("tensor<").skip(1).any(is_shaped)
}

fn not_alone(stray: &Span) -> Diagnostic {
    Diagnostic::new(format!("Triton's type must stand alone, without `{}`", stray.excerpt()))
        .at(stray)
        .help("give the type or its whole line of IR; `cute-viz eval TYPE` prints it in CuTe's notation, which functions take")
}

fn is_name(text: &str) -> bool {
    // After `#`, a dot makes it a dialect's attribute.
    let signs = if text.starts_with('%') { "_$-#@." } else { "_$-" };
    let is_inner = |c: char| c.is_ascii_alphanumeric() || signs.contains(c);
    text.strip_prefix(['%', '#']).is_some_and(|rest| rest.chars().all(is_inner))
}

impl Named {
    fn value(&self, settings: &Settings) -> Result<(Value, Option<Memdesc>)> {
        let Named { mention: Mention { start, span, role }, module, .. } = self;
        let target = module.target.clone().unwrap_or(Ok(settings.arch))?;
        let read = |mut own: Type| {
            let element = element(&own, role)?;
            let is_shared = |it: &syntax::Encoding| it.kind().contains("shared");
            // Before there were memdescs, a tensor could lie in shared memory.
            if start.token().text() != "tensor" || own.encodings.first().is_some_and(is_shared) {
                let origin = if let Role::Slice(origin) = role { Some(&origin[..]) } else { None };
                let (tensor, memdesc) = shared::of_memdesc(own, element, origin)?;
                return Ok((tensor.into(), Some(memdesc)));
            }
            let encoding = own.encodings.pop().ok_or_else(no_layout)?;
            if !own.encodings.is_empty() || own.allocation.is_some() {
                return Err(Diagnostic::new("a tensor's type ends after its layout"));
            }
            let steps = registers::of_tensor(encoding, &bits_of_shape(&own.shape)?)?;
            let tile = Distributed {
                shape: own.shape,
                element,
                thread_steps: [steps.lanes, steps.warps].concat(),
                register_steps: steps.registers,
                operand: steps.operand,
                target,
                contiguity: if let Role::Copied(count) = role { Some(*count) } else { None },
            };
            Ok((Value::Distributed(Box::new(tile)), None))
        };
        start.read_type(&module.aliases).and_then(read).map_err(|error| error.at(span))
    }
}

fn element(own: &Type, role: &Role) -> Result<ElementType> {
    let name = match (role, &own.pointee) {
        (Role::Compared, _) => "i1",
        (Role::Loaded | Role::Copied(_), Some(pointee)) => pointee,
        (_, Some(_)) => return Ok(ElementType::opaque("pointers", 64)),
        _ => &own.element,
    };
    // Of the other floats of 8 bits only the width matters.
    let name =
        if ElementType::named(name).is_none() && name.starts_with("f8E") { "u8" } else { name };
    ElementType::named(name)
        .ok_or_else(|| Diagnostic::new(format!("`{name}` is no type of element")))
}

/// The logarithm of each extent.
fn bits_of_shape(shape: &[i64]) -> Result<Vec<usize>> {
    let refusal = |problem| Diagnostic::new(format!("the shape {} {problem}", dimensions(shape)));
    match shape.iter().map(|&extent| bits_of(extent)).collect::<Option<Vec<_>>>() {
        None => Err(refusal("has an extent that is no power of two")),
        Some(bits) if bits.iter().sum::<usize>().max(bits.len()) > MAX_BITS => {
            Err(refusal("is too large"))
        }
        Some(bits) => Ok(bits),
    }
}

fn no_layout() -> Diagnostic {
    Diagnostic::new("this type has no layout")
        .help("take it from the .ttgir, and not from the .ttir")
}
