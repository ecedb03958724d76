//! The bank conflicts of a tile's accesses, and whether the tile is ok.

mod text;

use std::iter::once;

use serde::{Serialize, Serializer};

use super::descriptors::MatrixFields;
use super::raw::RawInstruction;
use super::{GivenTile, Turn, report};
use crate::analysis::conflicts::Fetches;
use crate::analysis::faults::{Conditions, Fault};
use crate::analysis::{Access, AccessError, AccessedTile, Boxes, Conflicts, engines, verdict};
use crate::atoms::Side;
use crate::hardware::banks::Cost;
use crate::hardware::{Arch, Memory, WARP_LANES, WarpInstruction};
use crate::library::Warning;
use crate::render::{Scene, Shown, Table, View, excerpt};
use crate::source::Result;

/// The rows and the most columns of the map of banks, which is only a first look.
const MAP_WINDOW: [i64; 2] = [8, 64];

#[derive(Serialize)]
pub(crate) struct BankReport {
    ok: bool,
    #[serde(flatten)]
    pub cost: Cost,
    faults: Vec<Fault>,
    assumed_alignment: Option<i64>,
    pub accesses: Vec<AccessCost>,
    /// The verdict, were there no fault.
    #[serde(skip)]
    counted: String,
    /// The same in fewer words.
    #[serde(skip)]
    brief: String,
    /// With no access given, what TMA and wgmma can do with the tile.
    #[serde(skip)]
    survey: Option<String>,
    #[serde(skip)]
    picture: Option<Picture>,
    #[serde(skip)]
    warnings: Vec<Warning>,
}

enum Picture {
    Phase(Scene),
    /// The bank of each cell in the first corner of a tile of this size.
    Map(Scene, i64),
}

#[derive(Serialize)]
pub(crate) struct AccessCost {
    /// As in `read ldmatrix`.
    #[serde(rename = "access")]
    pub title: String,
    instruction: &'static str,
    width: i64,
    matrices: Option<usize>,
    threads: i64,
    instructions_per_thread: i64,
    #[serde(flatten)]
    pub cost: Cost,
    #[serde(skip_serializing_if = "Option::is_none")]
    fetches: Option<Fetches>,
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    box_extents: Option<Vec<i64>>,
    /// For one stage.
    #[serde(skip_serializing_if = "Option::is_none")]
    tma_instructions: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    descriptor: Option<MatrixFields>,
    /// How far the count can be trusted, and what is unusual about the access.
    pub notes: Vec<String>,
    #[serde(rename = "warp0")]
    subject: Subject,
}

/// What was counted. It is written as the instructions of warp 0, each made when its turn comes,
/// because a large tile has many.
enum Subject {
    Raw(Box<WarpInstruction>),
    Access(Box<(Access, Conflicts)>),
}

impl Serialize for Subject {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Counted {
            addresses: [Option<i64>; WARP_LANES],
            #[serde(flatten)]
            cost: Cost,
        }
        let counted =
            |lanes: &WarpInstruction| Counted { addresses: lanes.addresses, cost: lanes.cost() };
        match self {
            Subject::Raw(lanes) => serializer.collect_seq([counted(lanes)]),
            Subject::Access(judged) => {
                let (access, _) = &**judged;
                let lanes = access.lanes().into_iter();
                let issued = lanes.flat_map(|it| it.issued(&access.tile).take(it.steps as usize));
                serializer.collect_seq(issued.map(|issued| counted(&issued.lanes)))
            }
        }
    }
}

/// With no access given, rows, columns and `ldmatrix` are judged.
pub(crate) fn of_tile(given: &GivenTile, turn: Turn) -> Result<BankReport> {
    let is_survey = !given.has_accesses();
    let accessed = if is_survey { surveyed(given)? } else { given.accessed(Memory::Shared)? };
    let AccessedTile { tile, accesses } = &accessed;
    let conflicts: Vec<_> = accesses.iter().map(Conflicts::of).collect();
    let cost: Cost = conflicts.iter().map(|conflicts| conflicts.cost).sum();
    let badness = |cost: Cost| (cost.worst_ways, cost.conflicts);
    let worst = conflicts.iter().map(|it| it.worst().map(|it| (badness(it.lanes.cost()), it)));
    let picture = match turn.pick(accesses, &worst.collect::<Vec<_>>())? {
        _ if is_survey && turn == Turn::default() => Some(map_of_banks(given)?),
        None => None,
        Some((at, place, issued)) => {
            let peers = conflicts[at].groups.iter().map(|it| (&it.first.lanes, it.count));
            Some(phase_of(&place, &issued.lanes, turn, peers)?)
        }
    };
    let counted =
        match accesses.iter().find_map(|access| engines::findings(access).into_iter().next()) {
            _ if accesses.is_empty() => {
                format!("no plain instruction moves single elements of {}", tile.element)
            }
            _ if is_survey => {
                let each = accesses.iter().zip(&conflicts);
                let each =
                    each.map(|(it, its)| format!("{}: {}", it.given.name, verdict::ways(its.cost)));
                each.collect::<Vec<_>>().join("; ")
            }
            Some(_) if cost.wavefronts == 0 && accesses.iter().any(|it| it.misfit().is_some()) => {
                "no access has lanes that could conflict".to_owned()
            }
            Some(_) if cost.wavefronts == 0 && accesses.len() > 1 => {
                let all: Vec<String> = accesses.iter().map(Access::instruction).collect();
                format!("the layout suits {}", all.join(" and "))
            }
            Some(only) if cost.wavefronts == 0 => only,
            _ => verdict::banks(cost),
        };
    let faults = given.conditions.faults_of(&accessed, Memory::Shared);
    let assumed_alignment = accessed.assumed_alignment(Memory::Shared);
    let assumption = verdict::assumption(tile, assumed_alignment);
    Ok(BankReport {
        ok: cost.conflicts == 0 && faults.is_empty() && !accesses.is_empty(),
        cost,
        faults,
        assumed_alignment,
        accesses: accesses.iter().zip(conflicts).map(AccessCost::of).collect(),
        brief: format!("{}{assumption}", verdict::briefly(cost)),
        counted: counted + &assumption,
        survey: is_survey.then(|| engines::survey(tile)),
        picture,
        warnings: given.warnings(&accessed),
    })
}

pub(crate) fn of_instruction(raw: &RawInstruction, arch: Arch, turn: Turn) -> Result<BankReport> {
    let lanes = raw.lanes()?;
    let (instruction, cost) = (lanes.instruction, lanes.cost());
    // The lanes are taken to read one contiguous source.
    let fetches = Fetches::of(&lanes, |lane| lane as i64 / 2);
    let faults = Conditions { arch, ..Conditions::default() }.faults_of_instruction(instruction);
    Ok(BankReport {
        ok: cost.conflicts == 0 && faults.is_empty(),
        cost,
        faults,
        assumed_alignment: None,
        counted: verdict::banks(cost),
        brief: verdict::briefly(cost),
        survey: None,
        picture: Some(phase_of(&instruction.to_string(), &lanes, turn, once((&lanes, 1)))?),
        warnings: Vec::new(),
        accesses: vec![AccessCost {
            title: instruction.to_string(),
            instruction: instruction.name(),
            width: instruction.width_bytes,
            matrices: instruction.repeats(),
            threads: WARP_LANES as i64,
            instructions_per_thread: 1,
            cost,
            fetches,
            box_extents: None,
            tma_instructions: None,
            descriptor: None,
            notes: verdict::caveat(instruction, fetches).into_iter().collect(),
            subject: Subject::Raw(Box::new(lanes)),
        }],
    })
}

/// The usual reads that the tile and the architecture allow.
fn surveyed(given: &GivenTile) -> Result<AccessedTile> {
    let [rows, columns] = given.plain_sweeps();
    let choices: [&[&str]; 3] = [&[rows], &[columns], &["ldmatrix", "ldmatrix.x2", "ldmatrix.x1"]];
    let made = choices.map(|names| given.first_of(Side::Source, names, Memory::Shared));
    if let Err(error @ (AccessError::MisalignedStart { .. } | AccessError::Underaligned { .. })) =
        &made[0]
    {
        return Err(given.refusal(error.clone()));
    }
    let exists = |access: &Access| access.oldest_arch().sm <= given.conditions.arch.sm;
    Ok(AccessedTile {
        tile: given.tile.clone(),
        accesses: made.into_iter().flatten().filter(exists).collect(),
    })
}

fn phase_of<'a>(
    place: &str,
    lanes: &WarpInstruction,
    turn: Turn,
    peers: impl Iterator<Item = (&'a WarpInstruction, i64)>,
) -> Result<Picture> {
    let scene = excerpt::of_phase(lanes, turn.phase, peers, None)?;
    Ok(Picture::Phase(Scene { title: format!("{place}, {}", scene.title), ..scene }))
}

fn map_of_banks(given: &GivenTile) -> Result<Picture> {
    let [rows, columns] = MAP_WINDOW.map(|count| Some(0..count));
    let view = View { rows, columns, slices: Some(0..1), shown: Shown::Bank, ..View::default() };
    Ok(Picture::Map(Table::of_tile(&given.tile)?.scene(&view)?, given.tile.map.size()))
}

impl BankReport {
    /// The verdict's first line, and the same for a narrow screen.
    pub fn headlines(&self) -> [String; 2] {
        [&self.counted, &self.brief].map(|counted| report::headline(&self.faults, counted))
    }
}

impl AccessCost {
    fn of((access, conflicts): (&Access, Conflicts)) -> AccessCost {
        let lanes = access.lanes();
        let caveat = lanes.and_then(|lanes| verdict::caveat(lanes.instruction, conflicts.fetches));
        let engine = engines::findings(access);
        AccessCost {
            title: access.title(),
            instruction: access.mnemonic(),
            width: access.width_bytes(),
            matrices: lanes.and_then(|lanes| lanes.instruction.repeats()),
            threads: lanes.map_or(0, |lanes| lanes.threads),
            instructions_per_thread: lanes.map_or(0, |lanes| lanes.steps),
            cost: conflicts.cost,
            fetches: conflicts.fetches,
            box_extents: access.boxes().map(|boxes| boxes.map.box_extents.clone()),
            tma_instructions: access.boxes().map(Boxes::instructions),
            descriptor: access.descriptors().map(MatrixFields::of),
            notes: engine.into_iter().chain(caveat).chain(verdict::remarks(access)).collect(),
            subject: Subject::Access(Box::new((access.clone(), conflicts))),
        }
    }
}
