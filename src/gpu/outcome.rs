//! What a verification found, as data and in words.

use std::fmt;

use serde::Serialize;

use super::Card;
use super::plan::Plan;
use crate::analysis::{Access, Conflicts};
use crate::hardware::WARP_LANES;
use crate::hardware::banks::Cost;

#[derive(Clone, Debug)]
pub(crate) struct Outcome {
    /// The card that ran the copy. With none, nothing ran on any card.
    pub card: Option<Card>,
    /// The size of each top-level mode of the tile.
    pub extents: Vec<i64>,
    /// For each 1-D index, whether some finding concerns its element.
    pub is_wrong: Vec<bool>,
    /// For each 1-D index, whether some thread read its element.
    pub is_read: Vec<bool>,
    pub findings: Vec<Finding>,
    /// One for each access of the request.
    pub accesses: Vec<AccessOutcome>,
    /// How many copies it takes to tell all elements apart.
    pub passes: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Ok,
    /// The data is right, and some measurement gave no answer.
    Inconclusive,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FindingKind {
    Unwritten,
    Race,
    /// Shared memory does not hold an element where the layout says.
    Image,
    /// Shared memory outside the tile was written.
    Stray,
    /// A thread does not hold what the access's thread-value layout says.
    Registers,
    /// A tensor core's product is not the one that the logical coordinates give.
    Product,
}

/// All that is wrong in one way in one access.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Finding {
    pub kind: FindingKind,
    pub access: String,
    /// In elements.
    pub count: usize,
    pub examples: Vec<Example>,
}

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Example {
    /// A coordinate such as `(3,16)`.
    pub element: String,
    /// In bytes from the tile's base.
    pub address: i64,
    pub thread: Option<i64>,
    pub text: String,
}

#[derive(Clone, Debug)]
pub(crate) struct AccessOutcome {
    pub access: Access,
    /// By the bank rule, over all instructions of all warps.
    pub cost: Cost,
    pub measured: Measured,
    /// For a read, the instruction that multiplied what it delivered, or why none did.
    pub witness: Option<Result<String, String>>,
}

#[derive(Clone, Debug)]
pub(crate) enum Measured {
    Nothing,
    Wavefronts {
        /// Nothing, if some patterns disagree and others were unsteady.
        total: Option<i64>,
        /// How many distinct patterns of addresses were timed.
        patterns: usize,
        disagreements: Vec<Disagreement>,
    },
    /// Of a warp's `cp.async`, with the pitch of its source if that is a matrix.
    Cycles {
        each: f64,
        pitch_bytes: Option<i64>,
    },
    Inconclusive {
        why: String,
    },
}

/// A pattern whose wavefronts the bank rule gets wrong, and the first instruction that has it.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Disagreement {
    pub warp: i64,
    pub step: i64,
    pub addresses: [Option<i64>; WARP_LANES],
    pub predicted: i64,
    pub measured: i64,
}

impl Measured {
    pub fn wavefronts(&self) -> Option<i64> {
        if let Measured::Wavefronts { total, .. } = self { *total } else { None }
    }

    pub fn patterns(&self) -> usize {
        if let Measured::Wavefronts { patterns, .. } = self { *patterns } else { 0 }
    }

    pub fn disagreements(&self) -> &[Disagreement] {
        if let Measured::Wavefronts { disagreements, .. } = self { disagreements } else { &[] }
    }
}

impl Outcome {
    /// With the predictions, and nothing found or measured yet.
    pub(super) fn new(plan: &Plan) -> Outcome {
        let mut given: Vec<_> = plan.movers().filter(|mover| mover.number.is_some()).collect();
        given.sort_by_key(|mover| mover.number);
        let accesses = given.into_iter().map(|mover| {
            let (access, cost) = (mover.access.clone(), Conflicts::of(mover.access).cost);
            let witness = mover.witness.as_ref().map(|witness| {
                witness.as_ref().map(|product| product.mma.to_string()).map_err(String::clone)
            });
            AccessOutcome { access, cost, measured: Measured::Nothing, witness }
        });
        let tile = plan.tile;
        Outcome {
            card: None,
            extents: tile.extents.clone(),
            is_wrong: vec![false; tile.offsets().len()],
            is_read: vec![false; tile.offsets().len()],
            findings: Vec::new(),
            accesses: accesses.collect(),
            passes: plan.rounds().map(|round| round.tags.passes()).max().unwrap_or(0),
        }
    }

    /// How many distinct elements of the tile are wrong.
    pub fn mismatches(&self) -> usize {
        self.is_wrong.iter().filter(|&&is_wrong| is_wrong).count()
    }

    pub fn elements_read(&self) -> usize {
        self.is_read.iter().filter(|&&is_read| is_read).count()
    }

    /// How many patterns of addresses were timed.
    pub fn patterns(&self) -> usize {
        self.measurements().map(Measured::patterns).sum()
    }

    pub fn verdict(&self) -> Verdict {
        if !self.findings.is_empty() || self.disagreements() > 0 {
            Verdict::Failed
        } else if self.measurements().any(|it| matches!(it, Measured::Inconclusive { .. })) {
            Verdict::Inconclusive
        } else {
            Verdict::Ok
        }
    }

    /// What follows the verdict: one sentence, which says where the copy ran.
    pub fn summary(&self) -> String {
        let (size, wrong, place) =
            (self.is_wrong.len(), self.mismatches(), place(self.card.as_ref()));
        let right = match self.elements_read() {
            read if read == size => format!("all {size} elements are right {place}"),
            read => format!("only {read} of {size} elements are read, and those are right {place}"),
        };
        let is_hazard =
            |finding: &Finding| matches!(finding.kind, FindingKind::Unwritten | FindingKind::Race);
        match (self.disagreements(), self.patterns()) {
            _ if self.findings.iter().any(is_hazard) => {
                format!(
                    "{wrong} of {size} elements have no value of their own, so the copy was not \
                     run"
                )
            }
            _ if !self.findings.is_empty() => {
                format!("{wrong} of {size} elements are wrong {place}")
            }
            (missed @ 1.., patterns) => {
                format!("{right}, but the bank rule misses {missed} of {patterns} address patterns")
            }
            _ if self.verdict() == Verdict::Inconclusive => {
                format!("{right}, but the timing gave no answer")
            }
            (_, 0) => right,
            _ => format!("{right}, and the wavefronts are as predicted"),
        }
    }

    fn measurements(&self) -> impl Iterator<Item = &Measured> {
        self.accesses.iter().map(|access| &access.measured)
    }

    fn disagreements(&self) -> usize {
        self.measurements().map(|measured| measured.disagreements().len()).sum()
    }
}

/// Where copies ran, as the end of a sentence.
pub(crate) fn place(card: Option<&Card>) -> String {
    match card {
        Some(Card { name, sm, cuda, .. }) => format!("on {name} (sm_{sm}, CUDA {cuda})"),
        None => "in a simulation on the CPU".to_owned(),
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Verdict::Ok => "ok",
            Verdict::Inconclusive => "inconclusive",
            Verdict::Failed => "FAILED",
        })
    }
}

impl Finding {
    pub fn summary(&self) -> String {
        let what = match self.kind {
            FindingKind::Unwritten => "elements left unwritten",
            FindingKind::Race => "elements whose writes race for one address",
            FindingKind::Image => "elements that are not where the layout puts them",
            FindingKind::Stray => "elements written outside the tile",
            FindingKind::Registers => "elements that do not reach their registers",
            FindingKind::Product => "elements that are wrong in the product",
        };
        format!("{what}: {}", self.count)
    }
}

impl fmt::Display for Measured {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Measured::Nothing => f.write_str("-"),
            Measured::Wavefronts { total: Some(total), .. } => write!(f, "{total}"),
            Measured::Wavefronts { total: None, .. } => f.write_str("partly unsteady"),
            Measured::Cycles { each, pitch_bytes } => {
                write!(f, "{each:.1} cycles an instruction")?;
                pitch_bytes.map_or(Ok(()), |pitch| write!(f, ", from rows {pitch} B apart"))
            }
            Measured::Inconclusive { why } => write!(f, "inconclusive: {why}"),
        }
    }
}

impl fmt::Display for Disagreement {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Disagreement { warp, step, predicted, measured, .. } = self;
        let addresses = self.addresses.map(|it| it.map_or("_".to_owned(), |at| at.to_string()));
        write!(
            f,
            "warp {warp}, instruction {step}: predicted {predicted}, measured {measured}, at \
             bytes {}",
            addresses.join(",")
        )
    }
}
