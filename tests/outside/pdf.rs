//! PDF figures through poppler.

use crate::figures::tool;
use crate::support::run;

const MMA: &str = "make_tiled_mma(SM80_16x8x16_F32F16F16F32_TN{})";
const TITLE: &str = "(a\\b) 50% <é> Þ ) Tj";

/// A folder with `figure.pdf` and `figure.png`.
fn figures(args: &[&str]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for name in ["figure.pdf", "figure.png"] {
        run(&[&["svg", "-o", folder.path().join(name).to_str().unwrap()], args].concat()).output();
    }
    folder
}

#[test]
#[ignore = "needs pdftotext and pdffonts"]
fn text_is_text_in_one_embedded_font() {
    let folder = figures(&["(2,3):(100,7)", "--title", TITLE]);
    let text = tool(folder.path(), "pdftotext", &["-layout", "figure.pdf", "-"]);
    assert_eq!(text.lines().next().map(str::trim), Some(TITLE));
    let words = text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words.contains("0 7 14") && words.contains("100 107 114"), "{text}");

    let fonts = tool(folder.path(), "pdffonts", &["figure.pdf"]);
    let [font] = fonts.lines().skip(2).collect::<Vec<_>>()[..] else { panic!("{fonts}") };
    // Embedded, a subset, and mapped to Unicode.
    assert!(font.contains("+DejaVuSansMono") && font.contains("yes yes yes"), "{fonts}");
}

/// The mean of each channel over squares of a few pixels, which hides how edges are smoothed.
fn blurred(path: &std::path::Path) -> Vec<Vec<f64>> {
    const SIDE: usize = 9;
    let file = std::io::BufReader::new(std::fs::File::open(path).unwrap());
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    let length = reader.next_frame(&mut samples).unwrap().line_size;
    let band = |band: &[u8]| {
        let mut means = vec![0.0; length.div_ceil(3 * SIDE) * 3];
        for (at, &sample) in band.iter().enumerate() {
            means[at % length / (3 * SIDE) * 3 + at % 3] +=
                f64::from(sample) / (SIDE * SIDE) as f64;
        }
        means[..length / (3 * SIDE) * 3].to_vec()
    };
    samples.chunks_exact(length * SIDE).map(band).collect()
}

#[test]
#[ignore = "needs pdftoppm"]
fn poppler_draws_the_pdf_as_the_png() {
    for args in [
        &[MMA, "--thread", "5"][..],
        // Its rows have upright labels.
        &["((4,4),(4,3)):((1,48),(4,16))"],
        &["(16,64):(64,1)", "--dtype", "f16", "--read", "ldmatrix"],
    ] {
        let folder = figures(args);
        tool(
            folder.path(),
            "pdftoppm",
            &["-r", "216", "-png", "-singlefile", "figure.pdf", "poppler"],
        );
        let [ours, theirs] =
            ["figure.png", "poppler.png"].map(|it| blurred(&folder.path().join(it)));
        let pairs = ours.iter().zip(&theirs).flat_map(|(ours, theirs)| ours.iter().zip(theirs));
        let differences: Vec<_> = pairs.map(|(ours, theirs)| (ours - theirs).abs()).collect();
        let mean = differences.iter().sum::<f64>() / differences.len() as f64;
        let worst = differences.iter().copied().fold(0.0, f64::max);
        assert!(
            differences.len() > 10_000 && mean < 3.0 && worst < 64.0,
            "{args:?}: {mean}, {worst}"
        );
    }
}
