//! Random expressions for the differential test.
//!
//! Each is C++, except that operands stand in print notation between backquotes.

/// SplitMix64, so that a seed means the same cases for ever.
pub struct Generator(pub u64);

const EXTENTS: [i64; 9] = [1, 2, 2, 2, 3, 4, 4, 6, 8];
const POWERS: [i64; 5] = [1, 2, 2, 4, 8];

/// How the top-level modes of a layout nest, with the extent of each leaf.
type Modes = Vec<Vec<i64>>;

impl Generator {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    /// An integer, which is run-time once in `odds`.
    fn int(&mut self, value: i64, odds: usize) -> String {
        format!("{}{value}", if self.one_in(odds) { "" } else { "_" })
    }

    /// The odds for the integers of one operand: most operands are wholly static.
    fn runtime_odds(&mut self) -> usize {
        self.pick(&[usize::MAX, usize::MAX, usize::MAX, 6, 2])
    }

    fn modes(&mut self, rank: usize, extents: &[i64]) -> Modes {
        let mut mode = || (0..self.pick(&[1, 1, 1, 2])).map(|_| self.pick(extents)).collect();
        (0..rank).map(|_| mode()).collect()
    }

    fn shape_of(&mut self, modes: &Modes, odds: usize) -> String {
        nest(modes, modes.concat().into_iter().map(|extent| self.int(extent, odds)).collect())
    }

    fn shape(&mut self, rank: usize) -> String {
        let (modes, odds) = (self.modes(rank, &EXTENTS), self.runtime_odds());
        format!("`{}`", self.shape_of(&modes, odds))
    }

    /// Packed strides in a random order. Unless `tidy`, some leave gaps, broadcast or are
    /// arbitrary.
    fn layout_of(&mut self, modes: &Modes, tidy: bool) -> String {
        let (extents, odds) = (modes.concat(), self.runtime_odds());
        let (mut strides, mut next) = (vec![String::new(); extents.len()], 1);
        let mut unplaced: Vec<usize> = (0..extents.len()).collect();
        while !unplaced.is_empty() {
            let leaf = unplaced.remove(self.below(unplaced.len()));
            next *= if self.one_in(5) { 2 } else { 1 };
            let stride = match self.below(20) {
                0 | 1 if !tidy => 0,
                2 | 3 if !tidy => self.pick(&[1, 2, 3, 5, 12]),
                4 if !tidy => -next,
                _ => next,
            };
            strides[leaf] = self.int(stride, odds);
            next *= extents[leaf];
        }
        format!("{}:{}", self.shape_of(modes, odds), nest(modes, strides))
    }

    fn plain(&mut self, rank: usize) -> String {
        let extents = if self.one_in(2) { &EXTENTS[..] } else { &POWERS[..] };
        let modes = self.modes(rank, extents);
        format!("`{}`", self.layout_of(&modes, false))
    }

    fn swizzle(&mut self) -> String {
        let bits = self.pick(&[0, 1, 1, 2, 2, 3]);
        let shift = (bits + self.pick(&[0, 0, 1, 2])).max(1) * self.pick(&[1, 1, 1, 1, -1]);
        format!("Sw<{bits},{},{shift}>", self.below(3))
    }

    fn swizzled(&mut self, rank: usize) -> String {
        let modes = self.modes(rank, &[2, 4, 4, 8]);
        let offset = self.pick(&["_0", "_0", "_0", "_0", "_0", "_8", "4"]);
        format!("`{} o {offset} o {}`", self.swizzle(), self.layout_of(&modes, true))
    }

    fn with_basis(&mut self, rank: usize) -> String {
        let (modes, odds) = (self.modes(rank, &EXTENTS), self.runtime_odds());
        let stride = |_| {
            let scale = self.pick(&[1, 1, 2, 4]);
            format!("{}@{}", self.int(scale, odds), self.below(3))
        };
        let strides = modes.concat().into_iter().map(stride).collect();
        format!("`{}:{}`", self.shape_of(&modes, odds), nest(&modes, strides))
    }

    fn layout(&mut self, rank: usize) -> String {
        match self.below(8) {
            0 | 1 => self.swizzled(rank),
            2 => self.with_basis(rank),
            _ => self.plain(rank),
        }
    }

    fn tiler(&mut self, rank: usize) -> String {
        match self.below(4) {
            0 => self.plain(1),
            1 => self.plain(2),
            _ => {
                let count = 1 + self.below(rank);
                let mut mode = || match self.pick(&POWERS) {
                    1 => self.plain(1),
                    extent => format!("`{}`", self.int(extent, 8)),
                };
                format!("make_tile({})", (0..count).map(|_| mode()).collect::<Vec<_>>().join(", "))
            }
        }
    }

    /// A coordinate of this rank. If `slices`, at least one mode is `_`.
    fn coord(&mut self, rank: usize, slices: bool) -> String {
        let free = self.below(rank);
        let index = |mode| match self.below(2) as i64 {
            _ if slices && (mode == free || self.one_in(4)) => "_".to_owned(),
            index => self.int(index, 2),
        };
        format!("`{}`", tuple((0..rank).map(index).collect()))
    }

    pub fn expression(&mut self) -> String {
        match self.below(20) {
            0 => self.tiled_copy_query(),
            1 => self.tiled_mma_query(),
            2 => self.tensor_operation(),
            3..=6 => self.swizzle_operation(),
            7..=13 => self.binary_operation(),
            _ => self.unary_operation(),
        }
    }

    fn unary_operation(&mut self) -> String {
        let rank = 1 + self.below(3);
        let (any, plain, factor) = (self.layout(rank), self.plain(rank), self.pick(&[2, 2, 4, 8]));
        match self.below(12) {
            0 | 1 => format!("{}({any})", self.pick(&["coalesce", "flatten", "cosize"])),
            2..=4 => {
                // C++ filters a swizzled layout only with a profile, which cute-viz lets one leave
                // out.
                let inverses =
                    ["filter", "right_inverse", "left_inverse", "complement", "nullspace"];
                format!("{}({plain})", self.pick(&inverses))
            }
            5 => {
                let likes = ["make_layout_like", "make_fragment_like", "max_alignment"];
                format!("{}({plain})", self.pick(&likes))
            }
            6 => format!("{}<{factor}>({plain})", self.pick(&["upcast", "downcast"])),
            7 => format!("({any})({})", self.coord(rank, false)),
            8 => format!("slice_and_offset({}, {any})", self.coord(rank, true)),
            9 => format!("complement({plain}, `{}`)", self.int(24 * factor, 3)),
            10 => format!(
                "make_layout({}, {})",
                self.shape(rank),
                self.pick(&["LayoutLeft{}", "LayoutRight{}"])
            ),
            _ => format!("idx2crd(`{}`, {})", self.int(factor + 3, 2), self.shape(rank)),
        }
    }

    fn binary_operation(&mut self) -> String {
        let (rank, other_rank) = (1 + self.below(3), 1 + self.below(2));
        let grouping = self.pick(&["logical", "zipped", "tiled", "flat"]);
        match self.below(12) {
            0..=2 => format!("composition({}, {})", self.layout(rank), self.tiler(rank)),
            3..=5 => format!("{grouping}_divide({}, {})", self.layout(rank), self.tiler(rank)),
            6 | 7 => format!("{grouping}_product({}, {})", self.plain(rank), self.tiler(rank)),
            8 => {
                let product = self.pick(&["blocked_product", "raked_product"]);
                format!("{product}({}, {})", self.plain(other_rank), self.plain(rank))
            }
            9 => {
                let (query, modes) = (self.pick(&["vector", "layout"]), self.modes(rank, &POWERS));
                let [left, right] = [true, false].map(|tidy| self.layout_of(&modes, tidy));
                format!("max_common_{query}(`{left}`, `{right}`)")
            }
            10 => format!("tile_to_shape({}, `(_64,{})`)", self.plain(other_rank), self.int(96, 3)),
            _ => {
                let division = self.pick(&["ceil_div", "shape_div"]);
                format!("{division}({}, {})", self.shape(rank), self.shape(rank))
            }
        }
    }

    fn swizzle_operation(&mut self) -> String {
        let rank = 2 + self.below(2);
        let (swizzled, factor) = (self.swizzled(rank), self.pick(&[2, 4, 8]));
        match self.below(10) {
            0..=3 => format!("slice_and_offset({}, {swizzled})", self.coord(rank, true)),
            4 => format!("{}<{factor}>({swizzled})", self.pick(&["upcast", "downcast"])),
            5 => format!(
                "{}({swizzled})",
                self.pick(&["right_inverse", "left_inverse", "max_alignment"])
            ),
            6 => {
                let modes = self.modes(2, &[4, 8]);
                format!("composition(`{}`, `{}`)", self.layout_of(&modes, true), self.swizzle())
            }
            7 => format!("logical_product({}, {swizzled})", self.plain(1)),
            8 => format!("domain_offset({}, {swizzled})", self.coord(rank, false)),
            _ => format!("max_common_vector({swizzled}, {})", self.plain(rank)),
        }
    }

    /// A tensor of 64 x 64 elements, which every tiled copy and MMA below divides.
    fn tensor(&mut self) -> String {
        let layout = self.pick(&[
            "(_64,_64):(_64,_1)",
            "(_64,_64):(_1,_72)",
            "(_64,_64,_2):(200,_1,_64)",
            "(64,64):(_1,64)",
            "Sw<3,3,3> o _0 o (_64,_64):(_64,_1)",
            "Sw<2,2,3> o _0 o (_64,(_32,_2)):(_32,(_1,_2048))",
            "Sw<2,3,3> o _0 o ((_32,_2),_64):((_1,_2048),_32)",
        ]);
        match self.below(5) {
            0 => "make_identity_tensor(`(_64,64)`)".into(),
            1 => format!("make_tensor(make_smem_ptr<half_t>(nullptr), `{layout}`)"),
            _ => format!("make_tensor(counting_iterator<int>(0), `{layout}`)"),
        }
    }

    fn thread(&mut self) -> String {
        let thread = self.below(32) as i64;
        format!("`{}`", self.int(thread, 2))
    }

    fn tensor_operation(&mut self) -> String {
        let (tensor, rows, columns) = (self.tensor(), self.pick(&[4, 8, 16]), self.pick(&[8, 32]));
        match self.below(3) {
            0 => format!("local_tile({tensor}, `(_{rows},_{columns})`, {})", self.coord(2, true)),
            1 => format!(
                "local_partition({tensor}, `(_{rows},_{columns}):(_{columns},_1)`, {})",
                self.thread()
            ),
            _ => {
                let (element, layout) =
                    (self.pick(&["uint8_t", "uint32_t", "uint128_t"]), self.plain(2));
                format!("recast<{element}>(make_tensor(make_gmem_ptr<half_t>(nullptr), {layout}))")
            }
        }
    }

    fn tiled_mma(&mut self) -> String {
        let op = self.pick(&[
            "UniversalFMA<float>",
            "SM70_8x8x4_F32F16F16F32_NT",
            "SM80_16x8x8_F32TF32TF32F32_TN",
            "SM80_16x8x16_F32F16F16F32_TN",
            "SM80_16x8x16_F16F16F16F16_TN",
            "SM80_16x8x32_S32S8S8S32_TN",
        ]);
        let atoms =
            self.pick(&["(_2,_2):(_1,_2)", "(_2,_1,_1):(_1,_0,_0)", "(_2,_2,_2):(_2,_1,_4)"]);
        let rows = self.pick(&["_", "`_32`", "`_64`", "`(_16,_2,_2):(_1,_32,_16)`"]);
        let columns = self.pick(&["_", "`_32`", "`(_2,_4,_4):(_1,_8,_2)`"]);
        format!("make_tiled_mma({op}{{}}, `{atoms}`, make_tile({rows}, {columns}, _))")
    }

    fn tiled_mma_query(&mut self) -> String {
        let (mma, operand) = (self.tiled_mma(), self.pick(&["A", "B", "C"]));
        let slice = format!("{mma}.get_slice({})", self.thread());
        match self.below(6) {
            0 => slice,
            1 => format!("{mma}.get_layout{operand}_TV()"),
            2 => format!("{slice}.partition_fragment_{operand}({}).layout()", self.tensor()),
            3 => {
                let op = self.pick(&["SM75_U32x2_LDSM_N", "SM75_U16x4_LDSM_T", "DefaultCopy"]);
                let copy = format!("make_tiled_copy_{operand}(Copy_Atom<{op}, half_t>{{}}, {mma})");
                let fragment = format!("{slice}.partition_fragment_{operand}({})", self.tensor());
                format!("{copy}.get_slice(0).retile_D({fragment}).layout()")
            }
            _ => format!("{slice}.partition_{operand}({})", self.tensor()),
        }
    }

    fn tiled_copy_query(&mut self) -> String {
        let op = self.pick(&[
            "UniversalCopy<uint32_t>",
            "UniversalCopy<uint128_t>",
            "AutoVectorizingCopy",
            "SM80_CP_ASYNC_CACHEALWAYS<uint64_t>",
            "SM75_U32x4_LDSM_N",
            "SM90_U16x4_STSM_T",
        ]);
        let threads = self.pick(&["(_8,_4):(_4,_1)", "(_4,_8):(_1,_4)", "(_16,_4):(_1,_16)"]);
        let values = self.pick(&["(_1,_8):(_0,_1)", "(_4,_2):(_1,_4)", "(_2,_4):(_4,_1)"]);
        let copy = format!("make_tiled_copy(Copy_Atom<{op}, half_t>{{}}, `{threads}`, `{values}`)");
        let (side, slice) =
            (self.pick(&["S", "D"]), format!("{copy}.get_slice({})", self.thread()));
        match self.below(6) {
            0 => copy,
            1 => format!("{copy}.get_layout{side}_TV()"),
            2 => {
                let [from, to] = ["gmem", "smem"].map(|space| {
                    let strides =
                        self.pick(&["(_64,_1)", "(_64,_1)", "(_1,_64)", "(64,_1)", "(_64,1)"]);
                    format!("make_tensor(make_{space}_ptr<half_t>(nullptr), `(_64,_64):{strides}`)")
                });
                format!("copy({copy}, {slice}.partition_S({from}), {slice}.partition_D({to}))")
            }
            _ => format!("{slice}.partition_{side}({})", self.tensor()),
        }
    }
}

/// A tuple, except that one item stands bare.
fn tuple(mut items: Vec<String>) -> String {
    if items.len() == 1 { items.remove(0) } else { format!("({})", items.join(",")) }
}

fn nest(modes: &Modes, leaves: Vec<String>) -> String {
    let mut leaves = leaves.into_iter();
    tuple(modes.iter().map(|mode| tuple(leaves.by_ref().take(mode.len()).collect())).collect())
}
