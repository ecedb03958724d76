//! `--operands`: the elements that belong together in an operation's operands and its result.

use cute_viz::algebra::{self, Layout, Tiler};
use cute_viz::layout;
use insta::assert_snapshot;
use proptest::prelude::*;

use crate::support::{run, seeded};

/// Each panel's title, with the offset and any tile of its cells in 1-D order.
fn panels(expression: &str) -> Vec<(String, Vec<(i64, Option<usize>)>)> {
    let text = run(&["print", "--operands", "--view", "row", expression]).output();
    let titles = ["layout:", "block:", "tiler", "pattern", "offsets:", "result:"];
    let words = text.lines().skip(1).flat_map(str::split_whitespace);
    let titles = words.filter(|word| titles.iter().any(|title| word.starts_with(title)));
    let rows = text.split("L(i)").skip(1).map(|row| {
        let cells = row.lines().next().unwrap().split([' ', '│', '┃']).filter(|it| !it.is_empty());
        let cell = |label: &str| match label.split_once('#') {
            Some((offset, tile)) => (offset.parse().unwrap(), tile.parse().ok()),
            None => (label.parse().unwrap(), None),
        };
        cells.map(cell).collect()
    });
    titles.map(str::to_owned).zip(rows).collect()
}

/// The offsets of each tile, sorted.
fn tiles(cells: &[(i64, Option<usize>)]) -> Vec<Vec<i64>> {
    let mut tiles = vec![Vec::new(); cells.iter().filter_map(|it| it.1).max().unwrap() + 1];
    cells.iter().for_each(|(offset, tile)| tile.iter().for_each(|&at| tiles[at].push(*offset)));
    tiles.iter_mut().for_each(|tile| tile.sort_unstable());
    tiles
}

/// The same, from a layout of the modes (place in a tile, which tile).
fn columns(zipped: &Layout) -> Vec<Vec<i64>> {
    let map = algebra::OffsetMap::new(&zipped.clone().into()).unwrap();
    let length = zipped.modes()[0].size().unwrap().value();
    tiles(&(0..map.size()).map(|at| (map.at(at), Some((at / length) as usize))).collect::<Vec<_>>())
}

fn last_tiles(expression: &str) -> Vec<Vec<i64>> {
    tiles(&panels(expression).last().unwrap().1)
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
            prop_assert_eq!(&tiles(&drawn[0].1), &expected);
            prop_assert_eq!(&tiles(&drawn[3].1), &expected);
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
            prop_assert_eq!(&last_tiles(&format!("{product}_product({block}, {pattern})")), &expected);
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
fn an_element_that_breaks_the_law_is_marked() {
    let drawn = run(&["print", "--operands", "composition((2,2):(1,10), (2,2):(1,1))"]).output();
    assert!(drawn.contains(" 2!") && drawn.contains("! breaks the operation's law"), "{drawn}");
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
