//! A value written as source code.

pub(crate) mod c;
mod cpp;
mod python;
mod python_atoms;

use super::{Result, Value};
use crate::atoms::{CopyAtom, MmaAtom};
use crate::source::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
pub(crate) enum Language {
    /// C++ CuTe
    Cpp,
    /// Plain C: the offset, from r and c, or i, or i0, i1, ...
    C,
    /// The CuTe Python DSL
    Python,
}

/// One expression. C++ assumes `using namespace cute`, and Python that `cutlass` and `cute` are
/// imported, and that `ptr` points at a tile's buffer.
pub(crate) fn to_source(value: &Value, language: Language) -> Result<String> {
    if let Value::Distributed(tile) = value {
        return to_source(&tile.thread_values().into(), language);
    }
    require_spellable(value)?;
    match language {
        Language::C => c::expression(value),
        Language::Cpp => cpp::require_own_atoms(value).and_then(|()| cpp::expression(value)),
        Language::Python => python::expression(value),
    }
}

/// Refuses the atoms that no language can spell, also inside a tuple.
fn require_spellable(value: &Value) -> Result<()> {
    if let Value::Tuple(items) = value {
        return items.iter().try_for_each(require_spellable);
    }
    if value.tma().is_some() {
        let error = Diagnostic::new("a TMA atom holds a descriptor, which no expression can spell");
        return Err(
            error.help("export its shared layout, and make the atom from your global tensor")
        );
    }
    if let Ok(op) = value.to::<CopyAtom>().map(|atom| atom.op).or_else(|_| value.to()) {
        op.require_stated()?;
    }
    if let Ok(atom) = value.to::<MmaAtom>() {
        atom.require_stated()?;
        if atom.is_amd {
            let error = Diagnostic::new(format!("CuTe has no {}, which is AMD's", atom.name));
            return Err(error.help("export one of its layouts, as in MMA_Traits<OP>::ALayout{}"));
        }
    }
    Ok(())
}

fn list<T>(items: &[T], write: impl Fn(&T) -> Result<String>) -> Result<String> {
    Ok(items.iter().map(write).collect::<Result<Vec<_>>>()?.join(", "))
}

fn inexpressible(what: impl std::fmt::Display, language: &str) -> Diagnostic {
    Diagnostic::new(format!("{what} cannot be written in {language}"))
}
