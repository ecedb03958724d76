//! One instruction of each access to a tile, side by side.

use super::{Scene, Table, heatmap, sector_map};
use crate::analysis::sectors::{Coalescing, Traffic};
use crate::analysis::{
    Access, AccessError, Conflicts, Instruction, Issued, Tile, WarpInstruction, verdict,
};
use crate::eval::AccessedTile;
use crate::source::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    Shared,
    Global,
}

/// Chooses an instruction of an access, or leaves the choice to fall on the worst.
type Pick<'a> = &'a dyn Fn(&Access, &Tile) -> Result<Option<Issued>>;

/// With `before_after`, each access is drawn on the tile without its swizzle as well.
pub(crate) fn instructions(
    accessed: &AccessedTile,
    memory: Memory,
    before_after: bool,
    pick: Pick,
) -> Result<Scene> {
    let tile = &accessed.tile;
    let mut versions = Vec::new();
    if before_after {
        let plain = Table::of_tile(tile)?.unswizzled()?.domain;
        versions.push(("before: ", Tile::new(plain.into(), tile.element.clone())?));
    }
    versions.push((if before_after { "after: " } else { "" }, tile.clone()));
    let is_alone = accessed.accesses.len() * versions.len() == 1;
    let mut scene =
        Scene { title: format!("{}, {}", tile.layout(), tile.element), ..Scene::default() };
    for named in &accessed.accesses {
        for (when, tile) in &versions {
            let name = format!("{when}{}", named.title());
            let mut part = instruction(&name, &named.access, tile, memory, pick)
                .map_err(|error| error.at(&named.span))?;
            scene.grids.extend(part.grids);
            for key in part.legend {
                if !scene.legend.contains(&key) {
                    scene.legend.push(key);
                }
            }
            if !is_alone {
                part.notes[0].insert_str(0, &format!("{name}, "));
            }
            scene.notes.extend(part.notes);
        }
    }
    for caveat in accessed.accesses.iter().filter_map(|it| caveat(it.access.instruction, memory)) {
        if !scene.notes.contains(&caveat) {
            scene.notes.push(caveat);
        }
    }
    Ok(scene)
}

fn instruction(
    name: &str,
    access: &Access,
    tile: &Tile,
    memory: Memory,
    pick: Pick,
) -> Result<Scene> {
    access.check(tile)?;
    let worst = match memory {
        Memory::Shared => {
            access.require_shared()?;
            Conflicts::of(access, tile).worst().cloned()
        }
        Memory::Global => Coalescing::of(access, tile)?.worst,
    };
    let issued = pick(access, tile)?.or(worst).ok_or(AccessError::NoLanes)?;
    let mut scene = judged(&issued.lanes, memory);
    let (instruction, warp, step) = (access.instruction, issued.warp, issued.step);
    scene.grids[0].title.insert_str(0, &format!("{name}: "));
    scene.notes.insert(0, format!("warp {warp}, step {step}: {instruction}"));
    Ok(scene)
}

/// An instruction that belongs to no tile.
pub(crate) fn raw_instruction(lanes: &WarpInstruction, memory: Memory) -> Scene {
    let mut scene = Scene { title: lanes.instruction.to_string(), ..judged(lanes, memory) };
    scene.notes.extend(caveat(lanes.instruction, memory));
    scene
}

/// The picture of an instruction, with the verdict as its grid's title.
fn judged(lanes: &WarpInstruction, memory: Memory) -> Scene {
    let (mut scene, verdict) = match memory {
        Memory::Shared => (heatmap(lanes), verdict::ways(lanes.cost())),
        Memory::Global => {
            let Traffic { sectors, ideal_sectors, .. } = Traffic::of(lanes);
            let sectors = verdict::count(sectors, "sector");
            (sector_map(lanes), format!("{sectors} (ideal {ideal_sectors})"))
        }
    };
    scene.grids[0].title = verdict;
    scene
}

fn caveat(instruction: Instruction, memory: Memory) -> Option<String> {
    verdict::caveat(instruction, None).filter(|_| memory == Memory::Shared)
}
