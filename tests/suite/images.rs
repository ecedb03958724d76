//! Figures as PNG and PDF, and the rule that a file's name decides its format.

use std::path::Path;

use crate::support::{Run, run};

const WHITE: [u8; 3] = [255; 3];

fn write(command: &str, args: &[&str], path: &Path) -> Run {
    run(&[&[command, "-o", path.to_str().unwrap()], args].concat())
}

fn written(command: &str, args: &[&str], name: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let done = write(command, args, &folder.path().join(name));
    assert_eq!((done.status, done.stderr.as_str()), (0, ""));
    std::fs::read(folder.path().join(name)).unwrap()
}

/// The rows of pixels.
fn decoded(args: &[&str]) -> Vec<Vec<[u8; 3]>> {
    let bytes = std::io::Cursor::new(written("svg", args, "x.png"));
    let mut reader = png::Decoder::new(bytes).read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut samples).unwrap().width as usize;
    samples.as_chunks().0.chunks(width).map(<[_]>::to_vec).collect()
}

fn attribute<'a>(element: &'a str, name: &str) -> &'a str {
    element.split(&format!(" {name}=\"")).nth(1).unwrap().split('"').next().unwrap()
}

/// A length of the SVG, in pixels of the PNG.
fn pixels(element: &str, name: &str) -> f64 {
    3.0 * attribute(element, name).trim_end_matches("pt").parse::<f64>().unwrap()
}

#[test]
fn each_pixel_inside_a_box_has_the_colour_that_the_svg_gives_it() {
    let args = ["Sw<2,0,2> o (4,8):(8,1)", "--labels", "none", "--title", "", "--no-notes"];
    let (svg, image) = (run(&[&["svg"], &args[..]].concat()).output(), decoded(&args));
    assert!((pixels(&svg, "width") - image[0].len() as f64).abs() <= 1.0);
    assert!((pixels(&svg, "height") - image.len() as f64).abs() <= 1.0);
    assert_eq!(image[0][0], WHITE);
    let cells = svg.lines().filter(|it| it.starts_with("<rect x") && it.contains("<title>"));
    let mut count = 0;
    for cell in cells {
        let [x, y, width, height] = ["x", "y", "width", "height"].map(|it| pixels(cell, it));
        let inside = |start: f64, length: f64| start as usize + 2..(start + length) as usize - 1;
        for [red, green, blue] in
            image[inside(y, height)].iter().flat_map(|it| &it[inside(x, width)])
        {
            assert_eq!(format!("#{red:02x}{green:02x}{blue:02x}"), attribute(cell, "fill"));
        }
        count += 1;
    }
    assert_eq!(count, 32);
}

#[test]
fn text_is_drawn_the_right_way_up_where_the_svg_puts_it() {
    let args = ["(2,2):(1,2)", "--title", "L"];
    let (svg, image) = (run(&[&["svg"], &args[..]].concat()).output(), decoded(&args));
    let title = svg.lines().find(|line| line.ends_with(">L</text>")).unwrap();
    let [x, baseline, size] = ["x", "y", "font-size"].map(|it| pixels(title, it) as usize);
    let ink = |row: usize| image[row][x..x + size].iter().filter(|it| it[0] < 128).count();
    let (foot, stem) = (ink(baseline - 1), ink(baseline - size / 2));
    assert!((2..=4).contains(&stem) && foot > 3 * stem, "a stem of {stem} and a foot of {foot}");
    assert_eq!((ink(baseline + 2), ink(baseline - size * 4 / 5)), (0, 0));
}

#[test]
fn the_name_decides_the_format_whichever_command_writes_it() {
    let args = ["(4,4):(4,1)", "--title", "é"];
    for (name, start) in
        [("x.png", &b"\x89PNG"[..]), ("x.PDF", b"%PDF"), ("x.svg", b"<svg"), ("x.tex", b"")]
    {
        let [svg, latex, print] = ["svg", "latex", "print"].map(|it| written(it, &args, name));
        assert!(svg.starts_with(start) && svg == latex && svg == print, "{name}");
    }
    assert!(String::from_utf8(written("print", &args, "x.tex")).unwrap().contains("tikzpicture"));
    assert!(written("svg", &args, "x.figure").starts_with(b"<svg"));
}

#[test]
fn what_cannot_be_written_is_refused_and_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let (small, huge) = ("(4,4):(4,1)", ["(1024,512):(512,1)", "--labels", "all"]);
    let cases: &[(&str, &[&str], &str, &str)] = &[
        ("svg", &huge, "x.png", "more than the 50 million"),
        ("svg", &["(2048,2):(2,1)", "--labels", "all"], "x.pdf", "the largest page"),
        ("svg", &[small, "--title", "中"], "x.png", "has no `中`"),
        ("print", &[small, "--title", "中"], "x.pdf", "has no `中`"),
        ("svg", &[small], "x.jpg", "does not write .jpg"),
        ("latex", &[small, "--fragment"], "x.pdf", "--fragment is for TeX"),
        ("latex", &[small, "--style", "cute"], "x.svg", "--style cute is for TeX"),
        ("print", &[small, "--style", "tensor"], "x.png", "--style is for text"),
    ];
    for (command, args, name, message) in cases {
        let path = folder.path().join(name);
        std::fs::write(&path, "old").unwrap();
        let error = write(command, args, &path).error();
        assert!(error.contains(message), "{error}");
        assert_eq!(std::fs::read(&path).unwrap(), b"old");
    }
}
