//! What a mnemonic such as `ld.shared.v4.f32` does. An operation is computed only if each of its
//! modifiers is understood.

use super::scalar::{Binary, Scalar, Test};
use super::wmma::Fragment;
use crate::hardware::Operation;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Space {
    Generic,
    Shared,
    /// Shared memory that may be another block's.
    Cluster,
    Global,
    Local,
    Param,
    Const,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Number {
    Unsigned,
    Signed,
    Float,
    /// Small floats, and several numbers in one register.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Type {
    pub number: Number,
    pub bits: u32,
}

/// What uses shared memory other than by lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Engine {
    Tma,
    /// `wgmma` and `tcgen05`.
    TensorCore,
    /// `mbarrier`, and the like.
    Barrier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Exchange {
    Up,
    Down,
    Butterfly,
    Index,
    All,
    Any,
    Same,
    Ballot,
    Reduce(Binary),
    Elect,
    ActiveMask,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Op {
    Move,
    Binary(Binary),
    /// `mul` and `mad`, which adds a third operand.
    Product {
        half: Binary,
        is_wide: bool,
    },
    Not,
    Negate,
    Convert,
    /// With how a predicate is combined with the outcome.
    Compare(Test, Option<Binary>),
    Select,
    Extract,
    Insert,
    Scalar(Scalar),
    ToGeneric,
    FromGeneric,
    /// Not computed, but a function of one lane's operands.
    Pure,
    /// Its result may differ by lane whatever the operands.
    Varying,
    /// So may this one's, which is made of its operands and so may be a pointer, as `addc`'s is.
    Derived,
    /// `mapa`.
    Remote,
    Exchange(Exchange),
    Load,
    Store,
    /// Unless it `is_native`, ptxas makes it a loop that tries until it succeeds.
    Atomic {
        is_native: bool,
        adds: bool,
    },
    /// `ldmatrix`, `stmatrix` and `cp.async`.
    Lanes(Operation),
    Fragment(Fragment),
    /// An access by lanes whose cost has not been measured.
    Unmeasured,
    Engine(Engine),
    /// A test of an `mbarrier`.
    Wait,
    /// `bar.red`.
    BlockVote,
    /// No access moves across it.
    Fence,
    Nothing,
    Branch,
    Call,
    Return,
    Exit,
    Trap,
    Unknown,
}

impl Op {
    /// Whether it writes its first operand, unless that is an address.
    pub fn has_result(self) -> bool {
        !matches!(self, Op::Fence | Op::Nothing | Op::Call) && !self.ends_block()
    }

    pub fn ends_block(self) -> bool {
        matches!(self, Op::Branch | Op::Return | Op::Exit | Op::Trap)
    }

    pub fn is_access(self) -> bool {
        use Op::{Atomic, Fragment, Lanes, Load, Store, Unmeasured};
        matches!(self, Load | Store | Atomic { .. } | Lanes(_) | Fragment(_) | Unmeasured)
    }

    pub fn only_reads(self) -> bool {
        match self {
            Op::Load | Op::Lanes(Operation::Matrix { store: false, .. }) => true,
            Op::Fragment(fragment) => fragment.is_load(),
            _ => false,
        }
    }

    /// The fewest operands that it can have.
    pub fn arity(self) -> usize {
        match self {
            Op::Insert | Op::Exchange(Exchange::Up | Exchange::Down) => 5,
            Op::Exchange(Exchange::Butterfly | Exchange::Index) => 5,
            Op::Select | Op::Extract | Op::Compare(_, Some(_)) => 4,
            Op::Binary(_) | Op::Product { .. } | Op::Compare(..) => 3,
            Op::Lanes(Operation::CpAsync { .. }) => 3,
            Op::Scalar(scalar) => 1 + scalar.arity(),
            Op::Exchange(Exchange::ActiveMask) | Op::Branch | Op::Call | Op::Unmeasured => 1,
            Op::Move | Op::Not | Op::Negate | Op::Convert | Op::ToGeneric | Op::FromGeneric => 2,
            Op::Exchange(_) | Op::Wait => 2,
            op if op.is_access() => 2,
            _ => 0,
        }
    }
}

#[derive(Debug)]
pub(super) struct Opcode {
    pub mnemonic: String,
    pub op: Op,
    /// The first that it names. A conversion's result has it.
    pub result: Type,
    /// The last that it names.
    pub source: Type,
    pub space: Space,
    /// The elements of its vector.
    pub length: usize,
    /// Volatile, or ordered in another way.
    pub is_ordered: bool,
    /// Whether earlier stores must be done before it.
    pub releases: bool,
    /// Whether it writes the carry flag, which is no operand.
    pub sets_carry: bool,
    /// Whether ptxas makes a subroutine of it.
    pub is_subroutine: bool,
}

impl Type {
    pub const fn unsigned(bits: u32) -> Type {
        Type { number: Number::Unsigned, bits }
    }

    pub fn named(name: &str) -> Option<Type> {
        let (number, bits) = match name {
            "pred" => (Number::Unsigned, 1),
            "f32" => (Number::Float, 32),
            "f64" => (Number::Float, 64),
            "f16" | "bf16" => (Number::Other, 16),
            "f16x2" | "bf16x2" | "tf32" | "s16x2" | "u16x2" => (Number::Other, 32),
            "f32x2" => (Number::Other, 64),
            "b128" => (Number::Other, 128),
            _ => {
                let bits = name.get(1..)?.parse().ok().filter(|it| [8, 16, 32, 64].contains(it))?;
                match &name[..1] {
                    "b" | "u" => (Number::Unsigned, bits),
                    "s" => (Number::Signed, bits),
                    _ => return None,
                }
            }
        };
        Some(Type { number, bits })
    }

    pub fn is_integer(self) -> bool {
        matches!(self.number, Number::Signed | Number::Unsigned)
    }

    pub fn bytes(self) -> u64 {
        u64::from(self.bits.div_ceil(8))
    }
}

impl Space {
    pub fn named(name: &str) -> Option<Space> {
        Some(match name {
            "shared" | "shared::cta" => Space::Shared,
            "shared::cluster" => Space::Cluster,
            "global" => Space::Global,
            "local" => Space::Local,
            "param" | "param::entry" | "param::func" => Space::Param,
            "const" => Space::Const,
            _ => return None,
        })
    }

    pub fn may_be_shared(self) -> bool {
        matches!(self, Space::Generic | Space::Shared | Space::Cluster)
    }
}

impl Opcode {
    pub fn new(mnemonic: &str) -> Opcode {
        let (mut types, mut spaces, mut length, mut rest) = (vec![], vec![], 1, vec![]);
        let mut words = mnemonic.split('.');
        let name = words.next().unwrap_or_default();
        for word in words {
            match (Type::named(word), Space::named(word), word) {
                (Some(named), ..) => types.push(named),
                (_, Some(space), _) => spaces.push(space),
                (.., "v2" | "v4" | "v8") => length = usize::from(word.as_bytes()[1] - b'0'),
                _ => rest.push(word),
            }
        }
        let untyped = Type { number: Number::Other, bits: 64 };
        let [result, source] = [types.first(), types.last()].map(|it| *it.unwrap_or(&untyped));
        let space = spaces.first().copied().unwrap_or(Space::Generic);
        let has = |words: &[&str]| rest.iter().any(|word| words.contains(word));
        let op = computed(name, &rest, &types)
            .or_else(|| access(name, &rest, &types, space, mnemonic))
            .unwrap_or_else(|| other(name, &rest));
        let is_slow = !result.is_integer() && has(&["rn", "rz", "rm", "rp"]) || result.bits == 64;
        Opcode {
            mnemonic: mnemonic.to_owned(),
            op,
            result,
            source,
            space,
            length,
            is_ordered: has(&["volatile", "relaxed", "acquire", "release", "mmio"]),
            releases: has(&["release", "acq_rel"]),
            sets_carry: has(&["cc"]),
            is_subroutine: matches!(name, "div" | "rem" | "rcp" | "sqrt") && is_slow,
        }
    }
}

fn computed(name: &str, rest: &[&str], types: &[Type]) -> Option<Op> {
    let (&first, &last) = (types.first()?, types.last()?);
    let is_plain = |it: &Type| it.number != Number::Other;
    let is_single = |it: Type| it.number == Number::Float && it.bits == 32;
    let scalar = |scalar| Some(Op::Scalar(scalar));
    match (name, rest) {
        ("mov", []) if first.bits <= 64 => Some(Op::Move),
        ("selp", []) if first.bits <= 64 => Some(Op::Select),
        ("setp", [test, more @ ..]) if is_plain(&first) => {
            let test = Test::named(test, more.contains(&"ftz"))?;
            match more {
                [] | ["ftz"] => Some(Op::Compare(test, None)),
                [how] | [how, "ftz"] => Some(Op::Compare(test, Some(Binary::named(how)?))),
                _ => None,
            }
        }
        ("cvt", ["rn"]) if is_single(first) && last.is_integer() => scalar(Scalar::ToFloat),
        ("cvt", [how @ ("rzi" | "rmi")]) if first.is_integer() && is_single(last) => {
            scalar(Scalar::ToInteger { floors: *how == "rmi" })
        }
        // A sum is left out, because ptxas may fuse it with a product and round only once.
        ("mul", [] | ["rn"]) if is_single(first) => scalar(Scalar::FloatProduct),
        ("fma", ["rn"]) if is_single(first) => scalar(Scalar::FusedSum),
        _ if !types.iter().all(|it| it.is_integer()) => None,
        ("cvt", []) if types.len() == 2 => Some(Op::Convert),
        ("cvta", []) => Some(Op::ToGeneric),
        ("cvta", ["to"]) => Some(Op::FromGeneric),
        ("mul" | "mad", ["lo"] | ["lo", "cc"]) => {
            Some(Op::Product { half: Binary::Mul, is_wide: false })
        }
        ("mul" | "mad", ["hi"]) => Some(Op::Product { half: Binary::MulHigh, is_wide: false }),
        ("mul" | "mad", ["wide"]) if first.bits <= 32 => {
            Some(Op::Product { half: Binary::Mul, is_wide: true })
        }
        ("not", []) => Some(Op::Not),
        ("neg", []) => Some(Op::Negate),
        ("bfe", []) => Some(Op::Extract),
        ("bfi", []) => Some(Op::Insert),
        ("redux", ["sync", how]) => Some(Op::Exchange(Exchange::Reduce(Binary::named(how)?))),
        ("add" | "sub", ["cc"]) => Binary::named(name).map(Op::Binary),
        (_, []) => {
            Binary::named(name).map(Op::Binary).or(Scalar::named(name, rest).map(Op::Scalar))
        }
        _ => scalar(Scalar::named(name, rest)?),
    }
}

fn access(name: &str, rest: &[&str], types: &[Type], space: Space, whole: &str) -> Option<Op> {
    let has = |word| rest.contains(&word);
    let is_usual = |word: &&str| {
        const USUAL: &str = "weak volatile relaxed acquire release mmio cta cluster gpu sys nc \
                             ca cg cs lu cv wb wt unified";
        USUAL.split(' ').any(|it| it == *word)
            || word.starts_with("L1::")
            || word.starts_with("L2::")
    };
    Some(match (name, rest) {
        ("ld" | "ldu" | "st", _) if types.len() != 1 || !rest.iter().all(is_usual) => {
            Op::Unmeasured
        }
        ("ld" | "ldu", _) => Op::Load,
        ("st", _) => Op::Store,
        ("atom" | "red", _) if has("async") || has("cas") || types.is_empty() => Op::Unmeasured,
        ("atom" | "red", _) => {
            let is_word = types[0].is_integer() && types[0].bits == 32;
            Op::Atomic { is_native: is_word || has("exch"), adds: has("add") }
        }
        ("ldmatrix" | "stmatrix", _) => {
            let matrices = [("x1", 1), ("x2", 2), ("x4", 4)].into_iter().find(|it| has(it.0));
            match matrices.filter(|_| has("m8n8") && types == [Type::unsigned(16)]) {
                Some((_, matrices)) => Op::Lanes(Operation::Matrix {
                    store: name == "stmatrix",
                    matrices,
                    transposed: has("trans"),
                }),
                None => Op::Unmeasured,
            }
        }
        ("cp", ["async", ..]) if has("ca") || has("cg") => {
            Op::Lanes(Operation::CpAsync { bypasses_l1: has("cg") })
        }
        ("wmma", ["load" | "store", ..]) => {
            Fragment::new(whole, space).map_or(Op::Unmeasured, Op::Fragment)
        }
        _ => return None,
    })
}

/// Instructions whose result depends on one lane's operands alone.
const PURE: &str = "abs add and bfe bfi bfind bmsk brev clz cnot copysign cos createpolicy cvt div \
    dp2a dp4a ex2 fma fns getctarank isspacep istypep lg2 lop3 mad mad24 max min mov mul mul24 neg \
    not or popc prmt rcp rem rsqrt sad selp set setp shf shl shr sin slct sqrt sub szext tanh testp \
    vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 vmin vmin2 \
    vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4 xor";

const ONLY_TENSOR_MEMORY: [&str; 6] = ["st", "shift", "dealloc", "relinquish", "wait::", "fence::"];

fn other(name: &str, rest: &[&str]) -> Op {
    let has = |word| rest.contains(&word);
    let exchanges = [
        ("shfl", "up", Exchange::Up),
        ("shfl", "down", Exchange::Down),
        ("shfl", "bfly", Exchange::Butterfly),
        ("shfl", "idx", Exchange::Index),
        ("vote", "all", Exchange::All),
        ("vote", "any", Exchange::Any),
        ("vote", "uni", Exchange::Same),
        ("vote", "ballot", Exchange::Ballot),
        ("elect", "sync", Exchange::Elect),
    ];
    let exchange = exchanges.into_iter().find(|it| it.0 == name && has(it.1) && has("sync"));
    if let Some((.., exchange)) = exchange {
        return Op::Exchange(exchange);
    }
    match name {
        "activemask" => Op::Exchange(Exchange::ActiveMask),
        "bra" | "brx" => Op::Branch,
        "call" => Op::Call,
        "ret" => Op::Return,
        "exit" => Op::Exit,
        "trap" => Op::Trap,
        "mapa" => Op::Remote,
        "bar" | "barrier" if has("red") => Op::BlockVote,
        "bar" | "barrier" | "membar" | "fence" | "nanosleep" | "griddepcontrol" => Op::Fence,
        "mbarrier" if has("try_wait") || has("test_wait") => Op::Wait,
        "cp" | "wgmma" if has("commit_group") || has("wait_group") || has("wait_all") => Op::Fence,
        "wgmma" if has("fence") => Op::Fence,
        "cp" if has("bulk") => Op::Engine(Engine::Tma),
        "wgmma" => Op::Engine(Engine::TensorCore),
        "tcgen05" if has("mma") || has("cp") => Op::Engine(Engine::TensorCore),
        "tcgen05" if has("alloc") || has("commit") => Op::Engine(Engine::Barrier),
        "tcgen05" if has("ld") => Op::Varying,
        "tcgen05"
            if rest
                .first()
                .is_some_and(|it| ONLY_TENSOR_MEMORY.iter().any(|known| it.starts_with(known))) =>
        {
            Op::Fence
        }
        "cp" if has("mbarrier") => Op::Engine(Engine::Barrier),
        "mbarrier" | "tensormap" | "clusterlaunchcontrol" => Op::Engine(Engine::Barrier),
        "prefetch" | "prefetchu" | "setmaxnreg" | "pmevent" | "brkpt" | "applypriority"
        | "discard" | "sust" | "sured" | "stackrestore" => Op::Nothing,
        "mma" | "wmma" | "tex" | "tld4" | "txq" | "suld" | "suq" | "match" | "redux" | "vote"
        | "multimem" | "alloca" | "stacksave" => Op::Varying,
        "addc" | "subc" | "madc" | "shfl" | "movmatrix" => Op::Derived,
        _ if PURE.split(' ').any(|known| known == name) => Op::Pure,
        _ => Op::Unknown,
    }
}
