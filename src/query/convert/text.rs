//! A conversion in words: the answer, how to write it, and then the picture.

use std::io::{self, Write};

use super::{ConvertReport, Described, KPermutation, Moves, Staging};
use crate::analysis::conversion::{Kind, Slot};
use crate::analysis::verdict::{self, count};
use crate::atoms::dimensions;
use crate::query::report::{Report, write_headline, write_picture, write_wrapped};
use crate::render::text::Screen;

/// The most numbers of a list that are written.
const MAX_LISTED: usize = 16;

impl Report for ConvertReport {
    fn write_text(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        write_headline(out, screen, &self.headline(), self.kind <= Kind::Registers)?;
        let mut lines = vec![self.side("FROM", &self.from), self.side("TO  ", &self.to)];
        if matches!(self.kind, Kind::Registers | Kind::Shuffle) {
            lines.extend(self.moves.lines(self.warp_lanes));
        }
        lines.extend(self.k_permutation.iter().flat_map(|it| it.lines(self.warp_lanes)));
        lines.extend(self.obstacle.iter().map(|why| format!("no tile is solved: {why}")));
        lines.extend(self.shared.iter().flat_map(Staging::lines));
        for line in &lines {
            write_wrapped(out, screen, line.len() - line.trim_start().len(), line.trim_start())?;
        }
        // A command that is wrapped cannot be pasted.
        self.shared
            .iter()
            .try_for_each(|it| writeln!(out, "  cute-viz {}", it.quoted_command()))?;
        write_picture(out, screen, Some(&self.picture))
    }
}

impl ConvertReport {
    fn headline(&self) -> String {
        let Moves { moved, group, .. } = self.moves;
        let (total, warp) = (self.to.threads * self.to.values, |thread| thread / self.warp_lanes);
        match self.kind {
            Kind::Same => "same: free, since every value is already in place".into(),
            Kind::Registers if self.free => {
                "registers: free, since every thread only renames its values".into()
            }
            Kind::Registers => {
                "registers: each thread has its values, and selects them by its number".into()
            }
            Kind::Shuffle => {
                format!("shuffle: {moved} of {total} values change lanes, within groups of {group}")
            }
            Kind::Shared => {
                let of_thread = |(thread, own): (i64, &Vec<Slot>)| {
                    own.iter().filter(|it| warp(it[0]) != warp(thread)).count()
                };
                let far: usize = (0..).zip(&self.moves.sources).map(of_thread).sum();
                format!("shared: {far} of {total} values come from another warp")
            }
        }
    }

    fn side(
        &self,
        label: &str,
        Described { name, threads, values, tile, .. }: &Described,
    ) -> String {
        let whole = match &self.tile[..] {
            [size] => count(*size, "element"),
            extents => dimensions(extents),
        };
        let own = tile
            .iter()
            .filter(|own| **own != self.tile)
            .map(|own| format!("{} over ", dimensions(own)));
        format!(
            "{label} {name}: {}{whole}, {threads} x {}",
            own.collect::<String>(),
            count(*values, "value")
        )
    }
}

impl Moves {
    fn lines(&self, warp_lanes: i64) -> Vec<String> {
        // With no formula, the first thread whose values move stands for all.
        let moves = |(thread, own): &(usize, &Vec<Slot>)| {
            (0..).zip(*own).any(|(value, it)| *it != [*thread as i64, value])
        };
        let (thread, own) =
            self.sources.iter().enumerate().find(moves).unwrap_or((0, &self.sources[0]));
        let sample = |part: &dyn Fn(&Slot) -> i64| {
            format!(
                "{} for t = {thread}; --json has all",
                listed(&own.iter().map(part).collect::<Vec<_>>())
            )
        };
        let value = self.source_value.clone().unwrap_or_else(|| sample(&|it| it[1]));
        if self.group == 1 {
            let list = self.permutation.iter().map(|all| format!("  that is {}", listed(all)));
            return [format!("  value v of thread t is its value {value}")]
                .into_iter()
                .chain(list)
                .collect();
        }
        let lane = self.source_lane.clone().unwrap_or_else(|| sample(&|it| it[0] % warp_lanes));
        let mut lines = vec![
            format!("  value v of thread t comes from lane {lane}"),
            format!("  where it is value {value}"),
        ];
        if self.permutation.is_none() {
            lines.push("  which differs between lanes: shuffle each candidate, and select".into());
        }
        lines
    }
}

impl KPermutation {
    fn lines(&self, warp_lanes: i64) -> Vec<String> {
        let gain = if self.free { "free" } else { "within each thread" };
        let layout = self.layout.as_ref().map_or(String::new(), |it| format!(", or {it}"));
        let mut lines = vec![
            format!("{gain} if operand {} takes K in another order:", self.operand),
            format!("  {}{layout}", listed(&self.order)),
        ];
        lines.extend(self.moves.lines(warp_lanes));
        lines
    }
}

impl Staging {
    fn lines(&self) -> Vec<String> {
        let Staging { layout, dtype, bytes, instructions, .. } = self;
        let cost = format!(
            "  {bytes} bytes of {dtype}, {} with {}",
            verdict::ways(self.cost),
            instructions.join(" and ")
        );
        let faults = self.faults.iter().map(|fault| format!("  not ok: {}", fault.message));
        [format!("through {layout}"), cost].into_iter().chain(faults).collect()
    }

    fn quoted_command(&self) -> String {
        let is_plain = |word: &str| word.chars().all(|c| c.is_alphanumeric() || "-_".contains(c));
        let quoted =
            |word: &String| if is_plain(word) { word.clone() } else { format!("'{word}'") };
        self.command.iter().map(quoted).collect::<Vec<_>>().join(" ")
    }
}

fn listed(numbers: &[i64]) -> String {
    let shown: Vec<_> = numbers.iter().take(MAX_LISTED).map(i64::to_string).collect();
    shown.join(" ") + if numbers.len() > MAX_LISTED { " ..." } else { "" }
}
