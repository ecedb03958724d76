//! Programs for each family of the DSL's names. Each binds `R`.

use super::Grammar;

/// A rule of the grammar, and the architecture that it is traced for.
pub const FAMILIES: &[(&str, &str)] = &[
    ("modes", "sm_90a"),
    ("tuples", "sm_90a"),
    ("algebra", "sm_90a"),
    ("swizzles", "sm_90a"),
    ("tiles", "sm_90a"),
    ("registers", "sm_90a"),
    ("storage", "sm_90a"),
    ("copies", "sm_90a"),
    ("warpmma", "sm_90a"),
    ("hoppersmem", "sm_90a"),
    ("hoppermma", "sm_90a"),
    ("hoppertma", "sm_90a"),
    ("bytecopies", "sm_100a"),
    ("blackwellsmem", "sm_100a"),
    ("blackwellmma", "sm_100a"),
    ("blackwelltma", "sm_100a"),
    ("tmem", "sm_100a"),
    ("epilogue", "sm_100a"),
    ("scales", "sm_100a"),
];

pub const PRELUDE: &str = "\
import cutlass
import cutlass.cute as cute
import cutlass.utils as utils
import cutlass.utils.hopper_helpers as sm90
import cutlass.utils.blackwell_helpers as sm100
import cutlass.utils.blockscaled_layout as scaled
from cutlass import Float16, BFloat16, Float32, TFloat32, Int8, Int32, Int64, Float8E4M3FN, Float8E5M2
from cutlass import Float4E2M1FN, Float6E3M2FN, Float8E8M0FNU
from cutlass.cute.nvgpu import cpasync, tcgen05, warp, warpgroup
ROW, COL = utils.LayoutEnum.ROW_MAJOR, utils.LayoutEnum.COL_MAJOR
K, MN = cute.nvgpu.OperandMajorMode.K, cute.nvgpu.OperandMajorMode.MN
def pointer(space, dtype): return cute.make_ptr(dtype, 0, space, assumed_align=1024)
def gmem(layout, dtype=Float16): return cute.make_tensor(pointer(cutlass.AddressSpace.gmem, dtype), layout)
def whole(layout, dtype=Float16): return cute.make_tensor(pointer(cutlass.AddressSpace.smem, dtype), layout)
def split(layout, dtype): return utils.SmemAllocator().allocate_tensor(dtype, layout.outer, 1024, layout.inner)
def swizzled(b, m, s, layout): return cute.make_composed_layout(cute.make_swizzle(b, m, s), 0, layout)
def groups(count): return tcgen05.CtaGroup.TWO if count == 2 else tcgen05.CtaGroup.ONE
coords = cute.make_identity_tensor
";

#[rustfmt::skip]
pub const GRAMMAR: Grammar = &[
    ("n", &["1", "2", "2", "3", "4", "4", "6", "8"]),
    ("p", &["1", "2", "4", "8"]),
    ("two", &["1", "2"]),
    ("i", &["0", "1", "2"]),
    ("bit", &["0", "1"]),
    ("bool", &["False", "True"]),
    ("big", &["32", "64", "64", "128", "128", "256"]),
    ("odd", &["8", "16", "24", "32", "48", "64", "80", "96", "128", "160", "192", "256"]),
    ("thread", &["0", "1", "5", "18", "31"]),
    ("late", &["0", "7", "37", "70", "127"]),
    ("free", &["None", "None", "0", "1"]),
    ("order", &["(0, 1)", "(1, 0)"]),
    ("orders", &["(0, 1, 2)", "(1, 0, 2)", "(2, 0, 1)", "(1, 2, 0)"]),
    ("major", &["K", "MN"]),
    ("enum", &["ROW", "COL"]),
    ("half", &["Float16", "BFloat16"]),
    ("type", &["Float16", "BFloat16", "Float32", "Float8E4M3FN", "Int8"]),
    ("anytype", &["$type", "$type", "$type", "Float4E2M1FN", "TFloat32", "Int64"]),
    ("matrix", &["cute.make_ordered_layout(($n, $n), $order)", "cute.make_ordered_layout(($p, ($p, $n)), $order)", "cute.make_layout(($p, $n), stride=($big, $two))"]),
    ("cube", &["cute.make_ordered_layout((2 * $n, (2, $n), 2 * $n), $orders)", "cute.make_ordered_layout(((2, $p), 4, (3, 2)), (($i, 7), 3, (5, 4)))", "cute.make_layout((2, 3, 4), stride=($i, $big, 0))"]),
    ("tile", &["cute.make_ordered_layout(($big, $big), $order)"]),
    ("tiler", &["($p, $p)", "($n,)", "(cute.make_layout($p, stride=$two), $p)", "($p, cute.make_layout((2, 2), stride=(1, 4)))"]),

    ("modes", &["a = $cube\nR = $onmodes"]),
    ("onmodes", &[
        "cute.slice_(a, ($free, $free, None))", "gmem(a)[$free, None, $free]", "coords(a.shape)[None, $free, $free]",
        "cute.dice(a, (1, $free, $free))", "cute.select(a, mode=[$i, $n])", "cute.get(a, mode=[$i]), a[$i]",
        "cute.group_modes(a, $i - $i, $n - 1)", "cute.group_modes(gmem(a), -$two - 1)", "cute.flatten(a)",
        "cute.append(a, cute.make_layout($n)), cute.prepend(a, cute.make_layout($n), up_to_rank=5)",
        "cute.append_ones(gmem(a), $n)", "cute.size(a, mode=[$i]), cute.cosize(a), cute.rank(a, mode=[$i]), cute.depth(a)",
        "a($n), a((1, $bit, 1)), cute.crd2idx((1, 1, 0), a), cute.idx2crd($n, a.shape)", "cute.slice_and_offset((1, None, $free), a)",
        "coords(a.shape)[$n], cute.size_in_bytes($anytype, a), gmem(a).leading_dim",
    ]),
    ("tuples", &["s = (2 * $n, ($n, $p), $n)\nR = $ontuples"]),
    ("ontuples", &[
        "cute.product(s), cute.product_each(s), cute.product_like(s, (1, 1, 1))", "cute.ceil_div(($odd, $odd, $n), ($n, $big))",
        "cute.ceil_div($odd, $n), cute.round_up(($odd, $n), ($n, $p))", "cute.shape_div(($big, $p), 2 * $p)", "cute.ceil_div(($big, $n), $p)",
        "cute.repeat($n, $n), cute.repeat_as_tuple(1, $two), cute.repeat_like(None, s)", "cute.flatten_to_tuple(s), cute.front(s)",
        "cute.slice_(s, ($free, None, $free)), cute.dice(s, (1, $free, $free))", "cute.select(s, [$i, $i]), cute.group_modes(s, $bit, 2)",
        "cute.append(s, 7, up_to_rank=$n), cute.unflatten((1, 2, 3, 4), s)", "cute.is_congruent(s, (1, $n, 1)), cute.is_weakly_congruent((1, 1, 1), s)",
    ]),
    ("divide", &["logical_divide", "zipped_divide", "tiled_divide", "flat_divide"]),
    ("product", &["logical_product", "zipped_product", "tiled_product", "flat_product", "blocked_product", "raked_product"]),
    ("algebra", &[
        "R = cute.$divide($tile, $tiler)", "R = cute.$divide($matrix, $tiler)", "R = cute.$divide($tile, cute.make_layout(($p, $p)))",
        "R = cute.$product($matrix, cute.make_ordered_layout(($n, $n), $order))", "R = cute.$product($matrix, cute.make_layout($n))",
        "R = cute.composition($tile, $tiler)", "R = cute.composition($matrix, $matrix)",
        "R = cute.coalesce($cube), cute.coalesce($cube, target_profile=(1, 1, 1))", "R = cute.filter($cube), cute.filter_zeros($cube)",
        "R = cute.complement($matrix, 8 * $big)", "R = cute.right_inverse($matrix), cute.left_inverse($tile)",
        "R = cute.tile_to_shape($matrix, ($odd, $odd, $n), $orders)", "R = cute.recast_layout(8 * $p, 16, $tile)",
        "R = cute.make_layout_tv(cute.make_ordered_layout((4 * $p, $p), $order), cute.make_ordered_layout(($p, $p), $order))",
    ]),
    ("swizzles", &["a = swizzled($i + $bit, 2 + $i, 3, cute.make_ordered_layout((8, $big), (1, 0)))\nb = cute.tile_to_shape(a, ($big, 256, $n), $orders)\nR = $onswizzled"]),
    ("onswizzled", &[
        "b, b.inner, b.outer, b.offset", "cute.slice_(b, (None, None, $bit))", "cute.slice_(a, ($n, None))", "cute.slice_(a, (None, $odd))",
        "b(($n, $odd, 0))", "cute.select(b, [1, 0]), cute.group_modes(b, 0, 2)", "cute.recast_layout(8 * $p, 16, a)", "cute.$divide(b, (8, 8 * $p))",
        "whole(b)[None, None, 0], split(b, $type)[$n, None, 0]", "cute.recast_tensor(whole(a), $type), cute.recast_tensor(split(a, Float16), $type)",
        "cute.make_tensor(cute.recast_ptr(split(a, Float16).iterator, dtype=$type), a.outer)", "cute.local_tile(whole(a), (4, 16), ($bit, $bit))",
    ]),
    ("tensor", &["gmem($tile)", "coords(($big, $big))"]),
    ("tiles", &[
        "R = cute.local_tile($tensor, (16, 8 * $two), ($free, $free))", "R = cute.local_tile($tensor, (16,), ($free, $free))",
        "R = cute.local_tile($tensor, (16, 32, 8), ($free, 0, $free), proj=(1, None, 1))", "R = cute.local_tile(coords((64, 64, $n)), (16, 8), ($free, $free, $free))",
        "R = cute.local_tile(coords((64, 64, 2)), (16, 8), (0, 1))", "R = cute.local_tile(coords((64, 64, 2)), (16, 32, 8), (1, 0, None, $free), (None, 1, 1))",
        "R = cute.local_partition($tensor, cute.make_ordered_layout((4 * $two, 8), $order), $thread)", "R = cute.domain_offset(($n, $odd), $tensor)",
        "R = cute.$divide($tensor, $tiler)", "R = utils.LayoutEnum.from_tensor(gmem($tile)).is_m_major_c()",
    ]),
    ("registers", &[
        "R = cute.make_fragment_like($cube), cute.make_fragment_like($matrix, $type)", "R = cute.make_fragment_like(gmem($cube)), cute.make_layout_like($cube)",
        "R = cute.make_rmem_tensor_like($tensor, $type)", "R = cute.make_rmem_tensor(($n, ($n, 2)), cutlass.Boolean), cute.make_rmem_tensor($matrix, $anytype)",
        "R = cute.recast_tensor(cute.make_rmem_tensor((4 * $p, $n), $type), $type)",
    ]),
    ("field", &["$type", "Int64", "cute.struct.MemRange[$anytype, $odd + $n]", "cute.struct.Align[cute.struct.MemRange[$type, $odd], 16 * $p]"]),
    ("storage", &["@cute.struct\nclass S:\n    a: $field\n    b: cute.struct.MemRange[$type, 512]\n    c: $field\n    d: $field\ns = utils.SmemAllocator().allocate(S)\nR = S.size_in_bytes(), S.__alignof__(), s.b.get_tensor($matrix, swizzle=cute.make_swizzle($i, 4, 3)), utils.get_smem_capacity_in_bytes()"]),

    ("copyatom", &[
        "cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), t)", "cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), t, num_bits_per_copy=16 * $p)",
        "cute.make_copy_atom(cpasync.CopyG2SOp(), t, num_bits_per_copy=64 * $two)", "cute.make_copy_atom(cpasync.CopyG2SOp(cute.nvgpu.LoadCacheMode.GLOBAL), t, num_bits_per_copy=128)", "$matrixatom",
    ]),
    ("matrixatom", &["cute.make_copy_atom(warp.LdMatrix8x8x16bOp($bool, $p), t)", "cute.make_copy_atom(warp.StMatrix8x8x16bOp(transpose=$bool, num_matrices=2 * $two), t)"]),
    ("side", &["partition_S", "partition_D"]),
    ("copies", &["t = $type\natom = $copyatom\nc = cute.make_tiled_copy_tv(atom, cute.make_ordered_layout((8 * $two, 4), $order), cute.make_ordered_layout(($two, 2 * $p), (1, 0)))\nR = $oncopy"]),
    ("oncopy", &[
        "atom.thr_id, atom.layout_src_tv, atom.layout_dst_tv", "c.size, c.tiler_mn, c.layout_tv_tiled, c.layout_src_tv_tiled, c.layout_dst_tv_tiled",
        "c.get_slice($thread).$side(coords((64, 128, $two)))", "c.get_slice($thread).$side(gmem(cute.make_ordered_layout((64, 128), $order), t))",
        "c.get_slice($thread).$side(whole(cute.tile_to_shape(swizzled(3, 3, 3, cute.make_layout((8, 64), stride=(64, 1))), (64, 128), (0, 1)), t))",
    ]),
    ("byteop", &["LdMatrix8x16x8bOp(False, $p)", "LdMatrix8x16x8bOp($bool, 2, 4)", "LdMatrix16x8x8bOp(True, $p)", "StMatrix16x8x8bOp(True, $p)", "LdMatrix16x16x8bOp(True, $two)"]),
    ("bytecopies", &["atom = cute.make_copy_atom(warp.$byteop, Int8)\nc = cute.make_tiled_copy_tv(atom, cute.make_layout((8, 4), stride=(4, 1)), cute.make_layout((4, 4)))\nR = atom.layout_src_tv, atom.layout_dst_tv, c.get_slice($thread).$side(coords((64, 64)))"]),
    ("warpop", &[
        "warp.MmaF16BF16Op($half, Float32, (16, 8, 8 * $two))", "warp.MmaF16BF16Op($half, Float16, (16, 8, 16))", "warp.MmaTF32Op((16, 8, 4 * $two))",
        "warp.MmaFP8Op(Float8E5M2, Float32, (16, 8, 16 * $two))", "cute.nvgpu.MmaUniversalOp(Float32)",
    ]),
    ("permutation", &["None", "(64, 32, 32)", "(cute.make_layout((16, 2, 2), stride=(1, 32, 16)), 32, None)"]),
    ("warpmma", &["m = cute.make_tiled_mma($warpop, cute.make_ordered_layout(($two, $two, 1), $orders), $permutation)\nown = m.get_slice($thread)\nt = Float16\nR = $onmma"]),
    ("onmma", &[
        "m.size, m.thr_id, m.shape_mnk, m.thr_layout_vmnk, m.permutation_mnk, m.get_tile_size($i), m.tv_layout_A, m.tv_layout_B, m.tv_layout_C",
        "m.tv_layout_A_tiled, m.tv_layout_B_tiled, m.tv_layout_C_tiled", "own.partition_A($tensor), own.partition_B($tensor), own.partition_C($tensor)",
        "m.partition_shape_A((128, $big)), m.partition_shape_B(($big, 64, 2)), m.make_fragment_C(m.partition_shape_C((128, $big)))",
        "m.make_fragment_A(own.partition_A(gmem($tile))).layout, m.make_fragment_B(own.partition_B(gmem($tile))).layout",
        "m.make_fragment_B(m.get_slice(Int32($thread)).partition_B(whole(cute.tile_to_shape(swizzled(3, 3, 3, cute.make_layout((8, 64), stride=(64, 1))), (64, $big), $order)))).layout",
        "cute.make_tiled_copy_A($matrixatom, m).get_slice($thread).$side(coords((128, 64)))", "cute.make_tiled_copy_B($copyatom, m).get_slice($thread).$side(coords((128, 64)))",
        "cute.make_tiled_copy_C($copyatom, m).retile(m.make_fragment_C(m.partition_shape_C((128, 64))))",
    ]),

    ("kind", &["K_INTER", "K_SW32", "K_SW64", "K_SW128", "MN_INTER", "MN_SW32", "MN_SW64", "MN_SW128"]),
    ("hoppersmem", &[
        "R = warpgroup.make_smem_layout_atom(warpgroup.SmemLayoutAtomKind.$kind, $anytype)", "R = sm90.get_smem_layout_atom($enum, $anytype, $odd)",
        "R = sm90.make_smem_layout_a($enum, ($odd, 64, $odd), $type, $n)", "R = sm90.make_smem_layout_b($enum, (64, $odd, $big), $anytype, $n)",
        "R = cute.slice_(sm90.make_smem_layout_b($enum, (64, $odd, $odd), $type, 3), (None, None, $i))",
        "t = $type\nR = sm90.make_smem_layout_epi(t, $enum, sm90.compute_tile_shape_or_override(($big, $odd, 64), t, $bool), $n)",
        "R = sm90.make_smem_layout_epi($type, $enum, (64, 32), 2, ($big, $big, $n), $orders)",
    ]),
    ("hopperinput", &["t, major, sums = $half, $major, Float32", "t, major, sums = Float16, $major, Float16", "t, major, sums = Float8E4M3FN, K, Float32", "t, major, sums = Int8, K, Int32"]),
    ("hoppermma", &["$hopperinput\nn, order = $odd, ROW if major == K else COL\nm = sm90.make_trivial_tiled_mma(t, t, K, major, sums, ($two, 1, 1), (64, n), warpgroup.OperandSource.$source)\nown = m.get_slice($late)\nb = sm90.make_smem_layout_b(order, (128, n, 128), t, $n)\nR = $onwgmma"]),
    ("source", &["SMEM", "RMEM"]),
    ("onwgmma", &[
        "m.shape_mnk, m.tv_layout_A, m.tv_layout_B, m.tv_layout_C, m.tv_layout_C_tiled", "own.partition_B(split(b, t)), m.make_fragment_B(own.partition_B(split(b, t)))",
        "m.make_fragment_A(own.partition_A(split(sm90.make_smem_layout_a(ROW, (128, n, 128), t, 2), t))).layout", "m.make_fragment_B(own.partition_B(whole(b, t)))",
        "own.partition_C(coords((128, n))), m.make_fragment_C(m.partition_shape_C((128, n)))",
        "cute.make_tiled_copy_S(sm90.get_smem_store_op($enum, $type, sums), cute.make_tiled_copy_C_atom(cute.make_copy_atom(warp.StMatrix8x8x16bOp($bool, 4), Float16), m)).get_slice($late).$side(coords((128, 64)))",
    ]),
    ("hoppertma", &["t, order, rows, k, sharers = $type, $enum, $big, $big, $two\ntile = sm90.make_smem_layout_a(order, (rows, 64, k), t, $n)\ng = gmem(cute.make_ordered_layout((512, 1024, $two), (1, 0, 2) if order == ROW else (0, 1, 2)), t)\nop = cpasync.CopyBulkTensorTileG2SMulticastOp() if sharers == 2 else cpasync.$tmaop()\natom, c = cpasync.make_tiled_tma_atom(op, g, $stage, (rows, k), sharers)\nR = atom.layout_src_tv, c, cpasync.tma_partition(atom, sharers - 1, cute.make_layout(sharers), cute.group_modes(split(tile, t), 0, 2), cute.group_modes(cute.local_tile(c, (rows, k), (1, None, $free)), 0, 2))"]),
    ("tmaop", &["CopyBulkTensorTileG2SOp", "CopyBulkTensorTileS2GOp"]),
    ("stage", &["tile", "cute.slice_(tile, (None, None, 0))"]),

    ("blackwellinput", &["t, sums = $half, Float32", "t, sums = Float16, Float16", "t, sums = TFloat32, Float32", "t, sums = Float8E4M3FN, Float32", "t, sums = Int8, Int32"]),
    ("umma", &["$blackwellinput\nblocks, a_major, b_major = $two, $major, $major\nmnk = (64 * $two * blocks, $odd, $big)\nm = sm100.make_trivial_tiled_mma(t, a_major, b_major, sums, groups(blocks), mnk[:2], tcgen05.OperandSource.$where)"]),
    ("where", &["SMEM", "SMEM", "SMEM", "TMEM"]),
    ("blackwellsmem", &[
        "$umma\nR = sm100.make_smem_layout_a(m, mnk, t, $n)", "$umma\nR = cute.slice_(sm100.make_smem_layout_b(m, mnk, t, 3), (None, None, None, $i))",
        "R = tcgen05.make_smem_layout_atom(tcgen05.SmemLayoutAtomKind.$kind, $anytype), sm100.get_smem_layout_atom_ab($major, $anytype, ($odd, $odd))",
        "R = sm100.make_smem_layout($major, ($odd, $big), $type, $n)",
        "R = tcgen05.tile_to_mma_shape(tcgen05.make_smem_layout_atom(tcgen05.SmemLayoutAtomKind.$kind, Float16), ((128, 16), $two, 4, $n), order=$orders)",
    ]),
    ("blackwellmma", &["$umma\nown = m.get_slice(blocks - 1)\nR = $onumma"]),
    ("onumma", &[
        "m.thr_id, m.shape_mnk, m.thr_layout_vmnk, m.tv_layout_A, m.tv_layout_B, m.tv_layout_C, m.op.a_major_mode", "m.tv_layout_A_tiled, m.tv_layout_C_tiled",
        "own.partition_A(coords((mnk[0], mnk[2], 2))), own.partition_C(gmem(cute.make_layout(mnk[:2])))", "m.make_fragment_B(split(sm100.make_smem_layout_b(m, mnk, t, 2), t))",
        "m.make_fragment_C(cute.append(m.partition_shape_C(mnk[:2]), $two))", "m.make_fragment_C(m.partition_shape_C((2 * mnk[0], mnk[1])))",
        "m.make_fragment_A(split(sm100.make_smem_layout_a(m, mnk, t, 2), t)).layout", "utils.get_num_tmem_alloc_cols(m.make_fragment_C(cute.append(m.partition_shape_C(mnk[:2]), $two)))",
    ]),
    ("blackwelltma", &[
        "$umma\n$cluster\ntile = sm100.make_smem_layout_a(m, mnk, t, 2)\ng = gmem(cute.make_ordered_layout((1024, 512, $two), (1, 0, 2) if a_major == K else (0, 1, 2)), t)\natom, c = cute.nvgpu.make_tiled_tma_atom_A(sm100.cluster_shape_to_tma_atom_A(shape, m.thr_id), g, cute.slice_(tile, (None, None, None, 0)), mnk, m, cluster.shape)\npart, sharers = m.get_slice(blocks - 1).partition_A(cute.local_tile(c, (mnk[0], mnk[2]), (None, None, 0))), cluster.shape[2]\n$cut",
        "$umma\n$cluster\ntile = sm100.make_smem_layout_b(m, mnk, t, 2)\ng = gmem(cute.make_ordered_layout((3840, 512, $two), (1, 0, 2) if b_major == K else (0, 1, 2)), t)\natom, c = cute.nvgpu.make_tiled_tma_atom_B(sm100.cluster_shape_to_tma_atom_B(shape, m.thr_id), g, tile, mnk, m, cluster.shape)\npart, sharers = m.get_slice(0).partition_B(cute.local_tile(c, mnk[1:], (None, None, None))), cluster.shape[1]\n$cut",
    ]),
    ("cluster", &["shape = (blocks * $two, $two, 1)\ncluster = cute.tiled_divide(cute.make_layout(shape), (m.thr_id.shape,))"]),
    ("cut", &["R = atom.layout_src_tv, c, cpasync.tma_partition(atom, sharers - 1, cute.make_layout(sharers), cute.group_modes(split(tile, t), 0, 3), cute.group_modes(part, 0, 3))"]),
    ("tmemshape", &["32x32b", "16x64b", "16x128b", "16x256b", "16x32bx2"]),
    ("tmemop", &["Ld$tmemshapeOp(tcgen05.Repetition(2 * $p))", "St$tmemshapeOp(tcgen05.Repetition.x$p)", "Ld$tmemshapeOp(tcgen05.Repetition.x$p, tcgen05.Pack.PACK_16b_IN_32b)"]),
    ("tmem", &["t, rows = $sums, 64 * $two\nm = sm100.make_trivial_tiled_mma(Float16, K, K, t, groups(1), (rows, 128))\nsums = m.make_fragment_C(m.partition_shape_C((rows, 128)))[(None, None), 0, 0]\natom = cute.make_copy_atom(tcgen05.$tmemop, t)\n$ontmem"]),
    ("sums", &["Float32", "Float32", "Float32", "Float32", "Float16"]),
    ("ontmem", &[
        "R = atom.thr_id, atom.layout_src_tv, atom.layout_dst_tv",
        "c = tcgen05.make_tmem_copy(atom, sums)\nR = c.tiler_mn, c.layout_tv_tiled, c.get_slice($late).$side(sums), c.get_slice($late).$side(coords((rows, 128)))",
    ]),
    ("epilogue", &["t, sums, order, blocks, rows, n = $result, $sums, $enum, $two, 64 * $two, $odd\ntile = sm100.compute_epilogue_tile_shape((rows, n, 64), blocks == 2, order, t$addend)\n$onepilogue"]),
    ("result", &["$type", "Float16", "Float16", "$type", "Float4E2M1FN", "Float6E3M2FN"]),
    ("addend", &["", "", ", layout_c=$enum, elem_ty_c=$type"]),
    ("onepilogue", &[
        "R = tile, sm100.make_smem_layout_epi(t, order, tile, $n)",
        "m = sm100.make_trivial_tiled_mma(Float16, K, K, sums, groups(blocks), (rows * blocks, n))\ntiles = cute.flat_divide(m.make_fragment_C(m.partition_shape_C((rows * blocks, n)))[(None, None), 0, 0], tile)\nload = tcgen05.make_tmem_copy(sm100.get_tmem_load_op((rows, n, 64), order, t, sums, tile, blocks == 2), tiles[None, None, 0, 0])\nstore = cute.make_tiled_copy_D(sm100.get_smem_store_op(order, t, sums, load), load)\nR = load.layout_dst_tv, load.get_slice($late).partition_S(tiles), store.layout_src_tv, store.get_slice($late).partition_D(coords((rows, n)))",
    ]),
    ("scaling", &["t, sf, vector = Float8E4M3FN, Float8E8M0FNU, 32", "t, sf, vector = Float4E2M1FN, Float8E8M0FNU, 16 * $two", "t, sf, vector = Float4E2M1FN, Float8E4M3FN, 16"]),
    ("scales", &[
        "R = scaled.tile_atom_to_shape_SF((4 * $odd, 4 * $odd, $n), 16 * $two), scaled.make_smem_layout_sf((128 * $two, 128 * $two), 16 * $two, $n)",
        "$scaledmma\nsmem = scaled.make_smem_layout_sfa(m, mnk, vector, $n)\nR = smem, scaled.make_tmem_layout_sfa(m, mnk, vector, cute.slice_(smem, (None, None, None, 0))), sm100.make_smem_layout_a(m, mnk, t, 2)",
        "$scaledmma\nsmem = scaled.make_smem_layout_sfb(m, mnk, vector, $n)\nR = smem, scaled.make_tmem_layout_sfb(m, mnk, vector, cute.slice_(smem, (None, None, None, 0))), m.tv_layout_B",
        "$scaledmma\nsmem = scaled.make_smem_layout_sfa(m, mnk, vector, 2)\ntmem = cute.make_tensor(pointer(cutlass.AddressSpace.tmem, sf), scaled.make_tmem_layout_sfa(m, mnk, vector, cute.slice_(smem, (None, None, None, 0))))\nc = tcgen05.make_s2t_copy(cute.make_copy_atom(tcgen05.Cp4x32x128bOp(groups(blocks)), sf), cute.filter_zeros(tmem))\npart = c.get_slice(0).partition_S(cute.filter_zeros(whole(smem, sf)))\nR = part, c.get_slice(0).partition_D(cute.filter_zeros(tmem)), tcgen05.get_s2t_smem_desc_tensor(c, part)",
    ]),
    ("scaledmma", &["$scaling\nblocks = $two\nmnk = (128 * $blocks, 64 * ($two + $i), 128 * $two * $two)\nm = sm100.make_blockscaled_trivial_tiled_mma(t, K, K, sf, vector, groups(blocks), mnk[:2])"]),
    ("blocks", &["blocks", "blocks", "blocks", "1"]),
];
