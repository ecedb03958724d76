//! What the files declare.

use std::io::{self, Write};

use foldhash::HashMap;
use serde::Serialize;

use super::summary;
use crate::library::Value;
use crate::query::{Input, Prose, Report};
use crate::render::text::Screen;
use crate::source::{Result, printable};

/// How many causes are shown for the skipped declarations, and how many names for each.
const SHOWN: usize = 8;

#[derive(Serialize)]
pub(crate) struct Listing {
    values: Vec<Declared>,
    skipped: Vec<Skipped>,
    scopes: Vec<String>,
}

#[derive(Serialize)]
struct Declared {
    name: String,
    kind: &'static str,
    text: String,
}

#[derive(Serialize)]
struct Skipped {
    name: String,
    reason: String,
}

pub(crate) fn of_files(input: &mut Input) -> Result<Listing> {
    let (mut values, mut skipped) = (Vec::new(), Vec::new());
    let declarations = input.session.declarations();
    input.session.compiler_failure().map_or(Ok(()), Err)?;
    for (name, value) in declarations {
        let (text, value) = match value.and_then(|value| Ok((summary(&value)?, value))) {
            Ok(described) => described,
            Err(error) => {
                skipped.push(Skipped { name, reason: input.marks().spell(error.message()) });
                continue;
            }
        };
        let kind = match value {
            Value::Layout(_) => "layout",
            Value::Tensor(_) => "tensor",
            Value::Distributed(_) => "registers",
            Value::CopyAtom(_) => "copy atom",
            Value::TiledCopy(_) => "tiled copy",
            Value::MmaAtom(_) => "MMA atom",
            _ => "tiled MMA",
        };
        values.push(Declared { name, kind, text: input.marks().spell(text) });
    }
    Ok(Listing { values, skipped, scopes: input.session.declared_scopes() })
}

impl Report for Listing {
    const PROSE: Prose = Prose::Description;

    fn write_text(&self, out: &mut dyn Write, _: Screen) -> io::Result<()> {
        write!(out, "{}", printable(&self.text()))
    }
}

impl Listing {
    fn text(&self) -> String {
        let names = self.values.iter().map(|it| it.name.len()).max().unwrap_or(0);
        let line = |Declared { name, kind, text }: &Declared| {
            format!("{name:names$}  {kind:10}  {text}\n")
        };
        let mut sections = vec![self.values.iter().map(line).collect::<String>()];
        if !self.skipped.is_empty() {
            let heading = "Not evaluated; -D NAME=VALUE gives a missing value:\n";
            sections.push(heading.to_owned() + &self.causes());
        } else if self.values.is_empty() {
            sections.push("No layout, copy or MMA is declared at this level.\n".to_owned());
        }
        if !self.scopes.is_empty() {
            let scopes: String = self.scopes.iter().map(|scope| format!("  {scope}\n")).collect();
            sections.push(format!("Scopes to look inside with --in:\n{scopes}"));
        }
        sections.retain(|section| !section.is_empty());
        sections.join("\n")
    }

    /// A line for each reason, those that hold back the most names first.
    fn causes(&self) -> String {
        let (mut causes, mut places) = (Vec::new(), HashMap::default());
        for Skipped { name, reason } in &self.skipped {
            let place = *places.entry(reason).or_insert_with(|| {
                causes.push((reason.as_str(), Vec::new()));
                causes.len() - 1
            });
            causes[place].1.push(name.as_str());
        }
        causes.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
        let line = |(reason, names): &(&str, Vec<&str>)| {
            let rest = if names.len() > SHOWN { ", ..." } else { "" };
            format!("  {reason}: {}{rest}\n", names[..names.len().min(SHOWN)].join(", "))
        };
        let rest = (causes.len() > SHOWN).then(|| "  ...; --json lists them all\n".to_owned());
        causes.iter().take(SHOWN).map(line).chain(rest).collect()
    }
}
