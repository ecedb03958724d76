//! `latex` and `svg`, as far as their text can be judged without TeX or a parser.

use insta::assert_snapshot;

use crate::support::run;

const TILE: &str = "tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (128,64))";

fn is_cutes(args: &[&str]) -> bool {
    run(&[&["latex"], args].concat()).output().contains("\\node[fill=")
}

/// The font size and the text of each label.
fn labels(svg: &str) -> Vec<(u8, &str)> {
    let labels = svg.lines().filter_map(|line| {
        let size = line.split_once("font-size=\"")?.1.split_once('"')?.0.parse().ok()?;
        Some((size, line.strip_suffix("</text>")?.split_once('>')?.1))
    });
    labels.collect()
}

fn width_pt(svg: &str) -> f64 {
    svg.split_once("width=\"").unwrap().1.split_once("pt").unwrap().0.parse().unwrap()
}

#[test]
fn small_values_get_the_drawing_of_print_latex() {
    let values = [
        "_2:_3",
        "make_tiled_copy(Copy_Atom<DefaultCopy, float>{}, Layout<Shape<_1,_2>>{})",
        "make_tiled_mma(UniversalFMA<float>{}, Layout<Shape<_2,_1>>{})",
    ];
    assert_snapshot!(values.map(|value| run(&["latex", value]).output()).join("\n"));
}

#[test]
fn the_lean_drawing_takes_over_where_cutes_cannot_serve() {
    assert!(is_cutes(&["(32,64):(64,1)"]));
    assert!(!is_cutes(&["(32,65):(65,1)"]));
    assert!(is_cutes(&["(32,65):(65,1)", "--style", "cute"]));
    assert!(!is_cutes(&["(2,2):(1,2)", "--title", "A"]));
    assert!(!is_cutes(&["(2,2):(1,2)", "--rows", "1"]));
    assert!(!is_cutes(&["(2,2,2):(1,2,4)"]));
}

#[test]
fn a_fragment_is_the_document_without_its_preamble() {
    for style in ["cute", "lean"] {
        let whole = run(&["latex", "(2,2):(1,2)", "--style", style]).output();
        let fragment = run(&["latex", "(2,2):(1,2)", "--style", style, "--fragment"]).output();
        let picture = &fragment[fragment.find("\\begin{tikzpicture}").unwrap()..];
        assert!(whole.ends_with(&format!("\\begin{{document}}\n{picture}\\end{{document}}\n")));
        assert!(!fragment.contains("document"), "{fragment}");
    }
}

#[test]
fn both_formats_draw_one_small_figure() {
    let figure = |command| run(&[command, "(1,2):(0,5)", "--title", "A"]).output();
    assert_snapshot!([figure("svg"), figure("latex")].join("\n"));
}

#[test]
fn a_large_figure_fits_the_page_by_joining_vectors() {
    let svg = run(&["svg", TILE]).output();
    assert!(width_pt(&svg) <= 450.0);
    assert!(labels(&svg).iter().all(|(size, _)| *size >= 5));
    let is_vector = |(_, text): &&(u8, &str)| text.split_once('-').is_some();
    let vectors: Vec<_> = labels(&svg).iter().filter(is_vector).map(|label| label.1).collect();
    assert_eq!((vectors.len(), &vectors[7..10]), (1024, &["56-63", "72-79", "64-71"][..]));
}

#[test]
fn labels_with_no_room_are_dropped_unless_all_are_asked_for() {
    let has = |svg: &str, wanted| labels(svg).iter().any(|(_, text)| *text == wanted);
    let fitted = run(&["svg", "(64,64):(128,2)"]).output();
    assert!(!has(&fitted, "8190") && fitted.contains("<title>8190</title>"));
    assert!(has(&run(&["svg", "(64,64):(128,2)", "--labels", "all"]).output(), "8190"));
    assert!(width_pt(&run(&["svg", "(16,32):(32,1)", "--page-width", "240"]).output()) <= 240.0);
}

#[test]
fn raw_addresses_draw_as_a_heatmap_in_every_format() {
    let raw = ["--addresses", "0,128,_,4", "--instruction", "ld", "--width", "4"];
    for command in ["print", "latex", "svg"] {
        let with = |more: &[&str]| run(&[&[command], &raw[..], more].concat());
        let words = |more| with(more).output().replace("\\ ", " ").replace("{}", "");
        let picture = words(&[]);
        assert!(picture.contains("2-way conflict") && picture.contains("lanes 0,1"), "{picture}");
        assert!(words(&["--sectors"]).contains("2 sectors (ideal 1)"));
        assert!(with(&["8:1"]).error().contains("cannot be used with"));
        assert!(with(&["--thread", "0"]).error().contains("shows lanes"));
    }
}

#[test]
fn a_title_stays_text() {
    let svg = run(&["svg", "2:1", "--title", "<b>&\x07"]).output();
    assert_eq!(labels(&svg)[0].1, "&lt;b&gt;&amp;\u{fffd}");
    let latex = run(&["latex", "2:1", "--title", "\\a{%}^^é中"]).output();
    let escaped = r"\char92{}a\char123{}\%\char125{}\char94{}\char94{}é[U+4E2D]";
    assert!(latex.contains(escaped), "{latex}");
}

#[test]
fn what_pdflatex_cannot_hold_is_refused_and_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("figure.tex");
    let output = ["-o", path.to_str().unwrap()];
    assert_eq!(run(&[&["latex", "2:1"], &output[..]].concat()).output(), "");
    for (layout, cause) in [("(256,256):(256,1)", "memory"), ("(2000,2):(1,2)", "largest page")] {
        let args = [&["latex", layout, "--labels", "all"], &output[..]].concat();
        assert!(run(&args).error().contains(cause));
    }
    assert_eq!(std::fs::read_to_string(&path).unwrap(), run(&["latex", "2:1"]).output());
}
