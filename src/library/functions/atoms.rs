//! Copy and MMA operations, their atoms, and the shared-memory layouts that go with them.

use super::queries::shape_of;
use crate::algebra::Order;
use crate::atoms::{
    self, Caveat, CopyAtom, CopyOp, EXTENDED_SHAPES_MACRO, Major, MmaAtom, SmemAtom,
    TRAITS_TAKE_ARGUMENTS, TemplateArg, WgmmaRequest,
};
use crate::hardware::{ElementType, ValueType};
use crate::library::call::Call;
use crate::library::registry::{Family, Function};
use crate::library::{Result, Value, WarningKind};
use crate::source::Diagnostic;

pub(super) const FUNCTIONS: &[Function] = &[
    Function::new(
        "Copy_Traits<op, bits?, tma_parameters?>",
        "A copy operation's `ThrID`, and its `SrcLayout`, `DstLayout` and `RefLayout` in bits.",
        "Copy_Traits<SM75_U32x4_LDSM_N>::DstLayout{}",
        |call| match call.arguments.len() {
            1 => Ok(call.arg::<CopyOp>(0)?.into()),
            _ => super::tma::traits(call),
        },
    ),
    Function::new(
        "Copy_Atom<op, type>",
        "The same in elements: `ValLayoutSrc`, `ValLayoutDst` and `ValLayoutRef`.",
        "Copy_Atom<SM75_U32x4_LDSM_N, half_t>::ValLayoutDst{}",
        |call| Ok(CopyAtom::new(call.arg(0)?, call.arg::<ValueType>(1)?)?.into()),
    ),
    Function::new(
        "MMA_Atom<op, arguments...>",
        "An MMA's `Shape_MNK`, `ThrID`, `ALayout`, `BLayout`, `CLayout` and `ValTypeA` to \
         `ValTypeD`.",
        "MMA_Atom<SM80_16x8x16_F32F16F16F32_TN>::CLayout{}",
        |call| match call.arg(0)? {
            Value::Enumerator(TemplateArg::Setting(op))
                if TRAITS_TAKE_ARGUMENTS.contains(&&*op) =>
            {
                let atom = MmaAtom::named(&op, &call.rest(1)?);
                Ok(atom
                    .ok_or_else(|| Diagnostic::new(format!("{op} is no MMA")))??
                    .in_release(call.version)
                    .into())
            }
            _ => Ok(call.packed::<MmaAtom>(0)?.into()),
        },
    )
    .aliases(&["MMA_Traits"]),
    Function::new(
        "GMMA::ss_op_selector<A, B, C, tile, major_a?, major_b?>()",
        "The widest wgmma whose N divides the tile's. With `rs`, A comes from registers.",
        "GMMA::ss_op_selector<half_t, half_t, float, Shape<_128,_80,_64>>().Shape_MNK",
        |call| select_wgmma(call, InputA::Shared),
    )
    .siblings(&[
        ("GMMA::rs_op_selector", |call| select_wgmma(call, InputA::Registers)),
        ("GMMA::ss_op_selector_sparse", |call| select_wgmma(call, InputA::SparseShared)),
        ("GMMA::rs_op_selector_sparse", |call| select_wgmma(call, InputA::SparseRegisters)),
    ]),
    Function::new(
        "UMMA::tile_to_mma_shape(atom, shape, order?)",
        "`tile_to_shape` for a shape that an MMA has partitioned.",
        "UMMA::tile_to_mma_shape(UMMA::Layout_K_SW128_Atom<half_t>{}, ((_128,_16),_1,_4))",
        |call| {
            let order = call.optional(2)?.unwrap_or(Order::ColumnMajor);
            Ok(atoms::tile_to_mma_shape(&call.arg(0)?, &shape_of(call, 1)?, &order)?.into())
        },
    ),
];

/// Families of real operations that have no model here, by part of their names.
const UNMODELLED: [&str; 4] = ["_IM2COL", "_BULK_COPY", "_GATHER4", "_SCATTER4"];

pub(super) const OPERATIONS: Family = Family {
    resolve: operation,
    names: || {
        let listings = CopyOp::listings().into_iter().chain(MmaAtom::listings());
        listings.map(|listing| listing.name).collect()
    },
};

fn operation(call: &Call) -> Option<Result<Value>> {
    let name = call.name.trim_start_matches("GMMA::");
    if name.starts_with("SM") && UNMODELLED.iter().any(|part| name.contains(part)) {
        let error = Diagnostic::new(format!("cute-viz has no atom for {name}"));
        return Some(Err(error.help(
            "bulk, im2col and gathering copies have no thread-value layout over shared memory; \
             `cute-viz verify TILE --write tma` checks a tile against TMA",
        )));
    }
    if TRAITS_TAKE_ARGUMENTS.contains(&name) && call.templates.is_empty() {
        return Some(Ok(Value::Enumerator(TemplateArg::Setting(name.into()))));
    }
    // A name is an operation's or not, whatever its arguments turn out to be.
    let args = call.template_list::<TemplateArg>();
    let given = args.as_deref().unwrap_or_default();
    // A copy's second type defaults to its first, and a compiler spells it out.
    let shortest =
        if matches!(given, [a @ TemplateArg::Type(_), b] if a == b) { &given[..1] } else { given };
    let value = match CopyOp::named(name, shortest) {
        Some(op) => op.map(Value::from),
        None => MmaAtom::named(name, given)?
            .map(|atom| atom.in_release(call.version))
            .inspect(|atom| warn_of(call, atom))
            .map(Value::from),
    };
    Some(args.and(call.require_no_arguments()).and_then(|()| Ok(value?)))
}

fn warn_of(call: &Call, atom: &MmaAtom) {
    let settled = |caveat: &Caveat| *caveat == Caveat::ExtendedShape && call.extended_shapes;
    if let Some(caveat) = atom.caveat.filter(|caveat| !settled(caveat)) {
        call.warn(WarningKind::Surprise, Diagnostic::new(caveat.to_string()));
    }
}

/// Where the A of a wgmma is, and whether it is sparse.
enum InputA {
    Shared,
    Registers,
    SparseShared,
    SparseRegisters,
}

fn select_wgmma(call: &Call, a: InputA) -> Result<Value> {
    let tile = call.template::<crate::algebra::Shape>(3)?;
    let size =
        |axis| Ok::<_, Diagnostic>(tile.mode(axis)?.size()?.require_static("a wgmma selector")?);
    let major = |position| call.optional_template(position).map(|major| major.unwrap_or(Major::K));
    let request = WgmmaRequest {
        a_in_registers: matches!(a, InputA::Registers | InputA::SparseRegisters),
        sparse: matches!(a, InputA::SparseShared | InputA::SparseRegisters),
        types: [call.template(0)?, call.template(1)?, call.template(2)?],
        tile_mnk: [size(0)?, size(1)?, size(2)?],
        majors: [major(4)?, major(5)?],
        extended_shapes: call.extended_shapes,
    };
    let atom = request.select()?;
    let [chosen, widest] = [&atom, &WgmmaRequest { extended_shapes: true, ..request }.select()?]
        .map(|atom| atom.shape_mnk[1]);
    if chosen < widest {
        let message = format!("the selector picks N = {chosen} for a tile of N = {}", size(1)?);
        let help = format!("with -D {EXTENDED_SHAPES_MACRO} it picks N = {widest}");
        call.warn(WarningKind::Surprise, Diagnostic::new(message).help(help));
    }
    Ok(atom.into())
}

const UNITS: [&str; 2] = ["GMMA::", "UMMA::"];
const ENUMERATORS: [&str; 13] = [
    "Major::K",
    "Major::MN",
    "ScaleIn::One",
    "ScaleIn::Neg",
    "ScaleOut::Zero",
    "ScaleOut::One",
    "Saturate::False",
    "Saturate::True",
    "SparseSel::Zero",
    "SparseSel::One",
    "TmemAllocMode::Interleaved",
    "TmemAllocMode::NonInterleaved",
    "TmemAllocMode::Duplicated",
];

/// `GMMA::Major::K`, `GMMA::Layout_K_SW128_Atom<T>`, and their like.
pub(super) const UNIT_MEMBERS: Family = Family {
    resolve: |call| {
        let name = UNITS.iter().find_map(|unit| call.name.strip_prefix(unit))?;
        let enumerator = match name {
            "Major::K" => TemplateArg::Major(Major::K),
            "Major::MN" => TemplateArg::Major(Major::Mn),
            _ if ENUMERATORS.contains(&name) => TemplateArg::Setting(name.into()),
            _ => {
                return smem_names()
                    .find(|named| named.spelling() == name)
                    .map(|named| named.layout(call));
            }
        };
        Some(Ok(Value::Enumerator(enumerator)))
    },
    names: || {
        let members =
            smem_names().map(|named| named.spelling()).chain(ENUMERATORS.map(String::from));
        members.flat_map(|member| UNITS.map(|unit| format!("{unit}{member}"))).collect()
    },
};

/// One way to name a shared-memory atom.
struct SmemName {
    atom: SmemAtom,
    /// `None` if a template argument gives it.
    major: Option<Major>,
    suffix: &'static str,
}

fn smem_names() -> impl Iterator<Item = SmemName> {
    let majors = [Some(Major::K), Some(Major::Mn), None];
    let usual = SmemAtom::USUAL.into_iter().flat_map(move |atom| majors.map(|major| (atom, major)));
    let atoms = usual.chain([(SmemAtom::WIDE_CHUNKS, Some(Major::Mn))]);
    atoms
        .flat_map(|(atom, major)| {
            ["Atom", "Atom_Bits", "SpAtom"].map(|suffix| SmemName { atom, major, suffix })
        })
        .filter(|named| named.major.is_some() || named.suffix != "Atom_Bits")
}

impl SmemName {
    fn spelling(&self) -> String {
        let major = self.major.map(|major| format!("{}_", major.name())).unwrap_or_default();
        format!("Layout_{major}{}_{}", self.atom.name, self.suffix)
    }

    fn layout(&self, call: &Call) -> Result<Value> {
        let (typed, sparse) = (self.suffix != "Atom_Bits", self.suffix == "SpAtom");
        let parameters = [(typed, "Type"), (sparse, "Sparsity"), (self.major.is_none(), "Major")];
        let parameters: Vec<_> =
            parameters.iter().filter(|(used, _)| *used).map(|(_, name)| *name).collect();
        if call.templates.len() != parameters.len() {
            let message =
                format!("{} takes the template arguments <{}>", call.name, parameters.join(", "));
            return Err(Diagnostic::new(message));
        }
        call.require_no_arguments()?;
        let bits = call.optional_template::<ElementType>(0)?.map_or(1, |element| element.bits());
        let major = self.major.map_or_else(|| call.template(parameters.len() - 1), Ok)?;
        if !sparse {
            return Ok(self.atom.layout(major, bits)?.into());
        }
        let sparsity = call.template(1)?;
        super::flag(bits, Some(sparsity))?;
        Ok(self.atom.sparse_layout(major, bits, sparsity)?.into())
    }
}

impl Call<'_> {
    pub(super) fn require_no_arguments(&self) -> Result<()> {
        match self.arguments.first() {
            None => Ok(()),
            Some(extra) => {
                Err(Diagnostic::new(format!("{} takes no arguments", self.name)).at(&extra.span))
            }
        }
    }
}
