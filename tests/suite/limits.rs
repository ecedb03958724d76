//! Input past a limit is refused, and output that cannot be written is handled.

use std::fmt::Write;
use std::process::Stdio;
use std::time::Instant;

use crate::support::{command, run, run_with_input};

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
fn declarations_that_cannot_be_evaluated_do_not_slow_a_listing() {
    let unknown = |n| {
        format!(
            "using A{n} = Other{n}<_4>; static_assert(Check{n}); auto b{n} = Layout<_4>{{}}.no{n}();"
        )
    };
    let header = tempfile::Builder::new().suffix(".h").tempfile().unwrap();
    std::fs::write(&header, numbered(3000, unknown) + "using Last = Layout<_4>;").unwrap();
    let start = Instant::now();
    let listing = run(&["info", "-f", header.path().to_str().unwrap()]).output();
    assert!(listing.starts_with("Last  layout      _4:_1\n"), "{listing}");
    // It takes under a second, and minutes if each unknown name is compared with all the others.
    assert!(start.elapsed().as_secs() < 20);
}

const LONG_OUTPUTS: [&[&str]; 3] = [
    &["eval", "--values", "1000000:1"],
    &["print", "(1024,1024):(1,1024)"],
    &["completions", "bash"],
];

#[test]
fn a_closed_pipe_ends_quietly() {
    for args in LONG_OUTPUTS {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command().args(args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{args:?}");
    }
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    for (args, status) in [
        ("equal 4:1 4:2", 1),
        ("equal 4:1 4:2 --json", 1),
        ("banks (32,32):(32,1) --dtype f32 --read columns --deny", 1),
        ("banks (32,32):(32,1) --dtype f32 --read columns --deny --json", 1),
        ("banks --addresses 0,128 --instruction ld --width 4 --deny", 1),
        ("verify (2,2):(1,2) --dtype f32 --read rows --read-layout (2,2):(2,1)", 1),
        ("explain coalesce(4:1,no_such_name)", 2),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command().args(args.split(' ')).stdout(writer).output().unwrap();
        assert_eq!(output.status.code(), Some(status), "{args}: {output:?}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_an_error() {
    for args in LONG_OUTPUTS {
        let full = std::fs::File::create("/dev/full").unwrap();
        let output = command().args(args).stdout(full).stderr(Stdio::piped()).output().unwrap();
        assert_eq!(output.status.code(), Some(2), "{args:?}");
        assert!(output.stderr.starts_with(b"error: cannot write"), "{output:?}");
    }
}

#[test]
#[cfg(unix)]
fn an_open_stream_given_to_o_is_appended_to() {
    let (folder, picture) = (tempfile::tempdir().unwrap(), run(&["print", "4:1"]).output());
    for script in [
        "echo first >log; $0 print 4:1 -o /dev/stdout >>log; echo last >>log",
        "{ echo first; $0 print 4:1 -o /dev/stdout; echo last; } >log",
        "{ echo first; $0 print 4:1 -o /dev/stderr; echo last; } >log 2>&1",
        "echo first >log; $0 print 4:1 -o /dev/fd/3 3>>log; echo last >>log",
    ] {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-ec", &script.replace("$0", "\"$0\""), env!("CARGO_BIN_EXE_cute-viz")]);
        assert!(shell.current_dir(&folder).status().unwrap().success(), "{script}");
        let log = std::fs::read_to_string(folder.path().join("log")).unwrap();
        assert_eq!(log, format!("first\n{picture}last\n"), "{script}");
    }
}

#[test]
#[cfg(unix)]
fn a_link_given_to_o_is_followed_even_if_it_dangles() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    for (link, target) in [("outer", "inner"), ("inner", "target"), ("loop", "loop")] {
        std::os::unix::fs::symlink(target, at(link)).unwrap();
    }
    for layout in ["4:1", "2:1"] {
        run(&["print", layout, "-o", at("outer").to_str().unwrap()]).output();
        let written = std::fs::read_to_string(at("target")).unwrap();
        assert_eq!(written, run(&["print", layout]).output());
    }
    assert!(run(&["print", "4:1", "-o", at("loop").to_str().unwrap()]).error().contains("links"));
    assert!(["outer", "inner", "loop"].iter().all(|link| at(link).is_symlink()));
}
