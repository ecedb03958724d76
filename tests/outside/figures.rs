//! Figures through the programs that read them.

use std::path::Path;
use std::process::Command;

use crate::support::run;

const TILE: &str = "tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (128,64))";
const MMA: &str = "make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})";
const AWKWARD_TITLE: &str =
    "\\input{x} 50% $a_b^^41$ #1 ~ <i>&amp; \"é ß\" 中 Þ 😀 \x07\r\n ]]> \u{ffff}";

const FIGURES: &[&[&str]] = &[
    &["(2,4):(1,2)"],
    &["(64,64):(1,64)"],
    &["4096:3"],
    &["1024:1"],
    &["500:1"],
    &["(500,2):(1,500)"],
    &["(600,2):(1,600)"],
    &["--operands", "logical_divide((6,5):(1,6), (4,2))"],
    &["(2,2):(1,2)", MMA],
    &[TILE, "--dtype", "f16", "--view", "memory"],
    &[TILE, "--dtype", "f16", "--read", "ldmatrix", "--view", "tile"],
    &["(2,(2,2),3):(1@0,(1@1,2@1),1@2)"],
    &["(512,512):(512,1)"],
    &["(2,2):(1,2)", "--title", AWKWARD_TITLE],
    &[MMA, "--thread", "5"],
    &["Sw<3,3,3>", "--dtype", "f16", "--before-after"],
    &[TILE, "--dtype", "f16", "--read", "ldmatrix", "--before-after"],
    &[TILE, "--dtype", "f16", "--read", "columns", "--sectors"],
];

/// Runs a program in `folder`, and gives its standard output.
pub fn tool(folder: &Path, program: &str, args: &[&str]) -> String {
    let output = Command::new(program).args(args).current_dir(folder).output();
    let output = output.unwrap_or_else(|error| panic!("cannot run {program}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{program}: {stdout}{stderr}");
    stdout.into_owned()
}

/// The text of the compiled document.
fn compile(document: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("figure.tex"), document).unwrap();
    let flags = ["-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "figure.tex"];
    tool(folder.path(), "pdflatex", &flags);
    let log = std::fs::read(folder.path().join("figure.log")).unwrap();
    assert!(!String::from_utf8_lossy(&log).contains("Missing character"));
    tool(folder.path(), "pdftotext", &["figure.pdf", "-"])
}

fn latex(args: &[&str]) -> String {
    run(&[&["latex"], args].concat()).output()
}

#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn every_kind_of_figure_compiles() {
    for args in FIGURES.iter().chain([&&[MMA][..]]) {
        assert!(compile(&latex(args)).contains('0'), "{args:?}");
    }
}

#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn a_title_reaches_the_page_as_typed() {
    let text = compile(&latex(&["2:1", "--title", AWKWARD_TITLE]));
    assert!(text.contains("\\input{x} 50% $a_b^^41$ #1 ~ <i>&amp;"), "{text}");
}

#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn fragments_share_a_document() {
    let fragments =
        ["lean", "cute", "lean"].map(|it| latex(&["2:777", "--fragment", "--style", it]));
    let preamble = "\\documentclass{article}\\usepackage{tikz}\\begin{document}\n";
    let text = compile(&format!("{preamble}{}\\end{{document}}\n", fragments.join("\n")));
    assert_eq!(
        text.lines().filter(|line| line.split(' ').any(|it| it == "777")).count(),
        3,
        "{text}"
    );
}

#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn the_heaviest_figure_that_is_allowed_fits_pdflatex() {
    for labels in ["all", "none"] {
        // Neighbours differ in colour, which costs the most.
        let figure = ["latex", "(400,128):(129,1)", "--dtype", "f32", "--labels", labels];
        let with_rows =
            |rows: usize| run(&[&figure[..], &["--rows", &format!("..{rows}")]].concat());
        let rows: Vec<_> = (1..=400).collect();
        let most = rows.partition_point(|&rows| with_rows(rows).status == 0);
        assert!((64..400).contains(&most), "{most}");
        assert!(compile(&with_rows(most).output()).contains("(400,128):(129,1)"));
    }
}

#[test]
#[ignore = "needs pdflatex and pdftotext"]
fn a_128x64_tile_compiles_with_no_path_for_tikz_to_parse() {
    let document = latex(&[TILE]);
    assert!(compile(&document).contains("8184-8191"));
    // Each takes milliseconds, and CuTe's drawing has one for each cell.
    assert!(["\\node", "\\fill", "\\draw", "\\path"].iter().all(|it| !document.contains(it)));
}

#[test]
#[ignore = "needs xmllint"]
fn every_kind_of_figure_is_well_formed_svg() {
    let folder = tempfile::tempdir().unwrap();
    let query = |args: &[&str], xpath: &str| {
        std::fs::write(folder.path().join("figure.svg"), run(&[&["svg"], args].concat()).output())
            .unwrap();
        tool(folder.path(), "xmllint", &["--nonet", "--xpath", xpath, "figure.svg"])
    };
    for args in FIGURES {
        assert_eq!(query(args, "namespace-uri(/*)").trim(), "http://www.w3.org/2000/svg");
    }
    let title = query(&["2:1", "--title", "<i>&amp; ]]> 中"], "string(//*[local-name()='text'])");
    assert_eq!(title.trim(), "<i>&amp; ]]> 中");
}
