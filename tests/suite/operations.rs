//! `--operands`: the elements that belong together in an operation's operands and its result.

use std::collections::{BTreeMap, BTreeSet};

use cute_viz::algebra::{self, Layout, Tiler};
use cute_viz::layout;
use insta::assert_snapshot;
use proptest::prelude::*;

use crate::support::{run, seeded};

/// The offsets of each colour, for each panel of the figure.
fn panels(expression: &str) -> Vec<BTreeMap<String, BTreeSet<i64>>> {
    let svg = run(&["svg", "--operands", "--labels", "all", expression]).output();
    let (mut panels, mut panel, mut fill) = (Vec::new(), BTreeMap::<_, BTreeSet<_>>::new(), "");
    for line in svg.lines() {
        let label = line.split(['>', '<']).nth(2).and_then(|text| text.parse().ok());
        if line.starts_with("<rect") {
            fill = line.split_once("fill=").unwrap().1;
        } else if let Some(offset) = label.filter(|_| line.contains("font-size=\"7\"")) {
            panel.entry(fill.to_owned()).or_default().insert(offset);
        } else if line.contains("font-size=\"8\"") && !panel.is_empty() {
            // A panel's title is drawn after its cells.
            panels.push(std::mem::take(&mut panel));
        }
    }
    panels
}

fn tiles(panel: &BTreeMap<String, BTreeSet<i64>>) -> BTreeSet<BTreeSet<i64>> {
    panel.values().cloned().collect()
}

/// The offsets of each tile of a layout whose modes are (place in a tile, which tile).
fn columns(zipped: &Layout) -> BTreeSet<BTreeSet<i64>> {
    let map = algebra::OffsetMap::new(&zipped.clone().into()).unwrap();
    let offsets: Vec<_> = (0..map.size()).map(|at| map.at(at)).collect();
    let length = zipped.modes()[0].size().unwrap().value() as usize;
    offsets.chunks(length).map(|tile| tile.iter().copied().collect()).collect()
}

proptest! {
    #![proptest_config(seeded(12))]

    #[test]
    fn a_tile_has_one_colour_in_the_layout_and_in_every_divide(
        [m, n, rest_m, rest_n] in [1..4_i64, 1..4, 1..3, 1..3], is_strided: bool, is_row_major: bool,
    ) {
        let (rows, columns_across) = (m * rest_m, n * rest_n);
        let strides = if is_row_major { [columns_across + 1, 1] } else { [1, rows] };
        let whole = format!("(_{rows},_{columns_across}):(_{},_{})", strides[0], strides[1]);
        let modes = [format!("_{m}:_{}", if is_strided { rest_m } else { 1 }), format!("_{n}:_1")];
        let tiler = Tiler::by_mode(modes.iter().map(|it| layout(it).unwrap().into()));
        let expected = columns(&algebra::zipped_divide(&layout(&whole).unwrap(), &tiler).unwrap());
        for divide in ["logical", "zipped", "tiled", "flat"] {
            let drawn = panels(&format!("{divide}_divide({whole}, <{}>)", modes.join(",")));
            prop_assert_eq!(drawn.len(), 4);
            prop_assert_eq!(&tiles(&drawn[0]), &expected);
            prop_assert_eq!(&drawn[0], &drawn[3]);
        }
    }

    #[test]
    fn a_copy_has_one_colour_in_every_product(
        [m, n, down, across] in [1..4_i64, 1..3, 1..3, 1..4], is_row_major: bool,
    ) {
        let block = format!("(_{m},_{n}):(_{n},_1)");
        let strides = if is_row_major { [across, 1] } else { [1, down] };
        let pattern = format!("(_{down},_{across}):(_{},_{})", strides[0], strides[1]);
        let [a, b] = [&block, &pattern].map(|text| layout(text).unwrap());
        let expected = columns(&algebra::logical_product(&a, &b.into()).unwrap());
        for product in ["logical", "zipped", "tiled", "flat", "blocked", "raked"] {
            let drawn = panels(&format!("{product}_product({block}, {pattern})"));
            prop_assert_eq!(&tiles(&drawn[2]), &expected);
            prop_assert_eq!(drawn[1].len() as i64, down * across);
            // A compact block's copy starts at its size times the pattern's offset.
            for (colour, picked) in &drawn[1] {
                prop_assert_eq!(drawn[2][colour].first().copied(), picked.first().map(|it| it * m * n));
            }
        }
    }
}

#[test]
fn each_kind_of_operation_is_drawn() {
    let operations = [
        "logical_divide((6,4):(1,6), (4,2))",
        "zipped_divide((2,2,2):(4,2,1), <2,1>)",
        "logical_product((2,2):(2,1), <2:2, 3:4>)",
        "tile_to_shape(Sw<1,0,1> o (2,2):(2,1), (4,4))",
        "composition((4,4):(4,1), <2:2, 2:1>)",
        "(4,4):(4,1) o (2,2):(1,8)",
        "complement((2,2):(1,6), 12)",
        "right_inverse((2,3):(3,1))",
        "left_inverse((2,2):(1,4))",
    ];
    assert_snapshot!(operations.map(|it| run(&["print", "--operands", it]).output()).join("\n"));
}

#[test]
fn a_layout_may_be_composed_with_a_bare_swizzle() {
    let drawn = panels("composition((_4,_4):(_4,_1), Sw<2,0,-2>)");
    // Column 1 has the indices 4 to 7, which the swizzle sends to 4, 1, 14 and 11.
    assert!(tiles(&drawn[1]).contains(&BTreeSet::from([4, 1, 14, 11])));
    assert!(tiles(&drawn[0]).contains(&BTreeSet::from([1, 4, 11, 14])));
    assert_eq!(drawn[0], drawn[2]);
}

#[test]
fn an_element_that_breaks_the_law_is_marked() {
    let drawn = run(&["print", "--operands", "composition((2,2):(1,10), (2,2):(1,1))"]).output();
    assert!(drawn.contains(" 2!") && drawn.contains("! breaks the operation's law"), "{drawn}");
}

#[test]
fn a_row_names_its_groups_by_the_operands_own_modes() {
    let divide = "logical_divide((4,2,3):(2,1,8), 4:2)";
    assert!(run(&["print", "--operands", divide, "--view", "row"]).output().contains("(_,1,2)"));
}

#[test]
fn the_operation_is_the_one_that_gives_the_value() {
    let title = |args: &[&str]| {
        run(&[&["print", "--operands"], args].concat()).output().lines().next().map(str::to_owned)
    };
    let named = "A = logical_divide(8:1, 2:1); B = complement(2:1, 4); A";
    assert_eq!(title(&[named]).unwrap(), "logical_divide(8:1, 2:1)");
    let python = "import cutlass.cute as cute\ncute.flat_divide(cute.make_layout((4,4)), (2,2))";
    assert_eq!(title(&["--lang", "python", python]).unwrap(), "flat_divide((4,4):(1,4), (2,2))");
    for other in ["8:1", "coalesce(logical_divide(8:1, 2:1))"] {
        assert!(run(&["print", "--operands", other]).error().contains("needs a divide"));
    }
    let large = run(&["svg", "--operands", "logical_divide((512,512):(1,512), (8,8))"]);
    assert!(large.error().contains("up to 65536 elements"));
}
