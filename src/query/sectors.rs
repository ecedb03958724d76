//! How a tile's accesses coalesce in global memory.

use std::io::{self, Write};

use serde::Serialize;

use super::report::{Report, write_access, write_picture, write_verdict};
use super::{GivenTile, Turn};
use crate::analysis::faults::Fault;
use crate::analysis::sectors::Coalescing;
use crate::analysis::{Access, AccessedTile, verdict};
use crate::atoms::Side;
use crate::hardware::Memory;
use crate::hardware::sectors::Traffic;
use crate::library::Warning;
use crate::render::text::Screen;
use crate::render::{Scene, excerpt, no_global_phases};
use crate::source::Result;

#[derive(Serialize)]
pub(crate) struct SectorReport {
    ok: bool,
    #[serde(flatten)]
    total: Traffic,
    efficiency: f64,
    faults: Vec<Fault>,
    assumed_alignment: Option<i64>,
    accesses: Vec<AccessTraffic>,
    /// The verdict, were there no fault.
    #[serde(skip)]
    counted: String,
    #[serde(skip)]
    picture: Option<Scene>,
    #[serde(skip)]
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
struct AccessTraffic {
    #[serde(rename = "access")]
    title: String,
    instruction: &'static str,
    width: i64,
    #[serde(flatten)]
    total: Traffic,
    efficiency: f64,
    #[serde(skip)]
    access: Access,
}

/// With no access given, rows and columns are judged.
pub(crate) fn of_tile(given: &GivenTile, turn: Turn) -> Result<SectorReport> {
    if turn.phase.is_some() {
        return Err(no_global_phases());
    }
    let accessed =
        if given.has_accesses() { given.accessed(Memory::Global)? } else { swept(given)? };
    let AccessedTile { tile, accesses } = &accessed;
    let judged: Vec<_> = accesses.iter().map(Coalescing::of).collect();
    let total = judged.iter().fold(Traffic::default(), |sum, it| sum + it.total);
    let worst = judged.iter().map(|it| {
        it.worst.as_ref().map(|worst| (Traffic::of(&worst.lanes).excess_sectors(), worst))
    });
    let picture = turn.pick(accesses, &worst.collect::<Vec<_>>())?.map(|(at, place, issued)| {
        let (traffic, peers) = (Traffic::of(&issued.lanes), &judged[at].instructions);
        let alike = peers.get(&(traffic.sectors, traffic.ideal_sectors));
        let likeness =
            alike.map_or(String::new(), |&it| excerpt::likeness(it, peers.values().sum()));
        let title = format!("{place}: {}{likeness}", verdict::sectors_briefly(traffic));
        Scene { title, ..excerpt::of_lines(&issued.lanes) }
    });
    let each = |(access, it): (&Access, &Coalescing)| AccessTraffic {
        title: access.title(),
        instruction: access.mnemonic(),
        width: access.width_bytes(),
        total: it.total,
        efficiency: it.total.efficiency(),
        access: access.clone(),
    };
    let faults = given.conditions.faults_of(&accessed, Memory::Global);
    let assumed_alignment = accessed.assumed_alignment(Memory::Global);
    Ok(SectorReport {
        ok: total.excess_sectors() == 0 && faults.is_empty(),
        total,
        efficiency: total.efficiency(),
        faults,
        assumed_alignment,
        accesses: accesses.iter().zip(&judged).map(each).collect(),
        counted: verdict::sectors(total) + &verdict::assumption(tile, assumed_alignment),
        picture,
        warnings: given.warnings(&accessed),
    })
}

fn swept(given: &GivenTile) -> Result<AccessedTile> {
    let read = |name| given.first_of(Side::Source, &[name], Memory::Global);
    let accesses =
        given.plain_sweeps().into_iter().map(read).collect::<std::result::Result<_, _>>();
    let note = "with no access given, rows and columns are read an element, or a byte, at a time";
    Ok(AccessedTile {
        tile: given.tile.clone(),
        accesses: accesses.map_err(|it| given.refusal(it).note(note))?,
    })
}

impl Report for SectorReport {
    fn is_ok(&self) -> bool {
        self.ok
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn write_text(&self, out: &mut dyn Write, screen: Screen) -> io::Result<()> {
        write_verdict(out, screen, &self.faults, &self.counted, self.ok)?;
        writeln!(out)?;
        for (number, it) in (1..).zip(&self.accesses) {
            write_access(out, screen, number, &it.access, &[verdict::sectors(it.total)])?;
        }
        write_picture(out, screen, self.picture.as_ref())
    }
}
