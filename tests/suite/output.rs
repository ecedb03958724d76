//! Where output goes, what it may not replace, and what happens if it cannot be written.

use std::fs;
use std::process::Stdio;

use crate::support::{command, run};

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

#[test]
#[cfg(unix)]
fn no_output_replaces_an_input_under_any_of_its_names() {
    let folder = tempfile::tempdir().unwrap();
    let (input, text) = (folder.path().join("tile.cute"), "(8,8):(8,1)\n");
    fs::write(&input, text).unwrap();
    std::os::unix::fs::symlink("tile.cute", folder.path().join("soft")).unwrap();
    fs::hard_link(&input, folder.path().join("hard")).unwrap();
    for args in [
        "print -f tile.cute -o tile.cute",
        "svg -f soft -o ./tile.cute",
        "latex -f tile.cute -o hard",
        "verify -f tile.cute --dtype f32 --emit-ptx soft",
        "svg - -o tile.cute",
    ] {
        let stdin = if args.contains(" - ") {
            fs::File::open(&input).unwrap().into()
        } else {
            Stdio::null()
        };
        let output =
            command().current_dir(&folder).args(args.split(' ')).stdin(stdin).output().unwrap();
        assert!(
            String::from_utf8_lossy(&output.stderr).contains("it is an input"),
            "{args}: {output:?}"
        );
        assert_eq!(
            (output.status.code(), fs::read_to_string(&input).unwrap().as_str()),
            (Some(2), text)
        );
    }
}

#[test]
fn a_write_protected_file_stays_and_another_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("figure.txt");
    let print = |layout| run(&["print", layout, "-o", path.to_str().unwrap()]);
    assert_eq!(print("2:1").output() + &print("4:1").output(), "");
    let mut permissions = path.metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert!(print("8:1").error().contains("write-protected"));
    assert_eq!(fs::read_to_string(&path).unwrap(), run(&["print", "4:1"]).output());
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn a_dash_is_standard_output() {
    assert_eq!(run(&["svg", "4:1", "-o", "-"]).output(), run(&["svg", "4:1"]).output());
    let verified = run(&["verify", "32:1", "--dtype", "f32", "--emit-ptx", "-"]);
    assert!(verified.stderr.starts_with("ok: all 32"), "{verified:?}");
    assert!(verified.output().trim_end().ends_with("ret;\n}"));
}

#[test]
fn the_choice_of_colour_reaches_the_help() {
    for (args, is_coloured) in [
        ("--color always --help", true),
        ("banks --help --color=always", true),
        ("help banks --color always", true),
        ("--color never --help", false),
    ] {
        let mut help = command();
        help.args(args.split(' '))
            .env(if is_coloured { "NO_COLOR" } else { "CLICOLOR_FORCE" }, "1");
        assert_eq!(help.output().unwrap().stdout.contains(&0x1b), is_coloured, "{args}");
    }
}
