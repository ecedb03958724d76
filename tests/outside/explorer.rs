//! The real explorer in a real terminal, which tmux provides.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::thread::sleep;
use std::time::{Duration, Instant};
use std::{fs, io};

use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(30);

/// A shell in a tmux server of its own, in a folder of its own.
struct Terminal {
    folder: TempDir,
}

impl Terminal {
    /// There `viz` runs the binary, and notes its process's id.
    fn new() -> Terminal {
        let terminal = Terminal { folder: tempfile::tempdir().unwrap() };
        let binary = env!("CARGO_BIN_EXE_cute-viz");
        let profile = format!(
            "PS1='ready$ '; export CUTE_VIZ_HISTORY=history.json\n\
             viz() {{ sh -c 'echo $$ >pid; exec \"$0\" \"$@\"' '{binary}' \"$@\"; }}\n\
             same_tty() {{ [ \"$(stty -g)\" = \"$tty\" ] && echo tty is as before; }}\n\
             tty=$(stty -g)\n"
        );
        terminal.write("profile", &profile);
        // Unlike bash, dash leaves the terminal's settings as a killed program left them.
        let start =
            ["new-session", "-d", "-x", "80", "-y", "24", "env", "ENV=./profile", "sh", "-i"];
        terminal.tmux(&start);
        terminal.wait_for("ready$");
        terminal
    }

    fn tmux_command(&self) -> Command {
        let mut command = Command::new("tmux");
        command.current_dir(self.folder.path()).args(["-u", "-f", "/dev/null", "-S"]);
        command.arg(self.folder.path().join("socket"));
        command
    }

    #[track_caller]
    fn tmux(&self, arguments: &[&str]) -> String {
        let output = self.tmux_command().args(arguments).output().expect("tmux is needed");
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    fn keys(&self, keys: &[&str]) -> &Terminal {
        self.tmux(&[&["send-keys", "--"], keys].concat());
        self
    }

    fn run(&self, line: &str) -> &Terminal {
        self.keys(&[line, "Enter"])
    }

    #[track_caller]
    fn wait_for(&self, text: &str) -> &Terminal {
        let start = Instant::now();
        loop {
            let screen = self.tmux(&["capture-pane", "-p"]);
            if screen.contains(text) {
                return self;
            }
            assert!(start.elapsed() < PATIENCE, "`{text}` never came:\n{screen}");
            sleep(Duration::from_millis(30));
        }
    }

    /// Whether the alternate screen is on, and whether the mouse is reported.
    fn modes(&self) -> String {
        self.tmux(&["display-message", "-p", "#{alternate_on}#{mouse_any_flag}"]).trim().to_owned()
    }

    #[track_caller]
    fn is_restored(&self) {
        self.wait_for("ready$").run("same_tty").wait_for("tty is as before");
        assert_eq!(self.modes(), "00");
        assert_eq!(self.tmux(&["display-message", "-p", "#{cursor_flag}"]), "1\n");
    }

    /// Signals the explorer, and says whether it was there.
    fn kill(&self, flag: &str) -> bool {
        let kill = format!("kill {flag} {}", self.read("pid"));
        Command::new("sh").args(["-c", &kill]).output().unwrap().status.success()
    }

    fn process(&self) -> PathBuf {
        Path::new("/proc").join(self.read("pid").trim())
    }

    /// The bytes that the explorer has read and written, and its calls for that.
    fn traffic(&self) -> String {
        fs::read_to_string(self.process().join("io")).unwrap()
    }

    fn wait_for_sleep(&self) {
        let (start, threads) = (Instant::now(), self.process().join("task"));
        let sleeps = |thread: io::Result<fs::DirEntry>| {
            let status = fs::read_to_string(thread.unwrap().path().join("status"));
            status.is_ok_and(|it| it.contains("S (sleeping)"))
        };
        while !fs::read_dir(&threads).unwrap().all(sleeps) {
            assert!(start.elapsed() < PATIENCE, "a thread never sleeps");
        }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.tmux_command().arg("kill-server").output();
    }
}

#[test]
#[ignore = "needs tmux"]
fn a_piped_transpose_is_mended_printed_and_remembered() {
    let terminal = Terminal::new();
    terminal.run("echo '(32,32):(32,1)' | viz explore >result; echo status $?");
    terminal.wait_for("q quit").keys(&["a", "Enter"]).wait_for("32-way conflict");
    terminal.keys(&["s"]).wait_for("Solutions").keys(&["Enter"]).wait_for("conflict-free: 64");
    terminal.keys(&["q"]).wait_for("status 0").is_restored();
    assert_eq!(terminal.read("result"), "Sw<5,0,5> o (32,32):(32,1)\n");

    terminal.run("viz").wait_for("Examples").keys(&["e", "Up"]).wait_for("> Sw<5,0,5> o");
}

#[test]
#[ignore = "needs tmux"]
fn a_paste_the_mouse_and_a_resize_arrive() {
    let terminal = Terminal::new();
    terminal.run("CUTE_VIZ_HISTORY=profile/history.json viz").wait_for("Examples");
    terminal.tmux(&["set-buffer", "q = 100\n(q,q):(q,1)", ";", "paste-buffer", "-p"]);
    terminal
        .wait_for("= (100,100):(100,1)")
        .keys(&["+", "\x1b[<0;17;10M"])
        .wait_for("coordinate (3,2)");
    terminal.tmux(&["resize-window", "-x", "120", "-y", "40"]);
    terminal.wait_for("columns 0-22");
    terminal
        .keys(&["e", "Enter"])
        .wait_for("the history is not saved")
        .keys(&["j"])
        .wait_for("(4,2)");
}

#[test]
#[ignore = "needs tmux"]
fn the_terminal_is_restored_however_the_explorer_is_stopped() {
    for (how, status) in
        [("C-c", 130), ("-TERM", 143), ("-QUIT", 131), ("-HUP", 129), ("C-z", 148), ("-TSTP", 148)]
    {
        let terminal = Terminal::new();
        terminal.run("ulimit -c 0; viz explore 8:1; echo status $?").wait_for("q quit");
        assert_eq!(terminal.modes(), "11");
        if how.starts_with('-') {
            assert!(terminal.kill(how));
        } else {
            terminal.keys(&[how]);
        }
        terminal.wait_for(&format!("status {status}")).is_restored();
        if status == 148 {
            terminal.run("fg").wait_for("q quit").keys(&["l"]).wait_for("index 1");
        }
    }
}

#[test]
#[ignore = "needs tmux"]
fn ctrl_z_stops_a_whole_pipeline_and_nothing_in_a_substitution() {
    let terminal = Terminal::new();
    terminal.run("viz explore 8:1 | cat >result").wait_for("q quit").keys(&["C-z"]).is_restored();
    terminal.run("fg; echo status $?").wait_for("q quit").keys(&["q"]).wait_for("status 0");
    assert_eq!(terminal.read("result"), "8:1\n");

    terminal.run("X=$(viz explore 4:2); echo got $X").wait_for("q quit");
    terminal.keys(&["C-z", "l"]).wait_for("index 1").keys(&["q"]).wait_for("got 4:2");
}

#[test]
#[ignore = "needs tmux"]
fn a_substitution_gets_nothing_after_ctrl_c_or_from_a_broken_edit() {
    for (keys, status) in
        [(&["C-c"][..], 130), (&["e", " o (", "C-c"], 130), (&["e", " o (", "Enter", "q"], 2)]
    {
        let terminal = Terminal::new();
        terminal.run("X=$(viz explore 8:1); echo \"status $? [$X]\"").wait_for("q quit");
        terminal.keys(keys).wait_for(&format!("status {status} []")).is_restored();
    }
}

#[test]
#[ignore = "needs tmux"]
fn it_ends_with_its_terminal_even_if_sighup_is_ignored() {
    let terminal = Terminal::new();
    terminal.run("trap '' HUP; viz explore 8:1").wait_for("q quit");
    assert!(terminal.kill("-HUP"));
    terminal.keys(&["l"]).wait_for("index 1").tmux(&["kill-server"]);
    let start = Instant::now();
    while terminal.kill("-0") {
        assert!(start.elapsed() < PATIENCE || !terminal.kill("-KILL"), "it is still running");
        sleep(Duration::from_millis(30));
    }
}

#[test]
#[ignore = "needs tmux"]
fn y_fills_the_terminals_clipboard_while_the_output_is_captured() {
    let terminal = Terminal::new();
    terminal.tmux(&["set-option", "-g", "set-clipboard", "on"]);
    terminal.write("layout.txt", "coalesce((4,8):(1,4))");
    terminal.run("viz explore <layout.txt >result").wait_for("q quit");
    terminal.keys(&["y", "y"]).wait_for("clipboard");
    assert_eq!(terminal.tmux(&["show-buffer"]), "32:1");
}

#[test]
#[ignore = "needs tmux"]
fn a_saved_file_is_reloaded_and_waiting_for_that_takes_no_cpu() {
    let terminal = Terminal::new();
    terminal.write("tile.h", "using A = Layout<Shape<_4,_8>>;");
    terminal
        .run("viz explore -f tile.h")
        .wait_for("Preview: 4x8")
        .keys(&["Enter"])
        .wait_for("index 0");
    terminal.write("tile.h", "using B = Layout<Shape<_4,_8>>;");
    terminal.wait_for("unknown name `A`").wait_for("the last good picture");
    terminal.write("new.h", "using A = Layout<Shape<_2,_16>>;");
    fs::rename(terminal.folder.path().join("new.h"), terminal.folder.path().join("tile.h"))
        .unwrap();
    terminal.wait_for("2x16");
    terminal.write("rows.h", "using Rows = _8;");
    terminal.write("tile.h", "#include \"rows.h\"\nusing A = Layout<Shape<Rows,_16>>;");
    terminal.wait_for("8x16");
    terminal.write("rows.h", "using Rows = _3;");
    terminal.wait_for("3x16");
    fs::remove_file(terminal.folder.path().join("tile.h")).unwrap();
    terminal.wait_for("cannot read tile.h");

    terminal.wait_for_sleep();
    let before = terminal.traffic();
    sleep(Duration::from_secs(2));
    assert_eq!(terminal.traffic(), before, "an idle explorer reads or draws");
}

#[test]
#[ignore = "needs tmux"]
fn typing_goes_on_during_a_slow_analysis() {
    let terminal = Terminal::new();
    // This compiler never answers, and ends with the explorer.
    terminal.write("stuck", "#!/bin/sh\nwhile kill -0 $PPID; do sleep 1; done\n");
    terminal.write("tile.h", "using A = decltype(elsewhere());");
    terminal.run("chmod +x stuck; viz explore -f tile.h --compiler ./stuck A");
    terminal
        .wait_for("evaluating")
        .keys(&["e", " // typed"])
        .wait_for("// typed")
        .wait_for("evaluating");
    terminal.keys(&["C-c"]).is_restored();
}

#[test]
#[ignore = "needs tmux"]
fn an_audit_is_browsed_by_site_and_follows_its_file() {
    let (terminal, ptx) = (Terminal::new(), include_str!("../../examples/kernels/transpose.ptx"));
    terminal.write("k.ptx", ptx);
    terminal
        .run("viz explore --audit k.ptx --block 32,8")
        .wait_for("1 of 2")
        .wait_for("─ 32-way conflict");
    terminal.keys(&["j"]).wait_for("─ conflict-free");
    terminal.write("k.ptx", "half saved");
    terminal.wait_for("out of date");
    terminal.write("k.ptx", &ptx.replace("ld.shared", "ld.global"));
    terminal.wait_for("conflict-free at 1 site").keys(&["q"]).wait_for("ready$");
    terminal.run("same_tty").wait_for("tty is as before");
}
