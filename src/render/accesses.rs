//! One instruction of each access to a tile, side by side.

use std::sync::Arc;

use super::footprint::footprint;
use super::instruction::phase_heatmap;
use super::scene::add_new;
use super::{Scene, Table, View, chosen_phase, heatmap, sector_map};
use crate::analysis::sectors::Coalescing;
use crate::analysis::{Access, AccessError, AccessedTile, Conflicts, Issued, Tile, verdict};
use crate::hardware::sectors::Traffic;
use crate::hardware::{Instruction, Memory, WarpInstruction};
use crate::source::{Diagnostic, Result};

/// Chooses an instruction of an access, or leaves the choice to fall on the worst.
type Pick<'a> = &'a dyn Fn(&Access) -> Result<Option<Issued>>;

/// The instruction that is drawn for an access.
struct Chosen {
    /// The word that goes before the access's name.
    when: &'static str,
    access: Access,
    issued: Issued,
}

/// With `before_after`, each access is drawn on the tile without its swizzle as well.
pub(crate) fn instructions(
    accessed: &AccessedTile,
    memory: Memory,
    before_after: bool,
    pick: Pick,
    phase: Option<u32>,
) -> Result<Scene> {
    let (all, mut scene) = (chosen(accessed, memory, before_after, pick)?, Scene::default());
    for Chosen { when, access, issued: Issued { warp, step, lanes, .. } } in &all {
        let (name, mut part) = (format!("{when}{}", access.title()), judged(lanes, memory, phase)?);
        part.grids[0].title.insert_str(0, &format!("{name}: "));
        scene.grids.extend(part.grids);
        add_new(&mut scene.legend, part.legend);
        let whose = if all.len() > 1 { format!("{name}, ") } else { String::new() };
        scene.notes.push(format!("{whose}warp {warp}, instruction {step}: {}", lanes.instruction));
        scene.notes.extend(part.notes);
    }
    Ok(with_title_and_caveats(scene, accessed, memory))
}

/// As [`instructions`], but each is drawn on its tile.
pub(crate) fn footprints(
    accessed: &AccessedTile,
    before_after: bool,
    pick: Pick,
    phase: Option<u32>,
    view: &View,
) -> Result<Scene> {
    let (all, mut scenes) = (chosen(accessed, Memory::Shared, before_after, pick)?, Vec::new());
    for Chosen { when, access, issued } in &all {
        let mut scene = footprint(access, issued, phase, view)?;
        scene.title.insert_str(0, when);
        for note in scene.notes.iter_mut().filter(|_| all.len() > 1) {
            note.insert_str(0, &format!("{when}{}, ", access.title()));
        }
        scenes.push(scene);
    }
    Ok(with_title_and_caveats(Scene::together(scenes), accessed, Memory::Shared))
}

fn chosen(
    accessed: &AccessedTile,
    memory: Memory,
    before_after: bool,
    pick: Pick,
) -> Result<Vec<Chosen>> {
    let mut versions = Vec::new();
    for access in &accessed.accesses {
        if before_after {
            versions.push(("before: ", unswizzled(access)?));
        }
        versions.push((if before_after { "after: " } else { "" }, access.clone()));
    }
    if before_after {
        Table::of_tile(&accessed.tile)?.unswizzled()?;
    }
    let choose = |(when, access): (&'static str, Access)| {
        let worst = || match memory {
            Memory::Shared => Conflicts::of(&access).worst().cloned(),
            Memory::Global => Coalescing::of(&access).worst,
        };
        let issued = pick(&access)?.or_else(worst).ok_or(AccessError::NoLanes)?;
        Ok(Chosen { when, access, issued })
    };
    versions.into_iter().map(choose).collect()
}

fn with_title_and_caveats(mut scene: Scene, accessed: &AccessedTile, memory: Memory) -> Scene {
    let AccessedTile { tile, accesses } = accessed;
    let caveats = accesses.iter().filter_map(|it| caveat(it.lanes()?.instruction, memory));
    add_new(&mut scene.notes, caveats);
    Scene { title: format!("{}, {}", tile.spelled(), tile.element), ..scene }
}

/// The same instructions, on the plain layout under the swizzle.
fn unswizzled(access: &Access) -> Result<Access> {
    let plain: Tile =
        access.tile.relaid(&[], false, access.tile.start(), access.tile.domain().clone())?;
    access.lanes().map_or(Ok(()), |lanes| lanes.check(&plain))?;
    Ok(Access { tile: Arc::new(plain), ..access.clone() })
}

/// An instruction that belongs to no tile.
pub(crate) fn raw_instruction(
    lanes: &WarpInstruction,
    memory: Memory,
    phase: Option<u32>,
) -> Result<Scene> {
    let mut scene = Scene { title: lanes.instruction.to_string(), ..judged(lanes, memory, phase)? };
    scene.notes.extend(caveat(lanes.instruction, memory));
    Ok(scene)
}

/// The picture of an instruction, or of one `phase`, with the verdict as its grid's title.
fn judged(lanes: &WarpInstruction, memory: Memory, phase: Option<u32>) -> Result<Scene> {
    let (mut scene, verdict) = match (memory, phase) {
        (Memory::Shared, None) => (heatmap(lanes), verdict::ways(lanes.cost())),
        (Memory::Shared, Some(_)) => {
            let (number, phase) = chosen_phase(lanes, phase)?;
            let ways = verdict::ways(lanes.phase_costs().nth(number).unwrap_or_default());
            (phase_heatmap(lanes, &phase), format!("{ways} in phase {number}"))
        }
        (Memory::Global, None) => (sector_map(lanes), verdict::sectors_briefly(Traffic::of(lanes))),
        (Memory::Global, Some(_)) => return Err(no_global_phases()),
    };
    scene.grids[0].title = verdict;
    Ok(scene)
}

pub(crate) fn no_global_phases() -> Diagnostic {
    Diagnostic::new("--phase is for shared memory: sectors are counted for a whole instruction")
        .help("--warp and --nth pick another instruction")
}

fn caveat(instruction: Instruction, memory: Memory) -> Option<String> {
    verdict::caveat(instruction, None).filter(|_| memory == Memory::Shared)
}
