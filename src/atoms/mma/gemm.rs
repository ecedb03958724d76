//! CuTe's `gemm` of one thread's tensors: whether it compiles, and how often it issues the MMA.

use std::fmt;

use crate::algebra::{AlgebraError, Cast, Int, Layout, shape};
use crate::atoms::{
    AtomError, Engine, MmaAtom, Operand, Result, Space, Storage, Tensor, mode_size,
};
use crate::hardware::ValueType;

/// A `gemm` that CuTe compiles.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct CheckedGemm {
    op: String,
    /// How often the atom repeats along M, N and K.
    repeats: [i64; 3],
    /// Faults that CuTe does not notice.
    pub hazards: Vec<String>,
}

/// A tensor as (one instruction's values, rows, columns). Modes that it lacks have size 1.
struct Modes {
    values: Layout,
    repeats: [Int; 2],
}

impl Modes {
    fn of(tensor: &Tensor, has_values: bool) -> Result<Modes> {
        let mut modes = tensor.layout.domain()?.modes().into_iter();
        let values = has_values.then(|| modes.next()).flatten().unwrap_or_else(Layout::unit);
        let mut next = || modes.next().map_or(Ok(Int::ONE), |mode| mode.size());
        Ok(Modes { values, repeats: [next()?, next()?] })
    }
}

impl CheckedGemm {
    /// `gemm(atom, d, a, b, c)`.
    pub fn new(atom: &MmaAtom, [d, a, b, c]: [&Tensor; 4]) -> Result<CheckedGemm> {
        atom.require_stated()?;
        if atom.has_factors_in_registers() {
            return Err(AtomError::Unmodelled { what: "a gemm with scale factors in registers" });
        }
        let ranks = [d.layout.rank()?, a.layout.rank()?, b.layout.rank()?, c.layout.rank()?];
        let has_values = match ranks {
            [1, 1, 1, 1] | [3, 2, 2, 3] | [3, 3, 3, 3] => true,
            [2, 1, 1, 2] | [2, 2, 2, 2] => false,
            _ => return Err(AtomError::GemmRanks { ranks }),
        };
        // Given both inputs in shared memory, CuTe loads fragments first.
        let is_shared = |input: &Tensor| space(input) == Some(Space::Shared);
        if is_shared(a) && is_shared(b) && matches!(ranks, [2, 2, 2, 2] | [3, 3, 3, 3]) {
            let loaded = |operand, input: &Tensor| match atom.operand(operand).storage {
                Storage::Registers if has_values => atom.fragment(operand, input),
                Storage::Registers => {
                    let compact = crate::algebra::make_layout(&input.layout.shape()?)?;
                    Tensor::owning_any(atom.fragment_type(operand), compact.into())
                }
                storage => Err(AtomError::GemmStorage {
                    operand,
                    storage,
                    found: input.engine.to_string(),
                }),
            };
            return CheckedGemm::new(
                atom,
                [d, &loaded(Operand::A, a)?, &loaded(Operand::B, b)?, c],
            );
        }

        let mut hazards = Vec::new();
        let mut checked = |operand, tensor: &Tensor, own: ValueType| {
            let tensor = main_part(atom, operand, tensor, has_values)?;
            let modes = Modes::of(&tensor, has_values)?;
            require_operand(atom, operand, &tensor, &modes.values, &own)?;
            let is_held = atom.operand(operand).storage == Storage::Registers;
            if let Some(given) = tensor.value_type().filter(|given| is_held && *given != own) {
                hazards.push(format!(
                    "{operand} holds {given}, whose bits {} takes for {own}",
                    atom.name
                ));
            }
            Ok::<_, AtomError>(modes.repeats)
        };
        let mut input = |operand, tensor| checked(operand, tensor, atom.fragment_type(operand));
        let ([a_m, a_k], [b_n, b_k]) = (input(Operand::A, a)?, input(Operand::B, b)?);
        let [m, n] = input(Operand::C, c)?;
        let [d_m, d_n] = checked(Operand::C, d, atom.result.clone().into())?;
        hazards.dedup();
        let pairs = [
            ("M", ("A", a_m), ("C", m)),
            ("N", ("B", b_n), ("C", n)),
            ("K", ("A", a_k), ("B", b_k)),
            ("M", ("D", d_m), ("C", m)),
            ("N", ("D", d_n), ("C", n)),
        ];
        match pairs.into_iter().find(|(_, left, right)| !shape::equals(left.1, right.1).is(1)) {
            Some((axis, left, right)) => Err(AtomError::GemmRepeats { axis, left, right }),
            None => {
                let repeats = [m, n, a_k].map(Int::value);
                Ok(CheckedGemm { op: atom.name.to_string(), repeats, hazards })
            }
        }
    }
}

fn space(tensor: &Tensor) -> Option<Space> {
    tensor.engine.stored().map(|pointer| pointer.space)
}

/// A sparse A comes zipped with its metadata. This checks that, and gives A alone.
fn main_part(atom: &MmaAtom, operand: Operand, given: &Tensor, has_values: bool) -> Result<Tensor> {
    let Some(own) = atom.metadata_type().filter(|_| operand == Operand::A) else {
        return Ok(given.clone());
    };
    let unmodelled = AtomError::Unmodelled { what: "a gemm with metadata in tensor memory" };
    let wanted = mode_size(&atom.metadata_layout().ok_or(unmodelled)?, 1)?;
    let Ok([main, metadata]) = <[Tensor; 2]>::try_from(given.unzipped().unwrap_or_default()) else {
        let operand = "an A that is not make_zip_tensor(A, E), with its metadata";
        return Err(AlgebraError::undefined("a sparse gemm", operand).into());
    };
    let values = Modes::of(&metadata, has_values)?.values;
    if !fills_registers(&metadata, &values, &own, wanted, REGISTER_BITS)? {
        return Err(AtomError::GemmRegisters {
            operand: "E".into(),
            values: values.to_string(),
            wanted,
            own,
        });
    }
    Ok(main)
}

const REGISTER_BITS: i64 = 32;

fn require_operand(
    atom: &MmaAtom,
    operand: Operand,
    tensor: &Tensor,
    values: &Layout,
    own: &ValueType,
) -> Result<()> {
    let storage = atom.operand(operand).storage;
    let lies_there = match storage {
        Storage::Registers => matches!(space(tensor), Some(Space::Generic | Space::Register)),
        Storage::TensorMemory => space(tensor) == Some(Space::Tmem),
        _ => matches!(tensor.engine, Engine::Descriptor(..)) && values.size()?.is(1),
    };
    if !lies_there {
        return Err(AtomError::GemmStorage { operand, storage, found: tensor.engine.to_string() });
    }
    let wanted = mode_size(&atom.operand(operand).values, 1)?;
    // One thread's MMA takes each operand whole, and a warp's takes words or wider elements.
    let unit_bits = if atom.threads.size()?.is(1) {
        wanted.value() * own.stored.bits()
    } else {
        own.stored.bits().max(REGISTER_BITS)
    };
    if storage == Storage::Registers && !fills_registers(tensor, values, own, wanted, unit_bits)? {
        let (operand, values) = (operand.to_string(), values.to_string());
        return Err(AtomError::GemmRegisters { operand, values, wanted, own: own.clone() });
    }
    Ok(())
}

/// Whether `values`, seen as registers of `unit_bits`, are as many as `count` of `own` take.
fn fills_registers(
    tensor: &Tensor,
    values: &Layout,
    own: &ValueType,
    count: Int,
    unit_bits: i64,
) -> Result<bool> {
    let Some((bits, per)) = tensor.value_type().map(|given| given.width()) else {
        return Ok(false);
    };
    let wanted = count.value() * own.stored.bits() / own.sparsity / unit_bits;
    Ok(values.recast(bits, unit_bits * per).and_then(|units| units.size())
        == Ok(Int::fixed(wanted)))
}

impl fmt::Display for CheckedGemm {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let [m, n, k] = self.repeats;
        write!(f, "{m} x {n} x {k} of {}", self.op)
    }
}

impl Storage {
    /// Completes "takes A ...".
    pub fn phrase(self) -> &'static str {
        match self {
            Storage::Registers => "from registers",
            Storage::TensorMemory => "from tensor memory",
            _ => "through one descriptor",
        }
    }
}
