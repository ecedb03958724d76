//! Laws that hold for every atom and every tiling.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::algebra::{Offset, OffsetMap, Order, Shape, Swizzle, make_ordered_layout};

fn offsets(layout: impl Into<AnyLayout>) -> Vec<i64> {
    let map = OffsetMap::new(&layout.into()).unwrap();
    (0..map.size()).map(|index| map.at(index)).collect()
}

/// How often each of `0..size` occurs, if all occur equally often.
fn even_cover(offsets: impl IntoIterator<Item = i64>, size: i64) -> Option<usize> {
    let mut counts = vec![0; size as usize];
    for offset in offsets {
        *counts.get_mut(usize::try_from(offset).ok()?)? += 1;
    }
    counts.iter().all(|&count| count == counts[0]).then_some(counts[0])
}

fn grid(extents: [i64; 2], row_major: bool) -> Layout {
    let order = if row_major { Order::RowMajor } else { Order::ColumnMajor };
    make_ordered_layout(&Shape::fixed(&extents), &order).unwrap()
}

/// A tensor of the offsets `0..rows * columns`, in some order.
fn counting([rows, columns]: [i64; 2], row_major: bool, swizzled: bool) -> Tensor {
    let swizzle = Swizzle::new(if swizzled { 2 } else { 0 }, 1, 2).unwrap();
    let layout = AnyLayout::simplified(swizzle, Offset::ZERO, grid([rows, columns], row_major));
    Tensor::new(Engine::Counting(0), layout).unwrap()
}

fn elements(tensor: &Tensor) -> Vec<i64> {
    offsets(tensor.offsets().unwrap())
}

/// An MMA with some arguments that its parameters accept.
fn instance(listing: &Listing) -> MmaAtom {
    let required = listing.parameters.split('[').next().unwrap_or_default();
    let with = |input: &str| {
        let argument = |parameter| match parameter {
            "A" | "B" | "D" => TemplateArg::Type(element(input)),
            "C" | "ScaleFactor" => TemplateArg::Type(element("float")),
            "M" if listing.name.contains("2x1SM") => TemplateArg::Int(256),
            "M" => TemplateArg::Int(128),
            "MajorA" | "MajorB" => TemplateArg::Major(Major::K),
            _ => TemplateArg::Int(32),
        };
        let args: Vec<_> = required.split_terminator(", ").map(argument).collect();
        MmaAtom::named(&listing.name, &args)?.ok()
    };
    let atom = ["e2m1", "e4m3", "f16", "tf32"].into_iter().find_map(with);
    atom.unwrap_or_else(|| panic!("{} is listed, but cannot be named", listing.name))
}

fn copy_atom(name: &str) -> CopyAtom {
    let args = name.contains("Universal").then(|| TemplateArg::Type(element("u32")));
    CopyAtom::new(CopyOp::named(name, args.as_slice()).unwrap().unwrap(), element("f16")).unwrap()
}

#[test]
fn every_mma_holds_each_element_of_its_operands_equally_often() {
    // A wgmma's layouts depend on N in one way, so two widths stand for all.
    let sampled = |listing: &Listing| {
        !listing.name.contains("_64x")
            || ["_64x8x", "_64x48x"].iter().any(|n| listing.name.contains(n))
    };
    let listings: Vec<_> = MmaAtom::listings().into_iter().filter(sampled).collect();
    assert!(listings.len() > 300);
    for listing in listings {
        let atom = instance(&listing);
        for operand in Operand::ALL {
            let own = atom.operand(operand);
            assert_eq!(mode_size(&own.values, 0).unwrap(), atom.threads.size().unwrap());
            let size = operand.axes().map(|axis| atom.shape_mnk[axis]).iter().product();
            let cover = even_cover(offsets(algebra::filter(&own.values).unwrap()), size);
            let overlaps = operand == Operand::B && atom.caveat == Some(Caveat::OverlappingB);
            assert_eq!(cover, (!overlaps).then_some(1), "{operand} of {}", listing.name);
        }
    }
}

#[test]
fn every_copy_writes_the_bits_that_it_reads() {
    let mut listings = CopyOp::listings();
    listings.retain(|listing| listing.parameters.is_empty());
    assert!(listings.len() > 150);
    for listing in listings {
        let op = CopyOp::named(&listing.name, &[]).unwrap().unwrap();
        // tcgen05.cp repeats rows, or leaves some out.
        if matches!(op.as_tmem(), Some(TmemCopy::FromShared(_))) {
            continue;
        }
        let size = algebra::filter(&op.port(op.reference).bits).unwrap().size().unwrap().value();
        for side in [Side::Source, Side::Destination] {
            let distinct = algebra::filter(&op.port(side).bits).unwrap();
            assert_eq!(even_cover(offsets(distinct), size), Some(1), "{side} of {op}");
        }
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 48,
        rng_seed: RngSeed::Fixed(0x5eed),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_tiled_copys_partitions_cover_the_tensor_once(
        op in select(&["UniversalCopy", "DefaultCopy", "SM75_U32x4_LDSM_N", "SM90_U16x8_STSM_T"][..]),
        threads in select(&[[32, 1], [8, 4], [4, 16]][..]),
        values in select(&[[1, 8], [4, 2], [2, 8]][..]),
        repeats in [1..3_i64, 1..3_i64],
        [by_rows, row_major, swizzled] in any::<[bool; 3]>(),
    ) {
        let copy = TiledCopy::from_grid(copy_atom(op), &grid(threads, by_rows), &grid(values, false)).unwrap();
        let extents = [0, 1].map(|mode| threads[mode] * values[mode] * repeats[mode]);
        let tensor = counting(extents, row_major, swizzled);
        for side in [Side::Source, Side::Destination] {
            let part = |thread| elements(&copy.partition(side, &tensor, Int::runtime(thread)).unwrap());
            let all = (0..threads[0] * threads[1]).flat_map(part);
            prop_assert_eq!(even_cover(all, extents[0] * extents[1]), Some(1));
        }
    }

    #[test]
    fn an_mmas_copy_loads_each_threads_registers_with_its_own_partition(
        op in select(&["SM80_16x8x16_F32F16F16F32_TN", "SM80_16x8x8_F16F16F16F16_TN"][..]),
        load in select(&["DefaultCopy", "SM75_U32x2_LDSM_N", "SM75_U16x4_LDSM_T"][..]),
        warps in [1..3_i64, 1..3_i64],
        operand in select(&Operand::ALL[..]),
        [by_rows, row_major, swizzled] in any::<[bool; 3]>(),
    ) {
        let atom = MmaAtom::named(op, &[]).unwrap().unwrap();
        let tile = Tiler::from_shape(&Shape::fixed(&[32, 32, 16]));
        let mma = TiledMma::padded(atom, &grid(warps, by_rows), &tile).unwrap();
        let copy = TiledCopy::for_operand(copy_atom(load), &mma, operand).unwrap();
        let (tensor, mut all) = (counting([64, 32], row_major, swizzled), Vec::new());
        for thread in (0..32 * warps[0] * warps[1]).map(Int::runtime) {
            let wanted = ThrMma::new(mma.clone(), thread).unwrap().partition(operand, &tensor).unwrap();
            let registers = mma.atom.fragment(operand, &wanted).unwrap().layout;
            let loaded = copy.partition(Side::Destination, &tensor, thread).unwrap();
            let by_register = |registers: AnyLayout, values: &Tensor| {
                let mut pairs: Vec<_> = offsets(registers).into_iter().zip(elements(values)).collect();
                pairs.sort_unstable();
                pairs
            };
            prop_assert_eq!(by_register(copy.retile(&registers).unwrap(), &loaded), by_register(registers, &wanted));
            all.extend(elements(&wanted));
        }
        // Warps side by side share their A, and warps above one another their B.
        let sharers = [warps[1], warps[0], 1][operand as usize];
        prop_assert_eq!(even_cover(all, 64 * 32), Some(sharers as usize));
    }
}
