//! Layouts in a program's output: behind labels and log prefixes, above grids, and among prose.

use foldhash::HashSet;

use super::{Piece, is_fence, is_word_char, span_of, without_fences};
use crate::source::{Diagnostic, ErrorKind, Result, Span};

/// The lines that are no noise, each without its label. `is_comment` says that the text is all
/// comments, out of which a layout may have been copied, leader and all.
pub(super) fn of_log(whole: &Span, is_comment: bool) -> Result<Vec<Piece>> {
    let text = whole.text();
    let uncommented = |line| {
        if is_comment && text.contains(':') {
            str::trim_start(line).trim_start_matches(['/', '#'])
        } else {
            line
        }
    };
    let lines: Vec<&str> = text
        .split('\n')
        .map(uncommented)
        .map(str::trim)
        .filter(|line| !line.is_empty() && !is_fence(line))
        .collect();
    let has_border = lines.iter().any(|line| line.starts_with("+--"));
    let is_log = lines.iter().any(|line| label_length(line).is_some()) || has_border;
    // Next to bindings, a line such as `size L` is a typo and not prose.
    let is_output = !text.contains('=') && lines.iter().any(|line| starts_layout(line));
    // Among labelled layouts, `name=layout` is one more, unless the name is used.
    let is_labelled = is_log && !whole.source.has_extension(&["cute"]);
    let used: HashSet<_> = lines
        .iter()
        .filter(|line| is_labelled && !is_prose(line))
        .flat_map(|line| line[head_length(line).unwrap_or(0)..].split(|c| !is_word_char(c)))
        .collect();
    let layout_start = |line: &str| {
        head_length(line).filter(|&end| {
            bound_name(&line[..end]).is_none_or(|name| is_labelled && !used.contains(name))
        })
    };
    let (mut kept, mut has_noise, mut in_grid) =
        (Vec::new(), is_comment && (is_output || is_log), false);
    for (number, line) in lines.iter().enumerate() {
        let next = lines.get(number + 1).copied().unwrap_or_default();
        in_grid &= is_grid_line(line);
        let labels_next = line.ends_with(':') && is_label(line) && starts_layout(next);
        let is_noise = (is_log || (is_output && line.contains(' '))) && is_prose(line);
        if is_noise && hides_layout(line) {
            let error = Diagnostic::new("this line holds a layout, after words that are no label")
                .at(&span_of(line, whole));
            return Err(error
                .of_kind(ErrorKind::Syntax)
                .help("end the label with a colon, or remove the line"));
        } else if in_grid || labels_next || is_noise {
            has_noise = true;
            continue;
        }
        let layout = &line[layout_start(line).unwrap_or(0)..];
        let header = tensor_header(layout);
        in_grid = header.is_some() || (has_border && starts_layout(layout));
        let layout = header.unwrap_or(layout);
        has_noise |= layout.len() < line.len();
        kept.push(span_of(layout, whole));
    }
    if !has_noise {
        return Ok(without_fences(whole));
    }
    // Lines that follow one another stay one piece, since a comment may span them.
    let is_next =
        |a: &Span, b: &Span| whole.source.text[a.range().end..b.range().start].trim().is_empty();
    Ok(kept
        .chunk_by(is_next)
        .flat_map(|run| [Piece::Text(run[0].to(&run[run.len() - 1])), Piece::LineEnd])
        .collect())
}

/// The tensor in the first line that `print_tensor` gives. C++ ends that line in a colon, and the
/// DSL's verbose form opens a bracket that it never closes.
fn tensor_header(line: &str) -> Option<&str> {
    let verbose = line.strip_prefix("tensor(").and_then(|it| it.strip_suffix(", data= ("));
    let header = line.strip_suffix(':').or(verbose)?;
    (header.contains(" o ") && header.contains(':')).then_some(header)
}

/// Whether a layout starts after one of the first words.
fn hides_layout(line: &str) -> bool {
    let mut spaces = line.match_indices([' ', '\t']).take(MAX_LABEL_BYTES);
    spaces.any(|(at, _)| starts_layout(&line[at..]))
}

/// How far a label may reach into a line.
const MAX_LABEL_BYTES: usize = 200;

/// `name = layout` is a binding, and has no label.
fn label_length(line: &str) -> Option<usize> {
    head_length(line).filter(|&end| bound_name(&line[..end]).is_none())
}

fn bound_name(head: &str) -> Option<&str> {
    head.strip_suffix('=').map(str::trim).filter(|name| name.chars().all(is_word_char))
}

/// The length of what stands before the layout in a line such as `[rank0]: smem layout = Sw<..> o
/// ..`.
fn head_length(line: &str) -> Option<usize> {
    let ends = line
        .char_indices()
        .take_while(|&(at, _)| at < MAX_LABEL_BYTES)
        .filter(|(_, c)| matches!(c, ':' | '=' | ']'));
    let mut ends = ends.map(|(at, _)| at + 1);
    let marked = ends.find(|&end| starts_layout(&line[end..]) && is_label(&line[..end]));
    // Words before a shape could be a mistyped call, but nothing is ever applied to a pointer, and
    // no call starts with a time of day.
    let after_words = || {
        let mut spaces = line
            .match_indices([' ', '\t'])
            .map(|(at, _)| at)
            .take_while(|&at| at < MAX_LABEL_BYTES);
        spaces.find(|&at| {
            let (label, rest) = line.split_at(at);
            let is_pointer = rest.split_whitespace().next().is_some_and(|it| it.contains("](0x"))
                || starts_dsl(rest.trim_start());
            let is_dated = label.split_whitespace().take(2).any(is_time) && starts_layout(rest);
            (is_pointer || is_dated) && is_label(label)
        })
    };
    marked.or_else(after_words)
}

/// Words and bracketed tags, none of which could be the first part of a layout.
pub(super) fn is_label(text: &str) -> bool {
    let mut depth = 0;
    let outside_tags: String = text
        .chars()
        .filter(|&c| {
            depth += i32::from(c == '[') - i32::from(c == ']');
            depth == 0 && c != ']'
        })
        .collect();

    let mut words = outside_tags.split(|c| !is_word_char(c)).filter(|word| !word.is_empty());
    let ends_in_tag = text.trim_end_matches([':', '=', ' ']).ends_with(']')
        && text.trim_start().starts_with(|c| !is_word_char(c));
    let ends_in_word =
        words.clone().next_back().is_some_and(|word| word.contains(char::is_alphabetic));
    let only_label_chars =
        outside_tags.chars().all(|c| is_word_char(c) || c.is_whitespace() || ":=.-/>|".contains(c));
    let assigns_first =
        outside_tags.trim_end_matches('=').contains('=') && !outside_tags.ends_with('=');
    depth == 0
        && only_label_chars
        && !text.contains("//")
        && !assigns_first
        && !words.any(|word| word == "o")
        && (ends_in_tag || (ends_in_word && !text.ends_with(']')))
}

/// Whether the text is a printed layout or tensor, at least at its start.
fn starts_layout(text: &str) -> bool {
    const ITERATORS: &[&str] = &[
        "Sw<",
        "S<",
        "SW_",
        "Swizzle",
        "gmem_",
        "smem_ptr",
        "smem_sparse",
        "rmem_",
        "tmem_",
        "ptr[",
        "ptr_",
        "raw_ptr",
        "subptr[",
        "counting_iter(",
        "ArithTuple(",
        "GMMA::Desc",
        "UMMA::Desc",
    ];
    let text = text.trim_start();
    let starts_shape =
        text.trim_start_matches(['(', '_']).starts_with(|c: char| c.is_ascii_digit() || c == '?');
    let shape_end =
        text.find(|c: char| !(c.is_ascii_digit() || c.is_whitespace() || "(),_?".contains(c)));
    let is_shape_then_colon =
        starts_shape && shape_end.is_some_and(|end| text[end..].starts_with([':', '{']));
    starts_dsl(text)
        || (is_shape_then_colon && !text.split_whitespace().next().is_some_and(is_time))
        || (ITERATORS.iter().any(|start| text.starts_with(start)) && text.contains(" o"))
}

/// Whether the text starts with a tensor or a type as the Python DSL prints it.
fn starts_dsl(text: &str) -> bool {
    [
        "tensor<ptr<",
        "tensor<(",
        "tensor(raw_ptr(",
        "raw_ptr(0x",
        "Tensor<0x",
        "!cute.",
        "!cute_nvgpu.",
    ]
    .iter()
    .any(|start| text.starts_with(start))
}

/// A time of day, such as 12:30:01, which is not a layout.
fn is_time(word: &str) -> bool {
    word.starts_with(|c: char| c.is_ascii_digit()) && word.matches(':').count() > 1
}

fn is_grid_line(line: &str) -> bool {
    let is_number = |word: &str| {
        let word = word.strip_suffix('=').unwrap_or(word);
        word.parse::<f64>().is_ok()
            || (word.starts_with('(') && word.ends_with(')') && !word.contains(':'))
    };
    line == ")"
        || line
            .split(|c: char| c.is_whitespace() || c == '|')
            .all(|word| is_number(word) || word.chars().all(|c| "+-=".contains(c)))
}

/// A line of words, or a labelled value that is no layout. Neither can be a piece of a layout.
pub(super) fn is_prose(line: &str) -> bool {
    let (words, value) = line.split_once(':').unwrap_or((line, ""));
    let is_words = words.trim_start().starts_with(|c: char| c.is_alphabetic() || c == '[')
        && !words.contains(['(', ')', '<', '>', '=']);
    let composes = line.split_whitespace().any(|word| word == "o" || word == "∘");
    is_words
        && !composes
        && !line.contains("*/")
        && !value.contains(':')
        && label_length(line).is_none()
        && !line.trim().starts_with("SW_")
}
