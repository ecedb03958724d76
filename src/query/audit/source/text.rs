//! What only an audit of source shows: the map of shared memory, and the table of a sweep.

use std::io::{self, Write};

use crate::query::audit::text::write_line;
use crate::query::audit::{AuditReport, Kernel, Site, Verdict, names};
use crate::query::table;

fn write_table(out: &mut dyn Write, indent: usize, rows: &[Vec<String>]) -> io::Result<()> {
    table::aligned(rows).iter().try_for_each(|line| write_line(out, &(" ".repeat(indent) + line)))
}

pub(in crate::query::audit) fn write_map(out: &mut dyn Write, kernel: &Kernel) -> io::Result<()> {
    let Some((source, bytes)) = kernel.source.as_ref().and_then(|it| Some((it, it.shared_bytes?)))
    else {
        return Ok(());
    };
    let is_whole = kernel.sites.iter().all(|it| it.verdict != Verdict::Unknown)
        && source.buffers.iter().all(|it| it.array.is_some());
    writeln!(out, "\nShared memory: {}{bytes} bytes", if is_whole { "" } else { "at least " })?;
    let row = |it: &super::Buffer| {
        let names = [&it.name].into_iter().chain(&it.views).map(String::as_str).collect::<Vec<_>>();
        vec![
            it.array.clone().unwrap_or_else(|| "?".to_owned()),
            format!("{}..{}", it.start, it.end),
            names.join(", "),
            it.element.clone(),
            names::short(&it.layout),
        ]
    };
    write_table(out, 4, &source.buffers.iter().map(row).collect::<Vec<_>>())
}

fn worst(kernel: &Kernel) -> String {
    let unknown = kernel.sites.iter().filter(|it| it.verdict == Verdict::Unknown).count();
    let conflicting = kernel.sites.iter().rev().filter(|it| it.verdict == Verdict::Conflicts);
    let worst = conflicting.max_by_key(|it| it.worst_ways);
    let placed = |it: &Site| format!("{} at {}", it.ways(), names::without_folder(&it.at()));
    match (worst.map(placed), unknown) {
        _ if !kernel.compiles() => "does not compile".to_owned(),
        (None, 0) => "conflict-free".to_owned(),
        (None, _) => format!("cannot tell at {unknown} of {}", kernel.sites.len()),
        (Some(worst), 0) => worst,
        (Some(worst), _) => format!("{worst}; cannot tell at {unknown}"),
    }
}

pub(in crate::query::audit) fn write_sweep(
    out: &mut dyn Write,
    report: &AuditReport,
) -> io::Result<()> {
    let (mut rows, mut reasons) = (Vec::new(), Vec::<String>::new());
    for kernel in &report.kernels {
        let Some(source) = &kernel.source else { continue };
        let given = source.configuration.iter().filter_map(|it| it.split_once('='));
        if rows.is_empty() {
            let titles = given.clone().map(|it| it.0).chain(["bytes", "worst", "faults", ""]);
            rows.push(titles.map(str::to_owned).collect());
        }
        let mut kinds = Vec::new();
        for kind in kernel.faults.iter().map(|it| it.kind.name()) {
            if !kinds.contains(&kind) {
                kinds.push(kind);
            }
        }
        let is_worse = kernel.sites.iter().any(|it| it.worse == Some(true));
        let cells = [
            source
                .shared_bytes
                .filter(|_| kernel.compiles())
                .map_or("-".to_owned(), |it| it.to_string()),
            worst(kernel),
            if kinds.is_empty() { "-".to_owned() } else { kinds.join(", ") },
            if is_worse { "worse than the baseline".to_owned() } else { String::new() },
        ];
        rows.push(given.map(|it| names::short(it.1)).chain(cells).collect());
        let unknown =
            kernel.sites.iter().find_map(|it| Some(format!("{}: {}", it.at(), it.reason()?)));
        let reason = kernel.faults.first().map(|it| kernel.placed(it)).or(unknown);
        if let Some(reason) = reason.filter(|it| !reasons.iter().any(|old| old.ends_with(it))) {
            reasons.push(format!("{}: {reason}", source.configuration.join(" ")));
        }
    }
    writeln!(out)?;
    write_table(out, 0, &rows)?;
    writeln!(out)?;
    reasons.iter().try_for_each(|reason| write_line(out, reason))?;
    writeln!(out, "For one row's sites, map and fixes, give its values with -D.")
}
