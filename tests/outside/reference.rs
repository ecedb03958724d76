//! Every example of `docs/functions.md`, compiled against the real CuTe.

use std::fs;
use std::process::Command;

use crate::differential::Cute;
use crate::support::run;
use crate::tuples_and_sparse::WITH_SELECTORS;

/// The examples that are not C++ as they stand, with C++ that prints the same. `$` is the example.
const IN_CPP: &[(&str, &str)] = &[
    (
        "GMMA::DescriptorIterator",
        "make_tensor(GMMA::DescriptorIterator{}, Layout<Shape<_1,_4>,Stride<_0,_2>>{})",
    ),
    ("slice_", "slice(make_coord(_,1,_), Layout<Shape<_2,_3,_5>>{})"),
    ("make_layout_tv", "make_tuple(Grid::Tiler_MN{}, Grid::TiledLayout_TV{})"),
    ("transfer_swizzle", "cute::detail::$"),
    ("make_inttuple_iter", "make_inttuple_iter(make_coord(0, 8))"),
    (
        "GMMA::ss_op_selector",
        "MMA_Traits<decltype(GMMA::ss_op_selector<half_t, half_t, float, Shape<_128,_80,_64>>())>::Shape_MNK{}",
    ),
    (
        "make_fragment_A",
        "mma.make_fragment_A(mma.get_slice(0).partition_A(make_tensor<half_t>(Shape<_64,_16>{}, LayoutRight{}))).layout()",
    ),
    ("retile", "tc.get_slice(0).retile_D(make_tensor<float>(Shape<_1,_2,_4>{})).layout()"),
    ("log_2", "log_2(64u)"),
    ("Tensor", "${{nullptr}, {}}"),
    ("ViewEngine", "${}.begin()"),
    ("ArrayEngine", "$::iterator{}"),
    ("fit_layout", "composition(Swizzle<1,0,2>{}, Layout<Shape<_2,_4>, Stride<_4,_1>>{})"),
    ("AuxTmaParams", "$"),
    (
        "sm100_get_tmem_load_op",
        "is_same_v<decltype(cutlass::epilogue::collective::detail::sm100_get_tmem_load_op<Stride<int,_1>, float, half_t, Shape<_32,_64>, false>()), SM100_TMEM_LOAD_32dp32b64x> ? \"SM100_TMEM_LOAD_32dp32b64x\" : \"\"",
    ),
    // These give nothing in C++, so they only have to compile.
    ("gemm", "($, \"4 x 8 x 2 of UniversalFMA<float, float, float, float>\")"),
    ("copy_if", "($, \"4 x 4 bytes\")"),
    ("fill", "($, \"\")"),
    ("axpby", "($, \"\")"),
    ("prefetch", "(false ? $ : void(), \"\")"),
    ("cooperative_prefetch", "(false ? $ : void(), \"\")"),
    (
        "with",
        "decltype(Copy_Atom<SM80_CP_ASYNC_CACHEALWAYS_ZFILL<float>, float>{}.with(true))::ValLayoutSrc{}",
    ),
    ("print", "($, \"\")"),
    ("uint_bit_t", "is_same_v<$, uint128_t> ? \"uint128_t\" : \"\""),
    ("uint_byte_t", "is_same_v<$, uint128_t> ? \"uint128_t\" : \"\""),
    // A copy prints nothing: its width is that of the vectors that both sides have.
    (
        "copy",
        "($, max_common_vector(Layout<Shape<_4,_4>>{}, Layout<Shape<_4,_4>, Stride<_1,_8>>{}) == 4 ? \"4 x 8 bytes\" : \"\")",
    ),
];

const HEAD: &str = "#include <cute/tensor_zip.hpp>
#include <cutlass/detail/blockwise_scale_layout.hpp>
#include <cutlass/detail/sm100_tmem_helper.hpp>
#include <cutlass/epilogue/collective/collective_builder.hpp>
using cutlass::detail::Sm100BlockwiseScaleConfig, cutlass::detail::Sm1xxBlockScaledConfig;
using cutlass::detail::Sm1xxBlockScaledOutputConfig, cutlass::detail::find_tmem_tensor_col_offset;
using Grid = decltype(make_tiled_copy(Copy_Atom<DefaultCopy, float>{}, Layout<Shape<_4,_2>, Stride<_2,_1>>{}, Layout<Shape<_1,_2>>{}));
";

/// C++ needs `{}` after a type, and `::` before a member that is one.
fn as_value(cpp: String) -> String {
    match cpp
        .rsplit_once('.')
        .filter(|(_, member)| member.starts_with(char::is_uppercase) && !member.contains('('))
    {
        Some((of, member)) => format!("decltype({of})::{member}{{}}"),
        None if cpp.ends_with('>') && !cpp.contains("_v<") => cpp + "{}",
        None => cpp.replace("Left)", "Left{})").replace("Right)", "Right{})"),
    }
}

/// The items of a list, at its top level.
fn split(list: &str) -> Vec<&str> {
    let mut depth = 0;
    let separates = |c| {
        depth += i32::from("(<{".contains(c)) - i32::from(")>}".contains(c));
        depth == 0 && c == ','
    };
    list.split(separates).map(str::trim).collect()
}

/// The text with each literal of print notation in C++, as `eval --as cpp` writes it.
fn in_cpp(text: &str, ints: &str) -> String {
    let is_literal = text.replace("Sw<", "<").chars().all(|c| "0123456789_(),:@<> -o".contains(c));
    let is_composed = text.split('(').next().is_some_and(|head| head.contains(" o "));
    if (is_literal || is_composed) && !text.is_empty() && !text.contains(")(") {
        return run(&["eval", "--as", "cpp", "--ints", ints, "--", text])
            .output()
            .trim_end()
            .to_owned();
    }
    let Some(open) = text.find('(') else { return text.to_owned() };
    let mut depth = 0;
    let length = text[open..].find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    });
    let (head, close) = (&text[..open], open + length.unwrap());
    let items: Vec<_> =
        split(&text[open + 1..close]).into_iter().map(|item| in_cpp(item, ints)).collect();
    let rest = &text[close + 1..];
    let rest = if rest.starts_with('(') {
        in_cpp(&format!("f{rest}"), ints)[1..].to_owned()
    } else {
        in_cpp(rest, ints)
    };
    format!("{head}({}){rest}", items.join(", "))
}

fn without_marks(text: &str) -> String {
    let is_mark = |at: usize| {
        !text[..at].ends_with(char::is_alphanumeric)
            && text[at + 1..].starts_with(|c: char| c == '-' || c.is_ascii_digit())
    };
    text.char_indices().filter(|&(at, c)| c != '_' || !is_mark(at)).map(|(_, c)| c).collect()
}

#[test]
#[ignore = "needs g++ and CUTE_ROOT"]
fn every_example_gives_what_compiled_cute_gives() {
    let (of_cpp, _) =
        include_str!("../../docs/functions.md").split_once("## The Python DSL").unwrap();
    let rows = of_cpp.lines().filter(|line| line.starts_with("| `"));
    let mut cases = Vec::new();
    for cells in rows.map(|row| row.split(" | ").collect::<Vec<_>>()) {
        let name = cells[0].split(['`', '<', '(']).nth(1).unwrap();
        let example = cells[2].trim_matches('`');
        let ours = run(&["eval", "--", example])
            .output()
            .split(" a thread")
            .next()
            .unwrap()
            .trim_end()
            .to_owned();
        let has_marks = is_cpp(example);
        let (before, last) = example.rsplit_once("; ").unwrap_or(("", example));
        let translated = |text| in_cpp(text, if has_marks { "cpp" } else { "static" });
        let own = IN_CPP.iter().find(|(own, _)| *own == name).map(|(_, cpp)| {
            cpp.replace('$', &if cpp.contains('$') { translated(last) } else { String::new() })
        });
        // CuTe prints no operation's name.
        let is_operation = ours.starts_with("SM") && !ours.contains(['<', ' ']);
        let named = || format!("is_same_v<decltype({last}), {ours}> ? \"{ours}\" : \"\"");
        let own = own.or_else(|| is_operation.then(named));
        let statements = translated(before);
        cases.push((
            name,
            format!("{statements}; print({});", own.unwrap_or_else(|| as_value(translated(last)))),
            ours,
        ));
    }
    assert!(cases.len() > 200, "only {} examples were found", cases.len());
    let folder = tempfile::tempdir().unwrap();
    let lines: String =
        cases.iter().map(|(_, cpp, ..)| format!("{{ {cpp} }} putchar(30);\n")).collect();
    fs::write(
        folder.path().join("examples.cpp"),
        format!("{WITH_SELECTORS}{HEAD}int main() {{\n#line 1 \"example\"\n{lines}}}\n"),
    )
    .unwrap();
    let mut compile = Command::new("g++");
    compile
        .args(["-std=c++17", "-w", "-fpermissive", "examples.cpp", "-o", "examples"])
        .args(Cute::includes());
    let output = compile.current_dir(&folder).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    let is_named = |&(line, _): &(usize, _)| errors.contains(&format!("\nexample:{}:", line + 1));
    let refused: Vec<_> = cases
        .iter()
        .enumerate()
        .filter(is_named)
        .map(|(_, (name, cpp, ours))| format!("{name}: {cpp} = {ours}"))
        .collect();
    assert!(
        output.status.success(),
        "{}\n{}",
        refused.join("\n"),
        errors.lines().filter(|line| line.contains("error")).collect::<Vec<_>>().join("\n")
    );
    let printed =
        String::from_utf8(Command::new(folder.path().join("examples")).output().unwrap().stdout)
            .unwrap();
    // CuTe says this of any shared pointer on a host.
    let printed = printed.replace("ERROR: cast_smem_ptr_to_uint not supported but used.\n", "");
    let theirs: Vec<_> = printed.split_terminator('\u{1e}').map(str::trim_end).collect();
    assert_eq!(theirs.len(), cases.len());
    let differs = |((_, _, ours), theirs): &(&(_, _, String), &str)| {
        ours != theirs && *ours != without_marks(theirs)
    };
    let wrong: Vec<_> = cases
        .iter()
        .zip(theirs)
        .filter(differs)
        .map(|(case, theirs)| format!("{case:?}: CuTe prints {theirs}"))
        .collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    println!("{} examples agree with CuTe", cases.len());
}

/// Whether an example's bare integers are run-time values.
fn is_cpp(example: &str) -> bool {
    without_marks(example) != example
        || ["Int<", "auto ", "make_shape", "constant<", "decltype"]
            .iter()
            .any(|word| example.contains(word))
}
