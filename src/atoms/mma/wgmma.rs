//! Hopper's warpgroup MMAs, and the selectors that pick one for a tile.

use super::atom::OperandLayout;
use super::warp::pairs;
use crate::algebra::Layout;
use crate::atoms::{
    AtomError, Caveat, Listing, Major, MmaAtom, OpName, Result, Storage, TemplateArg, element,
    thread_values,
};
use crate::hardware::ElementType;

/// The values of N that need no macro.
const STANDARD_WIDTHS: [i64; 8] = [8, 16, 32, 64, 96, 128, 192, 256];

/// Everything about a wgmma but its N.
#[derive(Clone, Copy)]
struct Family {
    /// Of A, B and C.
    types: [&'static str; 3],
    a_in_registers: bool,
    saturates: bool,
    sparse: bool,
}

impl Family {
    fn all() -> Vec<Family> {
        let mut types = vec![
            ["F16", "F16", "F16"],
            ["F16", "F16", "F32"],
            ["BF16", "BF16", "F32"],
            ["TF32", "TF32", "F32"],
        ];
        types.extend(pairs(["S8", "U8"]).map(|[a, b]| [a, b, "S32"]));
        for sum in ["F16", "F32"] {
            types.extend(pairs(["E4M3", "E5M2"]).map(|[a, b]| [a, b, sum]));
        }
        let mut all = Vec::new();
        for sparse in [false, true] {
            for &types in &types {
                for a_in_registers in [false, true] {
                    let family = Family { types, a_in_registers, saturates: false, sparse };
                    all.push(family);
                    all.extend(family.is_integer().then_some(Family { saturates: true, ..family }));
                }
            }
        }
        all
    }

    fn is_integer(self) -> bool {
        self.types[2] == "S32"
    }

    /// Only 16-bit operands can be MN-major.
    fn takes_majors(self) -> bool {
        self.types[0].ends_with("F16")
    }

    fn elements(self) -> [ElementType; 3] {
        self.types.map(|token| element(&token.to_lowercase()))
    }

    /// A row of A is 32 bytes as stored.
    fn k(self) -> i64 {
        (256 << i64::from(self.sparse)) / self.elements()[0].bits()
    }

    /// Every N, from the narrowest.
    fn widths(self) -> impl DoubleEndedIterator<Item = i64> {
        (8..=256).filter(move |n| n % 8 == 0 && (!self.is_integer() || *n <= 32 || n % 16 == 0))
    }

    /// What follows `64xN` in the name.
    fn suffix(self) -> String {
        let [a, b, c] = self.types;
        let sources = if self.a_in_registers { "RS" } else { "SS" };
        let order = if self.takes_majors() { "" } else { "_TN" };
        let saturation = if self.saturates { "_SATURATE" } else { "" };
        format!("x{}_{c}{a}{b}_{sources}{order}{saturation}", self.k())
    }

    fn name(self, n: i64) -> String {
        format!("{}_64x{n}{}", if self.sparse { "GMMA" } else { "SM90" }, self.suffix())
    }

    fn parameters(self) -> &'static str {
        match (self.takes_majors(), self.is_integer()) {
            (true, _) => "MajorA, MajorB[, ScaleA, ScaleB]",
            (_, false) => "[ScaleA, ScaleB]",
            (_, true) => "",
        }
    }

    fn atom(self, n: i64, args: &[TemplateArg]) -> Result<MmaAtom> {
        let namespace = if self.sparse { "SM90::GMMA::SPARSE::" } else { "" };
        let name = OpName { namespace, ..OpName::new(&self.name(n), args) };
        let (majors, settings) = match (self.takes_majors(), args) {
            (true, [TemplateArg::Major(a), TemplateArg::Major(b), rest @ ..]) => ([*a, *b], rest),
            (true, _) => return Err(name.wrong_arguments(self.parameters())),
            (false, _) => ([Major::K; 2], args),
        };
        let most_settings = 2 * usize::from(!self.is_integer()) + usize::from(self.sparse);
        if settings.len() > most_settings
            || !settings.iter().all(|arg| matches!(arg, TemplateArg::Setting(_)))
        {
            return Err(name.wrong_arguments(self.parameters()));
        }
        name.require(
            !self.a_in_registers || majors[0] == Major::K,
            "an A in registers must be K-major",
        )?;

        let (k, [a, b, c]) = (self.k(), self.elements());
        let shared = |rows, element, major| OperandLayout {
            values: thread_values(&[(128, 0)], &[(rows, 1), (k, rows)]),
            element,
            storage: Storage::GmmaDescriptor(major),
        };
        let a = if self.a_in_registers {
            OperandLayout::in_registers(fragment(k, k / 8), &a)
        } else {
            shared(64, a, majors[0])
        };
        let operands =
            [a, shared(n, b, majors[1]), OperandLayout::in_registers(fragment(n, 2), &c)];
        Ok(MmaAtom {
            caveat: (!STANDARD_WIDTHS.contains(&n)).then_some(Caveat::ExtendedShape),
            saturates: self.saturates,
            sparse: self.sparse,
            ..MmaAtom::new(name, [64, n, k], Layout::fixed(128, 1), operands)
        })
    }
}

/// Four warps, each with 16 of the 64 rows as in a warp's MMA. A lane holds `run` adjacent columns.
fn fragment(columns: i64, run: i64) -> Layout {
    let values = [(run, 64), (2, 8), (columns / (4 * run), 256 * run)];
    thread_values(&[(4, 64 * run), (8, 1), (4, 16)], &values[usize::from(run == 1)..])
}

pub(super) fn named(name: &OpName) -> Option<Result<MmaAtom>> {
    let (prefix, rest) = name.name.split_once("_64x")?;
    let sparse = match prefix {
        "SM90" | "MMA" => false,
        "GMMA" => true,
        _ => return None,
    };
    let (width, suffix) = rest.split_at(rest.find('x')?);
    let mut families = Family::all().into_iter();
    let family = families.find(|family| family.sparse == sparse && family.suffix() == suffix)?;
    let n = family.widths().find(|n| n.to_string() == width)?;
    Some(family.atom(n, &name.args))
}

pub(super) fn listings() -> Vec<Listing> {
    let of_family = |family: Family| {
        let [a, b, c] = family.types.map(str::to_lowercase);
        let sparse = if family.sparse { ".sp" } else { "" };
        let saturation = if family.saturates { ".satfinite" } else { "" };
        let k = family.k();
        family.widths().map(move |n| Listing {
            name: family.name(n),
            parameters: family.parameters().into(),
            instruction: format!(
                "wgmma.mma_async{sparse}.sync.aligned.m64n{n}k{k}.{c}.{a}.{b}{saturation}"
            ),
            architecture: "sm_90a",
        })
    };
    Family::all().into_iter().flat_map(of_family).collect()
}

/// The arguments of `GMMA::ss_op_selector` and its kin.
pub(crate) struct WgmmaRequest {
    pub a_in_registers: bool,
    pub sparse: bool,
    /// Of A, B and C.
    pub types: [ElementType; 3],
    pub tile_mnk: [i64; 3],
    pub majors: [Major; 2],
    /// Whether [`super::EXTENDED_SHAPES_MACRO`] is defined.
    pub extended_shapes: bool,
}

impl WgmmaRequest {
    /// The widest instruction whose N divides the tile's.
    pub fn select(&self) -> Result<MmaAtom> {
        let selector = if self.a_in_registers { "rs_op_selector" } else { "ss_op_selector" };
        let refuse = |requirement: &str| {
            let [a, b, c] = &self.types;
            let op = format!("wgmma for {a} x {b} into {c}");
            AtomError::NoSuchVariant { op, requirement: requirement.into() }
        };
        let wanted = |family: &Family| {
            (family.a_in_registers, family.sparse) == (self.a_in_registers, self.sparse)
                && family.elements() == self.types
        };
        let family = Family::all()
            .into_iter()
            .find(wanted)
            .ok_or_else(|| refuse("`cute-viz atoms SM90_64x8x` lists the types that it has"))?;
        let steps = [("Tile_M", 64), ("Tile_N", 8), ("Tile_K", family.k())];
        for (size, (dimension, step)) in self.tile_mnk.into_iter().zip(steps) {
            if size % step != 0 {
                return Err(AtomError::SelectorShape { selector, dimension, size, step });
            }
        }
        let offered = |n: &i64| self.extended_shapes || STANDARD_WIDTHS.contains(n);
        let n = family.widths().filter(offered).rfind(|n| self.tile_mnk[1] % n == 0).unwrap_or(8);
        match (family.takes_majors(), self.majors) {
            (true, majors) => family.atom(n, &majors.map(TemplateArg::Major)),
            (false, [Major::K, Major::K]) => family.atom(n, &[]),
            (false, _) => Err(refuse("only 16-bit operands can be MN-major")),
        }
    }
}
