//! An MMA instruction, and which thread holds which element of its operands.

use std::fmt;

use super::{Caveat, amd, umma, warp, wgmma};
use crate::algebra::{Layout, Shape};
use crate::atoms::{Change, Listing, Major, OpName, Result, ScaleFactors, TemplateArg, Version};
use crate::hardware::{ElementType, WARP_LANES};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operand {
    A,
    B,
    C,
}

impl Operand {
    pub const ALL: [Operand; 3] = [Operand::A, Operand::B, Operand::C];

    /// The positions in (M, N, K) of its rows and its columns.
    pub fn axes(self) -> [usize; 2] {
        match self {
            Operand::A => [0, 2],
            Operand::B => [1, 2],
            Operand::C => [0, 1],
        }
    }

    /// The position of the third, along which it is the same.
    pub fn lacked_axis(self) -> usize {
        3 - self.axes().iter().sum::<usize>()
    }
}

impl fmt::Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{self:?}")
    }
}

/// Where an instruction finds an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Registers,
    /// Shared memory, through a wgmma descriptor.
    GmmaDescriptor(Major),
    /// Shared memory, through a tcgen05 descriptor.
    UmmaDescriptor(Major),
    TensorMemory,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct OperandLayout {
    /// From (thread, value) to the column-major index in the operand.
    pub values: Layout,
    pub element: ElementType,
    pub storage: Storage,
}

impl OperandLayout {
    pub(super) fn in_registers(values: Layout, element: &ElementType) -> OperandLayout {
        OperandLayout { values, element: element.clone(), storage: Storage::Registers }
    }
}

/// Until [`Change::NarrowUmmaTemplates`], these have no template arguments of their own.
pub(crate) const TRAITS_TAKE_ARGUMENTS: [&str; 2] =
    ["SM100_MMA_F8F6F4_SS", "SM100_MMA_F8F6F4_2x1SM_SS"];

/// An MMA operation, its `MMA_Traits` and its `MMA_Atom`, which all hold the same facts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct MmaAtom {
    pub name: OpName,
    pub shape_mnk: [i64; 3],
    /// From the atom's threads to the hardware's: `ThrID`.
    pub threads: Layout,
    pub(super) operands: [OperandLayout; 3],
    /// The type of D, which is laid out as C is.
    pub result: ElementType,
    pub scale_factors: Option<ScaleFactors>,
    pub caveat: Option<Caveat>,
    /// Whether its integer sums stop at their limits.
    pub saturates: bool,
    pub(super) sparse: bool,
    /// False if only its printed layouts are known, and not its operands' types and storage.
    pub(super) is_stated: bool,
    /// Whether C++ gives the template arguments to `MMA_Traits`, and not to the operation.
    pub traits_take_arguments: bool,
    pub is_amd: bool,
}

impl MmaAtom {
    pub(super) fn new(
        name: OpName,
        shape_mnk: [i64; 3],
        threads: Layout,
        operands: [OperandLayout; 3],
    ) -> MmaAtom {
        let result = operands[2].element.clone();
        let traits_take_arguments = TRAITS_TAKE_ARGUMENTS.contains(&name.name.as_str());
        MmaAtom {
            name,
            shape_mnk,
            threads,
            operands,
            result,
            scale_factors: None,
            caveat: None,
            saturates: false,
            sparse: false,
            is_stated: true,
            traits_take_arguments,
            is_amd: false,
        }
    }

    /// The atom as a release of CuTe has it.
    pub fn in_release(mut self, version: Version) -> MmaAtom {
        self.traits_take_arguments &= !version.has(Change::NarrowUmmaTemplates);
        if version.has(Change::FourBitB) {
            warp::correct_four_bit_b(&mut self);
        }
        self
    }

    /// The operation of this name, or `None` if no MMA has it.
    pub fn named(name: &str, args: &[TemplateArg]) -> Option<Result<MmaAtom>> {
        let name = OpName::new(name, args);
        wgmma::named(&name)
            .or_else(|| umma::named(&name))
            .or_else(|| warp::named(&name))
            .or_else(|| amd::named(&name))
    }

    pub fn listings() -> Vec<Listing> {
        let mut listings = [warp::listings(), wgmma::listings(), umma::listings()].concat();
        listings.sort_by_key(|listing| {
            listing.architecture.trim_matches(|c: char| !c.is_ascii_digit()).parse().unwrap_or(0)
        });
        listings.extend(amd::listings());
        listings
    }

    /// One of AMD's atoms takes a whole wave.
    pub fn warp_lanes(&self) -> i64 {
        let lanes = self.threads.size().ok().filter(|_| self.is_amd);
        lanes.map_or(WARP_LANES as i64, |lanes| lanes.value())
    }

    /// Whether every place along K counts alike, as it does not with scale factors or sparsity.
    pub fn takes_k_in_any_order(&self) -> bool {
        !self.is_sparse() && self.scale_factors.is_none() && !self.has_factors_in_registers()
    }

    pub fn operand(&self, operand: Operand) -> &OperandLayout {
        &self.operands[operand as usize]
    }

    /// The same instruction, with another spelling of an operand's layout.
    pub fn with_values(mut self, operand: Operand, values: Layout) -> MmaAtom {
        self.operands[operand as usize].values = values;
        self
    }

    /// The same layouts for other types of A, B and C.
    pub fn with_elements(mut self, elements: [ElementType; 3]) -> MmaAtom {
        self.result = elements[2].clone();
        self.operands.iter_mut().zip(elements).for_each(|(own, element)| own.element = element);
        self
    }

    /// Whether half of A's elements are zeros that are not stored.
    pub fn is_sparse(&self) -> bool {
        self.sparse
    }
}

impl fmt::Display for MmaAtom {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        writeln!(f, "MMA_Atom")?;
        writeln!(f, "  ThrID:      {}", self.threads)?;
        writeln!(f, "  Shape_MNK:  {}", Shape::fixed(&self.shape_mnk))?;
        Operand::ALL.into_iter().try_for_each(|operand| {
            writeln!(f, "  Layout{operand}_TV: {}", self.operand(operand).values)
        })
    }
}
