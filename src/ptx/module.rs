//! A module of PTX with every name resolved.

use std::rc::Rc;

use foldhash::HashMap;

use super::opcode::{Op, Opcode, Space};

pub(super) type Register = u32;
/// Files and lines of the source, innermost first.
pub(crate) type Frames = Vec<(Rc<str>, usize)>;

/// Several times as many as CUTLASS's deepest inlining has.
pub(super) const MAX_FRAMES: usize = 128;

#[derive(Default)]
pub(crate) struct Module {
    /// Such as `sm_90a`.
    pub target: String,
    /// Compiled with `-G`, so that ptxas leaves every access as it is written.
    pub(super) is_debug: bool,
    pub(super) variables: Vec<Variable>,
    pub(super) functions: Vec<Function>,
    pub(super) files: HashMap<u64, Rc<str>>,
    pub(super) places: Vec<Place>,
}

/// A line of the source, in one chain of inlined calls.
pub(super) struct Place {
    pub file: FileName,
    pub line: usize,
    /// The place that it is inlined at, or several if the PTX does not tell which.
    pub callers: Vec<usize>,
    /// The innermost place that is in the chain whichever of those it is.
    pub within: Option<usize>,
}

pub(super) enum FileName {
    Numbered(u64),
    /// Triton names a caller's file in a comment, without its folder.
    Short(String),
}

pub(super) struct Variable {
    pub name: String,
    pub home: Home,
    pub alignment: u64,
    pub is_float: bool,
    /// Nothing for an array that the launch gives a size.
    pub bytes: Option<u64>,
    /// The first bytes of a constant whose initialiser is all integers. Zeros follow.
    pub initial: Option<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Home {
    In(Space),
    /// At this byte of its function's stack frame.
    Frame(u64),
    /// This one of its function's results and parameters, in that order.
    Formal(usize),
}

#[derive(Default)]
pub(super) struct Function {
    pub name: String,
    pub is_kernel: bool,
    /// The variables of its results and parameters.
    pub formals: Vec<usize>,
    /// Whether it has a body here, and takes all its arguments in `.param` space.
    pub can_run: bool,
    pub statements: Vec<Statement>,
    pub registers: usize,
    pub frame_bytes: u64,
    pub required_block: Option<[u32; 3]>,
    pub largest_block: Option<[u32; 3]>,
    pub cluster: Option<[u32; 3]>,
}

pub(super) struct Statement {
    pub opcode: Rc<Opcode>,
    pub guard: Option<Operand>,
    pub operands: Box<[Operand]>,
    pub place: Option<usize>,
    /// In the PTX.
    pub line: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operand {
    Register(Register),
    /// `!p`.
    Negated(Register),
    Integer(u64),
    /// It takes the width of its instruction.
    Float(f64),
    Special(Special),
    /// Its address, plus some bytes.
    Variable(usize, u64),
    Function(usize),
    /// The statement that follows it.
    Label(usize),
    /// `{a, b}`, `(a, b)` or `a|b`.
    List(Box<[Operand]>),
    /// `[base + bytes]`. A tensor's coordinates follow the base.
    Address(Box<[Operand]>, u64),
    /// `_`.
    Sink,
    /// What is not followed, such as a vector register.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Special {
    /// Each of these has an axis.
    Thread(usize),
    BlockExtent(usize),
    Block(usize),
    GridExtent(usize),
    BlockInCluster(usize),
    ClusterExtent(usize),
    Cluster(usize),
    Clusters(usize),
    RankInCluster,
    BlocksInCluster,
    Lane,
    /// The lanes below, at and above one's own that the mask has.
    LaneMask([bool; 3]),
    /// Not known, but the same for a whole warp, as the clock is.
    OfWarp,
}

impl Special {
    pub fn named(name: &str) -> Option<Special> {
        let (name, axis) = name.split_once('.').unwrap_or((name, ""));
        let axis = ["x", "y", "z"].iter().position(|&known| known == axis);
        Some(match name.trim_end_matches(|c: char| c.is_ascii_digit()) {
            "%tid" => Special::Thread(axis?),
            "%ntid" => Special::BlockExtent(axis?),
            "%ctaid" => Special::Block(axis?),
            "%nctaid" => Special::GridExtent(axis?),
            "%cluster_ctaid" => Special::BlockInCluster(axis?),
            "%cluster_nctaid" => Special::ClusterExtent(axis?),
            "%clusterid" => Special::Cluster(axis?),
            "%nclusterid" => Special::Clusters(axis?),
            "%cluster_ctarank" => Special::RankInCluster,
            "%cluster_nctarank" => Special::BlocksInCluster,
            "%laneid" => Special::Lane,
            "%lanemask_lt" => Special::LaneMask([true, false, false]),
            "%lanemask_le" => Special::LaneMask([true, true, false]),
            "%lanemask_eq" => Special::LaneMask([false, true, false]),
            "%lanemask_ge" => Special::LaneMask([false, true, true]),
            "%lanemask_gt" => Special::LaneMask([false, false, true]),
            "%warpid"
            | "%nwarpid"
            | "%smid"
            | "%nsmid"
            | "%gridid"
            | "%clock"
            | "%clock_hi"
            | "%envreg"
            | "%pm"
            | "%globaltimer"
            | "%globaltimer_lo"
            | "%globaltimer_hi"
            | "%total_smem_size"
            | "%aggr_smem_size"
            | "%dynamic_smem_size"
            | "%is_explicit_cluster"
            | "%current_graph_exec" => Special::OfWarp,
            name if name.starts_with("%reserved_smem_offset") => Special::OfWarp,
            _ => return None,
        })
    }
}

impl Operand {
    /// The members of a list, or else the operand itself.
    pub fn members(&self) -> &[Operand] {
        match self {
            Operand::List(members) => members,
            single => std::slice::from_ref(single),
        }
    }

    /// Visits all that is no list and no address.
    pub fn each_leaf(&self, visit: &mut impl FnMut(&Operand)) {
        match self {
            Operand::List(parts) | Operand::Address(parts, _) => {
                parts.iter().for_each(|part| part.each_leaf(visit));
            }
            leaf => visit(leaf),
        }
    }

    pub fn each_register(&self, mut visit: impl FnMut(usize)) {
        self.each_leaf(&mut |leaf| {
            if let Operand::Register(register) | Operand::Negated(register) = leaf {
                visit(*register as usize);
            }
        });
    }
}

impl Statement {
    /// The operands that it writes. An instruction that is not known may write any.
    pub fn results(&self) -> &[Operand] {
        match (self.opcode.op, &self.operands[..]) {
            (Op::Unknown, all) => all,
            (Op::Call, [Operand::List(_), ..]) => &self.operands[..1],
            (_, [] | [Operand::Address(..), ..]) => &[],
            (op, all) => &all[..usize::from(op.has_result())],
        }
    }

    /// The operands that it reads, apart from its guard.
    pub fn sources(&self) -> &[Operand] {
        match self.opcode.op {
            Op::Unknown | Op::Engine(_) => &self.operands,
            _ => &self.operands[self.results().len()..],
        }
    }

    pub fn address(&self) -> Option<&Operand> {
        self.operands.iter().find(|operand| matches!(operand, Operand::Address(..)))
    }

    pub fn callee(&self) -> Option<usize> {
        match (self.opcode.op, self.sources()) {
            (Op::Call, [Operand::Function(callee), ..]) => Some(*callee),
            _ => None,
        }
    }
}

impl Module {
    pub(super) fn add_place(&mut self, file: FileName, line: usize, callers: Vec<usize>) -> usize {
        // A place comes after its callers, so the later of two is never the outer one.
        let common = |mut a: usize, mut b: usize| {
            for _ in 0..2 * MAX_FRAMES {
                if a == b {
                    return Some(a);
                }
                (a, b) = (a.min(b), self.places[a.max(b)].within?);
            }
            None
        };
        let within = callers.first().and_then(|&it| callers.iter().copied().try_fold(it, common));
        self.places.push(Place { file, line, callers, within });
        self.places.len() - 1
    }

    /// The frames of some places and of their callers, up to the first caller that is in doubt.
    /// With them, if there is a doubt, all the frames that may follow.
    pub(super) fn frames(&self, places: &[usize]) -> (Frames, Vec<Frames>) {
        const MAX_STEPS: usize = 512;
        let (sure, open) = self.until_doubt(places);
        let mut open: Vec<_> = open.into_iter().map(|places| (Frames::new(), places)).collect();
        let mut chains = Vec::new();
        for _ in 0..MAX_STEPS {
            let Some((mut chain, places)) = open.pop() else { return (sure, chains) };
            let (frames, further) = self.until_doubt(&places);
            chain.extend(frames);
            if further.is_empty() {
                chains.push(chain);
            } else {
                open.extend(further.into_iter().map(|places| (chain.clone(), places)));
            }
        }
        (sure, Vec::new())
    }

    /// Some frames, and for each way to go on, the places that are left.
    fn until_doubt(&self, places: &[usize]) -> (Frames, Vec<Vec<usize>>) {
        let mut frames = Frames::new();
        for (done, &start) in places.iter().enumerate() {
            let chain = std::iter::successors(Some(&self.places[start]), |place| {
                place.callers.first().map(|&caller| &self.places[caller])
            });
            for Place { file, line, callers, .. } in chain.take(MAX_FRAMES) {
                let file = match file {
                    FileName::Numbered(number) => self.files.get(number).cloned(),
                    FileName::Short(name) => Some(self.whole_name(name)),
                };
                frames.extend(file.map(|file| (file, *line)));
                if callers.len() > 1 {
                    let left = |&caller: &usize| [&[caller][..], &places[done + 1..]].concat();
                    return (frames, callers.iter().map(left).collect());
                }
            }
        }
        (frames, Vec::new())
    }

    fn whole_name(&self, short: &str) -> Rc<str> {
        let mut named = self.files.values().filter(|it| it.rsplit('/').next() == Some(short));
        match (named.next(), named.next()) {
            (Some(only), None) => only.clone(),
            _ => short.into(),
        }
    }
}
