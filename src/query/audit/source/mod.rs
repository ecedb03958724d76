//! An audit of a function's source, in each configuration of a sweep.

mod buffers;
mod judge;
mod kernel;
mod patterns;
pub(super) mod text;

use std::path::PathBuf;

pub(super) use buffers::Buffer;

use super::{AuditReport, Kernel};
use crate::host::{files, stack};
use crate::library::{Warning, WarningKind};
use crate::read::{Session, Settings};
use crate::source::{Diagnostic, ErrorKind, Result};
use judge::Judge;

const MAX_COMBINATIONS: usize = 1024;

#[derive(Clone, Debug, Default)]
pub(crate) struct SourceRequest {
    /// They are read for each audit.
    pub files: Vec<PathBuf>,
    pub settings: Settings,
    pub sweeps: Vec<Sweep>,
    pub is_predicated: bool,
    /// Whether the process ends after this audit.
    pub is_last: bool,
}

/// `NAME=A,B,C`.
#[derive(Clone, Debug)]
pub(crate) struct Sweep {
    name: String,
    values: Vec<String>,
}

impl Sweep {
    /// A comma inside brackets belongs to its value.
    pub fn new(name: &str, list: &str) -> Option<Sweep> {
        let (mut depth, mut before) = (0, ' ');
        let is_separator = |c: char| {
            depth += match c {
                '<' if before == '<' => -1,
                '(' | '[' | '{' | '<' => 1,
                ')' | ']' | '}' | '>' if depth > 0 => -1,
                _ => 0,
            };
            before = c;
            c == ',' && depth == 0
        };
        let values: Vec<_> = list.split(is_separator).map(|it| it.trim().to_owned()).collect();
        values.iter().all(|it| !it.is_empty()).then(|| Sweep { name: name.to_owned(), values })
    }
}

/// Each swept name with one of its values.
type Combination<'a> = Vec<(&'a str, &'a str)>;

fn usage(message: String) -> Diagnostic {
    Diagnostic::new(message).of_kind(ErrorKind::Usage)
}

impl SourceRequest {
    /// The last sweep changes fastest.
    fn combinations(&self) -> Result<Vec<Combination<'_>>> {
        let mut all = vec![Combination::new()];
        for Sweep { name, values } in &self.sweeps {
            let defined = self.settings.defines.iter().filter_map(|it| it.split('=').next());
            if defined.chain(all[0].iter().map(|it| it.0)).any(|it| it == name) {
                return Err(usage(format!("`{name}` is swept, and given again"))
                    .help("list all its values in one --sweep"));
            } else if all.len() * values.len() > MAX_COMBINATIONS {
                let message = format!("the sweep has more than {MAX_COMBINATIONS} combinations");
                return Err(usage(message).help("fix some of its names with -D"));
            }
            let pairs = all.iter().flat_map(|before| values.iter().map(move |it| (before, it)));
            all = pairs
                .map(|(before, value)| [&before[..], &[(&**name, &**value)]].concat())
                .collect();
        }
        Ok(all)
    }
}

/// One thread's share of a sweep.
struct Worker<'a> {
    request: &'a SourceRequest,
    settings: &'a Settings,
    scope: &'a str,
    /// The files, if they load alike in every configuration.
    loaded: Option<Session>,
    judge: &'a Judge,
}

type Audited = (Result<Kernel>, Vec<Warning>);

impl Worker<'_> {
    fn session(&self, combination: &Combination) -> Result<Session> {
        if let Some(mut session) = self.loaded.clone() {
            combination.iter().for_each(|(name, value)| session.define(name, value));
            return Ok(session);
        }
        let mut settings = self.settings.clone();
        settings.defines.extend(combination.iter().map(|(name, value)| format!("{name}={value}")));
        Session::of_files(settings)
    }

    fn audit(&self, combination: &Combination) -> Audited {
        let mut session = match self.session(combination) {
            Ok(session) => session,
            Err(error) => return (Err(error), Vec::new()),
        };
        let survey = session.survey(self.scope);
        let kernel = crate::query::tile::require_nvidia(&session).and(survey).map(|survey| {
            let mut conditions = crate::query::tile::conditions_of(&session);
            conditions.is_predicated = self.request.is_predicated;
            let is_alone = self.request.sweeps.is_empty();
            let blank = self.blank(combination);
            kernel::audited(blank, &survey, &conditions, self.judge, (session.marks(), is_alone))
        });
        let is_first = combination
            .iter()
            .zip(&self.request.sweeps)
            .all(|(own, sweep)| own.1 == sweep.values[0]);
        for (name, _) in combination.iter().filter(|it| is_first && !self.scope.contains(it.0)) {
            if !session.mentions(name) {
                let message = format!(
                    "--sweep {name} is not used: neither the files nor --in have that name"
                );
                session.warn(WarningKind::Unused, Diagnostic::new(message));
            }
        }
        let mut warnings = session.take_warnings();
        // The report has these, as faults and as what it assumes.
        warnings.retain(|it| !matches!(it.kind, WarningKind::StaticAssert | WarningKind::Surprise));
        if self.request.is_last && self.request.sweeps.is_empty() {
            // Freeing the files' tokens one by one is a twentieth of the audit.
            std::mem::forget(session);
        }
        (kernel, warnings)
    }

    fn blank(&self, combination: &Combination) -> Kernel {
        blank(self.settings, self.scope, combination)
    }
}

fn blank(settings: &Settings, scope: &str, combination: &Combination) -> Kernel {
    let configuration: Vec<_> =
        combination.iter().map(|(name, value)| format!("{name}={value}")).collect();
    let name = if configuration.is_empty() {
        scope.to_owned()
    } else {
        format!("{scope} with {}", configuration.join(" "))
    };
    Kernel {
        name,
        symbol: scope.to_owned(),
        file: settings.files.last().map(|it| it.name.clone()).unwrap_or_default(),
        target: settings.arch.to_string(),
        source: Some(super::FromSource { configuration, ..Default::default() }),
        ..Kernel::default()
    }
}

/// In order. Each thread loads the files once, unless they mention a swept name.
fn each(
    request: &SourceRequest,
    settings: &Settings,
    scope: &str,
    combinations: &[Combination],
    progress: &dyn Fn(f64, &str),
) -> Vec<Audited> {
    let judge = Judge::default();
    let start = || {
        let is_shared =
            |it: &Session| !request.sweeps.iter().any(|sweep| it.depends_on(&sweep.name));
        let loaded = (combinations.len() > 1).then(|| Session::of_files(settings.clone()).ok());
        let loaded = loaded.flatten().filter(is_shared);
        let worker = Worker { request, settings, scope, loaded, judge: &judge };
        move |number: usize| worker.audit(&combinations[number])
    };
    let with_progress = || {
        let audit = start();
        move |number: usize| {
            progress(number as f64 / combinations.len() as f64, scope);
            audit(number)
        }
    };
    stack::on_all_cores(combinations.len(), with_progress, start)
}

/// With its kernels, its warnings and its inputs.
pub(super) fn report(request: &SourceRequest, progress: &dyn Fn(f64, &str)) -> Result<AuditReport> {
    let combinations = request.combinations()?;
    let files = request.files.iter().map(|path| files::read(path)).collect::<Result<_>>()?;
    let settings = Settings { files, ..request.settings.clone() };
    let Some(scope) = &settings.scope else {
        let scopes = Session::of_files(settings)?.declared_scopes();
        let error = usage("an audit of source needs --in, with the function to audit".to_owned());
        return Err(error.help(format!("the files declare: {}", scopes.join(", "))));
    };
    let all = each(request, &settings, scope, &combinations, progress);
    // What stops every configuration is a slip in the command, unless it is CuTe's refusal.
    let is_slip = |it: &Audited| it.0.as_ref().is_err_and(|it| it.kind() != ErrorKind::Refused);
    if let (Err(error), true) = (&all[0].0, all.iter().all(is_slip)) {
        return Err(error.clone());
    }
    let mut report =
        AuditReport { files: 1, is_sweep: !request.sweeps.is_empty(), ..AuditReport::default() };
    for ((kernel, warnings), combination) in all.into_iter().zip(&combinations) {
        let failed = |error| kernel::failed(blank(&settings, scope, combination), &error);
        report.kernels.push(kernel.unwrap_or_else(failed));
        for warning in warnings {
            if report
                .warnings
                .iter()
                .all(|it| it.diagnostic.message() != warning.diagnostic.message())
            {
                report.warnings.push(warning);
            }
        }
    }
    report.inputs = [request.files.clone(), settings.headers()].concat();
    Ok(report)
}
