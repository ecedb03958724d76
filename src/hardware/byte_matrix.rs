//! SM100's forms of `ldmatrix` and `stmatrix` for bytes. Each addressing lane names a row of 16.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ByteMatrix {
    /// `ldmatrix.m16n16.trans`, followed by CuTe's exchange of bytes between a matrix's registers.
    Load,
    /// `ldmatrix.m8n16`, whose rows hold 16 elements of so many bits, packed, and then padding.
    Unpack { bits: i64 },
    /// `stmatrix.m16n8.trans`.
    Store,
}

impl ByteMatrix {
    pub fn name(self) -> &'static str {
        match self {
            ByteMatrix::Load => "ldmatrix.m16n16.trans",
            ByteMatrix::Unpack { .. } => "ldmatrix.m8n16",
            ByteMatrix::Store => "stmatrix.m16n8.trans",
        }
    }

    /// How many lanes address one matrix.
    pub fn rows(self) -> usize {
        if self == ByteMatrix::Load { 16 } else { 8 }
    }

    /// As the PTX manual has it: the lane that addresses one byte of a lane's registers, and the
    /// element's place in that row.
    pub fn reached(self, lane: usize, byte: usize) -> (usize, usize) {
        let (group, quad) = (lane / 4, lane % 4);
        let (register, byte) = (byte / 4, byte % 4);
        match self {
            // Four lanes share a row, four adjacent elements each.
            ByteMatrix::Unpack { .. } => (8 * register + group, 4 * quad + byte),
            // A lane has two adjacent columns of the rows `group` and `group + 8`, and a column is
            // stored as a row.
            ByteMatrix::Store => (8 * register + 2 * quad + byte % 2, group + 8 * (byte / 2)),
            ByteMatrix::Load => {
                // CuTe's first register takes the low halves of the instruction's two, and its
                // second the high halves.
                let (matrix, loaded) = (register / 2, byte / 2);
                let byte = 2 * (register % 2) + byte % 2;
                // Those have four adjacent columns of the rows `group` and `group + 8`.
                (16 * matrix + 4 * quad + byte, group + 8 * loaded)
            }
        }
    }
}
