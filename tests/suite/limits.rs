//! Input past a limit is refused, and input up to it is safe.

use std::fmt::Write;

use crate::support::run_with_input;

fn numbered(count: usize, line: impl Fn(usize) -> String) -> String {
    (1..=count).fold(String::new(), |mut text, number| {
        writeln!(text, "{}", line(number)).unwrap();
        text
    })
}

#[test]
fn runaway_input_is_refused_with_its_limit() {
    let doubling = |step: fn(usize) -> String| numbered(40, step);
    for (input, wanted) in [
        ("(".repeat(200) + "1" + &")".repeat(200), "more than 128 deep"),
        ("Shape<".repeat(5000) + &">".repeat(5000), "more than 128 deep"),
        ("- ".repeat(5000) + "1", "more than 128 deep"),
        ("(8:1)".to_owned() + &".layout()".repeat(5000), "more than 128 deep"),
        ("auto x = 1; ".to_owned() + &"if (x) ".repeat(5000) + "x;", "more than 128 deep"),
        (
            "a0 = 1\n".to_owned() + &doubling(|n| format!("a{n} = (a{0}, a{0})", n - 1)),
            "65536 nodes",
        ),
        ("a0 = 1\n".to_owned() + &numbered(5000, |n| format!("a{n} = a{}", n - 1)), "400 deep"),
        (
            "#define A0 1\n".to_owned()
                + &doubling(|n| format!("#define A{n} A{0} A{0}", n - 1))
                + "A40",
            "tokens",
        ),
        (
            "template <int N> struct F { static constexpr int v = F<N+1>::v; }; F<0>::v".into(),
            "400 deep",
        ),
        ("template <int N> struct F : F<N+1>, F<N+2> {}; F<0>::v".into(), "never stops recursing"),
        ("constexpr int f(int n) { return n ? f(n-1) + f(n-1) : 1; } f(40)".into(), "steps"),
        ("append<60000>(1:1, append<60000>(1:1))".into(), "more than 65536 modes"),
        (" ".repeat(17 << 20), "16 MiB"),
    ] {
        let error = run_with_input(&["eval"], input.as_bytes()).error();
        assert!(error.contains(wanted) && error.len() < 10_000, "{}\n{error:.500}", &input[..30]);
    }
}

#[test]
fn long_flat_input_is_no_trouble() {
    let sum = "1+".repeat(50_000) + "1";
    assert_eq!(run_with_input(&["eval"], sum.as_bytes()).output(), "50001\n");
    let declarations = numbered(20_000, |n| format!("constexpr int k{n} = {n};")) + "k20000";
    assert_eq!(run_with_input(&["eval"], declarations.as_bytes()).output(), "20000\n");
}

#[test]
fn declarations_that_cannot_be_evaluated_do_not_use_up_a_listings_budget() {
    let unknown = |n| {
        format!(
            "using A{n} = Other{n}<_4>; static_assert(Check{n}); auto b{n} = Layout<_4>{{}}.no{n}();"
        )
    };
    let header = numbered(3000, unknown) + "using Last = Layout<_4>;";
    let listing = crate::readers::with_file("k.h", header, &["info"]).output();
    assert!(listing.starts_with("Last  layout      _4:_1\n"), "{listing}");
}

/// As deep as each stated limit allows, and one step deeper.
fn deepest_programs() -> Vec<String> {
    let chain =
        |count| "a0 = 1:1\n".to_owned() + &numbered(count, |n| format!("a{n} = a{}", n - 1));
    let nested = |depth| format!("{0}2{1}:{0}1{1}", "(".repeat(depth), ")".repeat(depth));
    let recursion = |depth| {
        format!("constexpr int f(int n) {{ return n ? f(n-1) : 1; }} Layout<Int<f({depth})>>{{}}")
    };
    vec![chain(389), nested(120), recursion(100), chain(500), nested(200), recursion(500)]
}

#[test]
fn the_library_runs_on_a_small_stack() {
    use cute_viz::algebra::{OffsetMap, coalesce, logical_divide, right_inverse};
    let work = || {
        let layouts: Vec<_> =
            deepest_programs().iter().map(|it| cute_viz::layout(it).ok()).collect();
        assert_eq!(
            layouts.iter().map(Option::is_some).collect::<Vec<_>>(),
            [true, true, true, false, false, false]
        );
        for layout in layouts.iter().flatten() {
            assert_eq!(cute_viz::layout(&layout.to_string()).unwrap(), *layout);
            assert!(coalesce(layout).is_ok() && right_inverse(layout).is_ok());
            assert!(logical_divide(layout, &layout.clone().into()).is_ok());
            assert_eq!(OffsetMap::new(&layout.clone().into()).unwrap().at(0), 0);
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
#[cfg(unix)]
fn the_command_runs_on_a_small_stack() {
    for (program, status) in deepest_programs().iter().zip([0, 0, 0, 2, 2, 2]) {
        let mut shell = std::process::Command::new("sh");
        shell.args([
            "-c",
            "ulimit -s 1024; exec \"$0\" info \"$1\"",
            env!("CARGO_BIN_EXE_cute-viz"),
            program,
        ]);
        assert_eq!(shell.output().unwrap().status.code(), Some(status), "{program:.60}");
    }
}
