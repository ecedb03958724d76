//! The worst instruction of each access to a tile, side by side.

use super::{Scene, Table, heatmap, sector_map};
use crate::analysis::sectors::{Coalescing, Traffic};
use crate::analysis::{AccessError, Conflicts, Tile, verdict};
use crate::eval::{AccessedTile, NamedAccess};
use crate::syntax::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Memory {
    Shared,
    Global,
}

/// With `before_after`, each access is drawn on the tile without its swizzle as well.
pub(crate) fn worst_instructions(
    accessed: &AccessedTile,
    memory: Memory,
    before_after: bool,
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
            let name = format!("{when}{} {}", named.access.verb(), named.text);
            let part = worst(&name, named, tile, memory).map_err(|error| error.at(&named.span))?;
            scene.grids.extend(part.grids);
            for key in part.legend {
                if !scene.legend.contains(&key) {
                    scene.legend.push(key);
                }
            }
            let attributed = |note| if is_alone { note } else { format!("{name}: {note}") };
            scene.notes.extend(part.notes.into_iter().map(attributed));
        }
    }
    Ok(scene)
}

fn worst(name: &str, named: &NamedAccess, tile: &Tile, memory: Memory) -> Result<Scene> {
    let access = &named.access;
    access.check(tile)?;
    let issued = match memory {
        Memory::Shared => {
            access.require_shared()?;
            Conflicts::of(access, tile).worst().cloned()
        }
        Memory::Global => Coalescing::of(access, tile)?.worst,
    };
    let issued = issued.ok_or_else(|| Diagnostic::from(AccessError::NoLanes))?;
    let (mut scene, verdict) = match memory {
        Memory::Shared => (heatmap(&issued.lanes), verdict::ways(issued.lanes.cost())),
        Memory::Global => {
            let Traffic { sectors, ideal_sectors, .. } = Traffic::of(&issued.lanes);
            (
                sector_map(&issued.lanes),
                format!("{} (ideal {ideal_sectors})", verdict::count(sectors, "sector")),
            )
        }
    };
    let (instruction, warp, step) = (access.instruction, issued.warp, issued.step);
    scene.grids[0].title = format!("{name}: {verdict}");
    scene
        .notes
        .insert(0, format!("the worst instruction is number {step} of warp {warp}, {instruction}"));
    if memory == Memory::Shared {
        scene.notes.extend(verdict::caveat(instruction, None));
    }
    Ok(scene)
}
