//! The DSL's enumerations.

use std::fmt;

use super::thing::truth;
use super::{Call, Entry, Thing, entry, int, refusal};
use crate::algebra::Layout;
use crate::atoms::{Major, SmemAtom, Space, Tensor};
use crate::library::convert::from_value;
use crate::library::{Result, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Member {
    Major(Major),
    /// `LayoutEnum`. A row-major A or B is K-major.
    Layout(Major),
    Space(Space),
    BypassesL1(bool),
    CtaGroup(i64),
    /// Where A is, for wgmma and for tcgen05: true if not in shared memory.
    WarpgroupSource(bool),
    Tcgen05Source(bool),
    WarpgroupAtom(Major, SmemAtom),
    Tcgen05Atom(Major, SmemAtom),
    Repetition(i64),
    Pack(bool),
    Unpack(bool),
}

impl Member {
    fn all() -> Vec<Member> {
        let majors = [Major::K, Major::Mn];
        let mut all = [majors.map(Member::Major), majors.map(Member::Layout)].concat();
        let switches = [
            Member::BypassesL1,
            Member::WarpgroupSource,
            Member::Tcgen05Source,
            Member::Pack,
            Member::Unpack,
        ];
        all.extend(switches.into_iter().flat_map(|member| [false, true].map(member)));
        let spaces = [Space::Generic, Space::Global, Space::Shared, Space::Register, Space::Tmem];
        all.extend(spaces.map(Member::Space));
        all.extend([1, 2].map(Member::CtaGroup));
        all.extend((0..8).map(|power| Member::Repetition(1 << power)));
        for (major, atom) in majors.into_iter().flat_map(|it| SmemAtom::USUAL.map(|at| (it, at))) {
            all.extend([Member::WarpgroupAtom(major, atom), Member::Tcgen05Atom(major, atom)]);
        }
        all.push(Member::Tcgen05Atom(Major::Mn, SmemAtom::WIDE_CHUNKS));
        all
    }

    /// The modules that have its enumeration, the name of that, and its own.
    fn spelling(self) -> (Vec<&'static str>, &'static str, String) {
        use super::{CPASYNC, LAYOUT_ENUM, NVGPU, TCGEN05, WARPGROUP};
        let either = |holds: bool, yes: &str, no: &str| if holds { yes } else { no }.to_owned();
        let atom = |major: Major, atom: SmemAtom| format!("{}_{}", major.name(), atom.name);
        let (modules, enumeration, name): (&[&[&str]], _, _) = match self {
            Member::Major(major) => {
                (&[NVGPU, WARPGROUP, TCGEN05], "OperandMajorMode", major.name().to_owned())
            }
            Member::Layout(major) => {
                (&[LAYOUT_ENUM], "LayoutEnum", either(major == Major::K, "ROW_MAJOR", "COL_MAJOR"))
            }
            Member::Space(space) => {
                let name = match space {
                    Space::Generic => "generic",
                    Space::Global => "gmem",
                    Space::Shared => "smem",
                    Space::Register => "rmem",
                    Space::Tmem => "tmem",
                };
                (&[&["cutlass", "cutlass.cute"]], "AddressSpace", name.to_owned())
            }
            Member::BypassesL1(holds) => {
                (&[NVGPU, CPASYNC], "LoadCacheMode", either(holds, "GLOBAL", "ALWAYS"))
            }
            Member::CtaGroup(count) => {
                (&[TCGEN05, CPASYNC], "CtaGroup", either(count == 1, "ONE", "TWO"))
            }
            Member::WarpgroupSource(holds) => {
                (&[WARPGROUP], "OperandSource", either(holds, "RMEM", "SMEM"))
            }
            Member::Tcgen05Source(holds) => {
                (&[TCGEN05], "OperandSource", either(holds, "TMEM", "SMEM"))
            }
            Member::WarpgroupAtom(major, it) => {
                (&[WARPGROUP], "SmemLayoutAtomKind", atom(major, it))
            }
            Member::Tcgen05Atom(major, it) => (&[TCGEN05], "SmemLayoutAtomKind", atom(major, it)),
            Member::Repetition(count) => (&[TCGEN05], "Repetition", format!("x{count}")),
            Member::Pack(holds) => (&[TCGEN05], "Pack", either(holds, "PACK_16b_IN_32b", "NONE")),
            Member::Unpack(holds) => {
                (&[TCGEN05], "Unpack", either(holds, "UNPACK_32b_IN_16b", "NONE"))
            }
        };
        (modules.concat(), enumeration, name)
    }

    /// `path` is that of the enumeration.
    pub(super) fn named(path: &str, name: &str) -> Option<Member> {
        let (module, enumeration) = path.rsplit_once('.')?;
        enumeration.starts_with(char::is_uppercase).then_some(())?;
        Member::all().into_iter().find(|member| {
            let (modules, own_enumeration, own) = member.spelling();
            own == name && own_enumeration == enumeration && modules.contains(&module)
        })
    }
}

impl fmt::Display for Member {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (_, enumeration, name) = self.spelling();
        write!(f, "{enumeration}.{name}")
    }
}

impl From<Member> for Value {
    fn from(member: Member) -> Value {
        Thing::Member(member).into()
    }
}

from_value!(Member, "an enumerator of the DSL", |value| match Thing::of(value)? {
    Thing::Member(member) => Some(*member),
    _ => None,
});

/// Declares a type that reads the members of one enumeration.
macro_rules! reader {
    ($name:ident($($field:ident: $type:ty),*) = $variant:ident, $expected:literal) => {
        #[derive(Clone, Copy)]
        pub(super) struct $name($(pub $type),*);

        from_value!($name, $expected, |value| match value.to().ok()? {
            Member::$variant($($field),*) => Some($name($($field),*)),
            _ => None,
        });
    };
}

reader!(MajorMode(major: Major) = Major, "OperandMajorMode.K or .MN");
reader!(LayoutEnum(major: Major) = Layout, "LayoutEnum.ROW_MAJOR or .COL_MAJOR");
reader!(AddressSpace(space: Space) = Space, "an AddressSpace");
reader!(BypassesL1(holds: bool) = BypassesL1, "LoadCacheMode.ALWAYS or .GLOBAL");
reader!(Repetition(count: i64) = Repetition, "a Repetition");
reader!(Pack(holds: bool) = Pack, "a member of Pack");
reader!(Unpack(holds: bool) = Unpack, "a member of Unpack");
reader!(CtaGroup(count: i64) = CtaGroup, "CtaGroup.ONE or .TWO");
reader!(InRegisters(holds: bool) = WarpgroupSource, "a warpgroup.OperandSource");
reader!(InTensorMemory(holds: bool) = Tcgen05Source, "a tcgen05.OperandSource");
reader!(WarpgroupAtom(major: Major, atom: SmemAtom) = WarpgroupAtom, "a warpgroup.SmemLayoutAtomKind");
reader!(Tcgen05Atom(major: Major, atom: SmemAtom) = Tcgen05Atom, "a tcgen05.SmemLayoutAtomKind");

pub(super) const OF_LAYOUT_ENUM: &[Entry] = &[entry("from_tensor(tensor)", |call| {
    let tensor: Tensor = call.arg(0)?;
    let layout = tensor.layout.require_plain("LayoutEnum.from_tensor")?;
    match leading_mode(layout).as_deref() {
        Some([0, ..]) => Ok(Member::Layout(Major::Mn).into()),
        Some([1, ..]) => Ok(Member::Layout(Major::K).into()),
        _ => Err(refusal(format!("neither of the first two modes of {layout} has the stride 1"))),
    }
})];

pub(super) const MEMBERS: &[Entry] = &[
    entry("mma_major_mode()", major_mode),
    entry("sm90_mma_major_mode()", major_mode),
    entry("is_k_major_a()", |call| is_major(call, Major::K)),
    entry("is_k_major_b()", |call| is_major(call, Major::K)),
    entry("is_n_major_c()", |call| is_major(call, Major::K)),
    entry("is_m_major_a()", |call| is_major(call, Major::Mn)),
    entry("is_n_major_b()", |call| is_major(call, Major::Mn)),
    entry("is_m_major_c()", |call| is_major(call, Major::Mn)),
    entry("value", |call| match call.receiver()? {
        Member::CtaGroup(count) | Member::Repetition(count) => Ok(int(count)),
        other => Err(Value::from(other).mismatch("a CtaGroup or a Repetition")),
    }),
];

fn major_mode(call: &mut Call) -> Result<Value> {
    Ok(Member::Major(call.receiver::<LayoutEnum>()?.0).into())
}

fn is_major(call: &Call, major: Major) -> Result<Value> {
    Ok(truth(call.receiver::<LayoutEnum>()?.0 == major))
}

/// The path to the first mode of stride 1 that has more than one element.
pub(super) fn leading_mode(layout: &Layout) -> Option<Vec<usize>> {
    if let Some(mode) = layout.0.as_leaf() {
        return (mode.stride.is(1) && !mode.extent.is(1)).then(Vec::new);
    }
    let inside = |(position, mode)| Some([vec![position], leading_mode(mode)?].concat());
    layout.modes().iter().enumerate().find_map(inside)
}
