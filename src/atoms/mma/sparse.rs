//! What a sparse MMA has besides a dense one's: a compressed A, and the metadata E that says which
//! of A's elements are kept.

use crate::algebra::Layout;
use crate::atoms::{
    AtomError, MmaAtom, Operand, Result, Storage, TemplateArg, Tensor, element, thread_values,
};
use crate::hardware::ValueType;

impl MmaAtom {
    /// `ValTypeA`, `ValTypeB` or `ValTypeC`.
    pub fn value_type(&self, operand: Operand) -> ValueType {
        let held = self.fragment_type(operand);
        match self.name.args.first() {
            // SM120 names A's own type here, though it keeps a byte for each.
            Some(TemplateArg::Type(own)) if held.sparsity == 2 => {
                ValueType { stored: own.clone(), ..held }
            }
            _ => held,
        }
    }

    /// The type of an operand's registers.
    pub fn fragment_type(&self, operand: Operand) -> ValueType {
        let stored = self.operand(operand).element.clone();
        match (self.is_sparse() && operand == Operand::A, self.shape_mnk[2]) {
            (false, _) => stored.into(),
            // Packed four-bit elements are kept or dropped in pairs.
            (true, 128) => ValueType { stored: element("u8"), sparsity: 4 },
            (true, _) => ValueType { stored, sparsity: 2 },
        }
    }

    /// Whether a descriptor of `operand` can be made for a tensor of this type. Only tcgen05's
    /// `checks_sparsity`; wgmma takes a dense tensor of the same logical width too.
    pub(super) fn require_readable(
        &self,
        operand: Operand,
        tensor: &Tensor,
        checks_sparsity: bool,
    ) -> Result<()> {
        let own = self.value_type(operand);
        let given = tensor
            .value_type()
            .map_or_else(|| tensor.require_element("a descriptor").map(ValueType::from), Ok)?;
        let user = || format!("{operand} of {}", self.name);
        let (wanted, found) = (own.width().0, given.width().0);
        // A narrow element may lie in a slot of a byte, or if it is a sparse A's, of half a byte.
        let fits = own.width() == given.width()
            || match given.width() {
                (8, 1) => (4..8).contains(&wanted),
                (4, 1) => operand == Operand::A && (2..4).contains(&wanted),
                _ => false,
            };
        let is_missing = own.sparsity > 1 && given.sparsity == 1;
        if (is_missing && checks_sparsity) || (!fits && own.sparsity != given.sparsity) {
            let wanted = (own.sparsity > 1).then_some(own.sparsity);
            Err(AtomError::Sparsity { user: user(), wanted, found: tensor.engine.to_string() })
        } else if !fits {
            Err(AtomError::ElementWidth { user: user(), wanted, found })
        } else {
            Ok(())
        }
    }

    /// `ValTypeE`.
    pub fn metadata_type(&self) -> Option<ValueType> {
        self.is_sparse().then(|| ValueType::of_metadata(self.shape_mnk[2]))
    }

    /// `ELayout`, from (thread, value) to the index in A, where the metadata is in registers.
    pub fn metadata_layout(&self) -> Option<Layout> {
        if !self.is_sparse() || self.operand(Operand::C).storage != Storage::Registers {
            return None;
        }
        let [rows, _, k] = self.shape_mnk;
        let half_of_k = (k / 2, rows);
        let (other_half, lower_rows) = ((2, rows * k / 2), (2, 8));
        // Four lanes hold rows r and r + 8. With a short K two lanes do, and two more repeat them.
        let (quad, values) = match k {
            ..64 => ([other_half, (2, 0)], vec![half_of_k, lower_rows]),
            _ => ([lower_rows, other_half], vec![half_of_k]),
        };
        let warps = (rows > 16).then_some((rows / 16, 16));
        let threads: Vec<_> = quad.into_iter().chain([(8, 1)]).chain(warps).collect();
        let layout = thread_values(&threads, &values);
        // CuTe keeps a lone mode of values in a tuple, except in SM120's atoms of K = 64.
        if values.len() > 1 || (rows, k) == (16, 64) {
            return Some(layout);
        }
        let halves = layout.modes();
        Some(Layout::from_modes(vec![
            halves[0].clone(),
            Layout::from_modes(vec![halves[1].clone()]),
        ]))
    }
}
