//! Times whole processes side by side with C++ CuTe and tensor-layouts: `cargo bench`.
//!
//! Every comparison first checks that both sides give the same answer. The exit status is 1 if a
//! target is missed.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use cute_viz::algebra::OffsetMap;
use wait4::Wait4;

const TILE: &str = "tile_to_shape(Sw<3,3,3> o (_8,_64):(_64,_1), (_128,_64))";
const TENSOR_LAYOUTS: &str = "from tensor_layouts import *
tile = compose(Swizzle(3, 3, 3), Layout(((8, 16), 64), ((64, 512), 1)))
for row in range(128): print(*(tile(row, column) for column in range(64)))";
const ACCESSES: [&str; 6] = ["--dtype", "f16", "--write", "rows:16", "--read", "ldmatrix"];
const MAX_MIB: f64 = 20.0;
const ROUNDS: usize = 7;

fn main() -> ExitCode {
    let peers = Peers::fetch();
    if std::env::args().any(|argument| argument == "reader") {
        return if reader(&peers) { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    // A child's peak memory starts at its parent's, so memory is measured while this process is
    // small.
    growth();
    let met =
        [memory(), audit(&peers), processes(&peers), offsets(&peers), solver(), reader(&peers)];
    if met.contains(&false) { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}

struct Peers {
    folder: PathBuf,
    scratch: tempfile::TempDir,
}

impl Peers {
    fn fetch() -> Peers {
        let folder = output(&mut Command::new("scripts/fetch-peers.sh")).trim().into();
        Peers { folder, scratch: tempfile::tempdir().unwrap() }
    }

    /// The command that compiles a program of `benches/peers`, and the one that runs it.
    fn cpp(&self, name: &str, optimisation: &str) -> [Command; 2] {
        let program = self.scratch.path().join(name);
        let mut compile = Command::new("g++");
        for part in [
            "cutlass_library/source",
            "nvidia/cuda_runtime",
            "nvidia/cuda_cccl",
            "nvidia/cuda_nvcc",
        ] {
            compile.arg("-I").arg(self.folder.join(part).join("include"));
        }
        let source = Path::new("benches/peers").join(name).with_extension("cpp");
        compile.args(["-std=c++17", "-w", optimisation, "-o"]).arg(&program).arg(source);
        [compile, Command::new(program)]
    }
}

fn cute_viz(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cute-viz"));
    command.args(args);
    command
}

fn output(command: &mut Command) -> String {
    let output = command.stdout(Stdio::piped()).stderr(Stdio::inherit()).output().unwrap();
    assert!(output.status.success(), "{command:?} failed");
    String::from_utf8(output.stdout).unwrap()
}

/// The median wall time in seconds, and the peak memory in MiB.
fn measure(command: &mut Command, runs: usize) -> (f64, f64) {
    // Cargo's search path for libraries would slow every start.
    command.stdin(Stdio::null()).stdout(Stdio::null()).env_remove("LD_LIBRARY_PATH");
    let mut peak_bytes = 0;
    let mut run = |_| {
        let start = Instant::now();
        #[allow(clippy::zombie_processes)] // `wait4` reaps it.
        let finished = command.spawn().unwrap().wait4().unwrap();
        assert!(finished.status.success(), "{command:?} failed");
        peak_bytes = peak_bytes.max(finished.rusage.maxrss);
        start.elapsed().as_secs_f64()
    };
    let seconds = median((0..runs).map(&mut run).collect());
    (seconds, peak_bytes as f64 / f64::from(1 << 20))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// The time of each command, given with its runs a round. They take turns, so that a change in the
/// machine's load reaches all alike.
fn in_turns<const N: usize>(mut commands: [(Command, usize); N]) -> [f64; N] {
    let mut rounds = [const { Vec::new() }; N];
    for _ in 0..ROUNDS {
        for ((command, runs), seconds) in commands.iter_mut().zip(&mut rounds) {
            seconds.push(measure(command, *runs).0);
        }
    }
    rounds.map(median)
}

fn compare(work: &str, ours: f64, peer: &str, theirs: f64, target: f64) -> bool {
    let (ratio, [ours, theirs]) = (theirs / ours, [ours, theirs].map(|seconds| seconds * 1e3));
    let verdict = if ratio >= target { "" } else { " MISSED" };
    println!(
        "| {work} | {ours:.2} ms | {peer} | {theirs:.1} ms | {ratio:.1}x | {target}x{verdict} |"
    );
    ratio >= target
}

/// As [`compare`], for work that may take `most` times as long as the other.
fn within(work: &str, ours: f64, other: &str, theirs: f64, most: f64) -> bool {
    let (ratio, [ours, theirs]) = (ours / theirs, [ours, theirs].map(|seconds| seconds * 1e3));
    let verdict = if ratio <= most { "" } else { " MISSED" };
    println!(
        "| {work} | {ours:.2} ms | {other} | {theirs:.2} ms | {ratio:.1} times as long | at most {most}{verdict} |"
    );
    ratio <= most
}

fn processes(peers: &Peers) -> bool {
    // A version manager's shim and the machine's site packages are not the peer's time.
    let interpreter =
        output(Command::new("python3").args(["-c", "import sys; print(sys.executable)"]));
    let mut python = Command::new(interpreter.trim());
    python.args(["-S", "-c", TENSOR_LAYOUTS]).env("PYTHONPATH", &peers.folder);
    let [mut compile, mut print_layout] = peers.cpp("print_layout", "-O0");
    let mut print = cute_viz(&["print", TILE]);

    let grid = output(&mut print);
    output(&mut compile);
    assert_eq!(grid, output(&mut print_layout));
    let cells =
        grid.lines().flat_map(|line| line.split('|').skip(1)).flat_map(str::split_whitespace);
    assert!(cells.eq(output(&mut python).split_whitespace()));

    let kernel = |command| {
        let file = "examples/layouts/attention_tile.cute";
        cute_viz(&[command, "-f", file, "--write", "fill", "--read", "read_k"])
    };
    let [empty, print, svg, latex, python, banks, solve, compile, print_layout] = in_turns([
        (Command::new("true"), 41),
        (print, 41),
        (cute_viz(&["svg", TILE]), 21),
        (cute_viz(&["latex", TILE]), 21),
        (python, 3),
        (kernel("banks"), 11),
        (kernel("solve"), 11),
        (compile, 1),
        (print_layout, 3),
    ]);
    let (cpp, compiled) = (compile + print_layout, "compiling and running `print_layout`");
    println!("| Work | cute-viz | Beside | Time | Ratio | Target |\n|{}", " --- |".repeat(6));
    within("`print`, 128x64", print, "an empty process", empty, 3.0)
        & compare("`print`, 128x64", print, "tensor-layouts", python, 100.0)
        & compare("`print`, 128x64", print, compiled, cpp, 1500.0)
        & within("`svg`, 128x64", svg, "`print`", print, 3.0)
        & within("`latex`, 128x64", latex, "`print`", print, 3.0)
        & compare("`banks`, attention tile", banks, compiled, cpp, 500.0)
        & compare("`solve`, attention tile", solve, compiled, cpp, 100.0)
}

/// `--compiler`'s cache, a real header, and how reading grows.
fn reader(peers: &Peers) -> bool {
    let file = |name: &str, text: String| {
        let path = peers.scratch.path().join(name);
        std::fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let [mut compile, mut print_layout] = peers.cpp("print_layout", "-O0");
    let includes: Vec<_> = compile.get_args().take(8).map(ToOwned::to_owned).collect();
    let mut ask =
        cute_viz(&["eval", "-f", "benches/peers/builder.hpp", "--in", "Mainloop", "SmemLayoutA"]);
    ask.args(["--compiler", "g++"]).args(includes).env("XDG_CACHE_HOME", peers.scratch.path());
    let first = measure(&mut ask, 1).0;
    let mut met =
        compare("`--compiler`, cached", measure(&mut ask, 11).0, "its first answer", first, 20.0);
    if let Ok(header) = std::env::var("FLASH_TRAITS") {
        let scope = "Flash_fwd_kernel_traits<128,128,64,4>";
        let read = "make_tiled_copy_A(SmemCopyAtom{}, TiledMma{})";
        let mut banks = cute_viz(&["banks", "-f", &header, "--in", scope, "SmemLayoutQ"]);
        banks.args(["--write", "GmemTiledCopyQKV", "--read", read]);
        output(&mut compile);
        let run = measure(&mut print_layout, 3).0;
        let [banks, compile] = in_turns([(banks, 11), (compile, 1)]);
        met &= compare(
            "`banks`, FlashAttention's header",
            banks,
            "compiling and running `print_layout`",
            compile + run,
            500.0,
        );
        met &= audit_of_source(
            &Path::new(&header).with_file_name("flash_fwd_kernel.h"),
            compile + run,
        );
    } else {
        println!(
            "NOT RUN: `banks` and `audit -f` on FlashAttention, because FLASH_TRAITS names no kernel_traits.h"
        );
    }
    println!("\n| `info -f` of | 4,000 lines | 40,000 lines |\n| --- | --- | --- |");
    for (what, name, [before, line, after]) in [
        ("unknown names", "a.h", ["", "using A# = Other#<_4>;\n", ""]),
        (
            "unknown `if`s",
            "b.h",
            ["auto f() {\n", "if (flag#) { int n = #; }\n", "return 1; }\nauto L = f();"],
        ),
        ("Python's unknown calls", "c.py", ["import other\n", "a# = other.f([#])\n", ""]),
    ] {
        let [small, large] = [4_000, 40_000].map(|count| {
            let lines: String = (0..count).map(|n| line.replace('#', &n.to_string())).collect();
            1e3 * measure(
                &mut cute_viz(&["info", "-f", &file(name, format!("{before}{lines}{after}"))]),
                3,
            )
            .0
        });
        let is_linear = large < 25.0 * small;
        println!(
            "| {what} | {small:.0} ms | {large:.0} ms{} |",
            if is_linear { "" } else { " MISSED" }
        );
        met &= is_linear;
    }
    met
}

/// One configuration beside the seconds of `print_layout`, and then a sweep.
fn audit_of_source(kernel: &Path, print_layout: f64) -> bool {
    const MAX_GROWTH: f64 = 10.0;
    let scope = "compute_attn_1rowblock<Flash_fwd_kernel_traits<HEAD,ROWS,COLUMNS,4>>";
    let [mut one, mut sweep] = [
        ["-D", "HEAD=128", "-D", "ROWS=128", "-D", "COLUMNS=64"],
        ["--sweep", "HEAD=32,64,96,128,192", "--sweep", "ROWS=64,128", "--sweep", "COLUMNS=32,64"],
    ]
    .map(|flags| {
        let mut audit = cute_viz(&["audit", "--in", scope, "-f"]);
        audit.arg(kernel).args(flags);
        audit
    });
    assert!(output(&mut one).contains("Conflict-free: 8 sites"));
    assert!(output(&mut sweep).contains("of 240 sites"));
    let [one, sweep] = in_turns([(one, 11), (sweep, 3)]);
    let peer = "compiling and running `print_layout`";
    let is_fast = compare("`audit -f`, FlashAttention's kernel", one, peer, print_layout, 150.0);
    let growth = sweep / one;
    println!("\nA sweep of 20 takes {growth:.1} times as long; the target is under {MAX_GROWTH}.");
    is_fast && growth < MAX_GROWTH
}

fn offsets(peers: &Peers) -> bool {
    let [mut compile, mut run] = peers.cpp("offsets", "-O2");
    output(&mut compile);
    let report = output(&mut run);
    let (cpp_seconds, cpp_checksum) = report.trim().split_once(' ').unwrap();

    let layout =
        cute_viz::any_layout("tile_to_shape(Sw<3,3,3> o (8,64):(64,1), (4096,4096))").unwrap();
    let map = OffsetMap::new(&layout).unwrap();
    let mut offsets: Vec<i32> = Vec::with_capacity(map.size() as usize);
    let list = |_| {
        offsets.clear();
        let start = Instant::now();
        black_box(&map)
            .for_each_block(|block| offsets.extend(block.iter().map(|&offset| offset as i32)));
        black_box(&offsets);
        start.elapsed().as_secs_f64()
    };
    let seconds = (0..15).map(list).fold(f64::MAX, f64::min);
    let checksum =
        offsets.iter().fold(0_u64, |sum, &offset| sum.wrapping_mul(31).wrapping_add(offset as u64));
    assert_eq!(checksum.to_string(), cpp_checksum);
    compare(
        "listing offsets, 4096x4096",
        seconds,
        "CuTe at `-O2`",
        cpp_seconds.parse().unwrap(),
        0.9,
    )
}

/// Bytes in rows of an odd length, where hardly two warps meet the banks alike.
fn solver() -> bool {
    let [large, small] = ["(723,725):(725,1)", "(229,229):(229,1)"].map(|tile| {
        cute_viz(&["solve", tile, "--dtype", "i8", "--write", "rows", "--read", "columns"])
    });
    let [large, small] = in_turns([(large, 1), (small, 5)]);
    within("`solve`, 723x725 of `i8`", large, "229x229, a tenth", small, 12.0)
}

/// An attention kernel's PTX beside ptxas, and then a module with ten such kernels.
fn audit(peers: &Peers) -> bool {
    const MAX_AUDIT_MIB: f64 = 100.0;
    const MAX_GROWTH: f64 = 11.0;
    let programs = PathBuf::from(output(&mut Command::new("scripts/fetch-toolkit.sh")).trim());
    let [one, ten, cubin] =
        ["one.ptx", "ten.ptx", "one.cubin"].map(|it| peers.scratch.path().join(it));
    let mut nvcc = Command::new(programs.join("nvcc"));
    nvcc.args([
        "-ptx",
        "-lineinfo",
        "-arch=sm_90",
        "--expt-relaxed-constexpr",
        "benches/peers/attention.cu",
    ]);
    output(
        nvcc.arg("-I").arg(peers.folder.join("cutlass_library/source/include")).arg("-o").arg(&one),
    );
    let ptx = fs::read_to_string(&one).unwrap();
    let (header, kernel) = ptx.split_at(ptx.find(".visible .entry").unwrap());
    let mut file = File::create(&ten).unwrap();
    file.write_all(header.as_bytes()).unwrap();
    for number in 0..10 {
        let renamed = kernel.replace(".entry attention", &format!(".entry attention{number}"));
        file.write_all(renamed.as_bytes()).unwrap();
    }
    let [mut of_one, mut of_ten] = [one.as_path(), &ten]
        .map(|it| cute_viz(&["audit", it.to_str().unwrap(), "--block", "128", "--deny"]));
    assert!(output(&mut of_ten).contains("in 10 kernels"));
    let [mib, mib_of_ten] = [&mut of_one, &mut of_ten].map(|command| measure(command, 1).1);
    let mut ptxas = Command::new(programs.join("ptxas"));
    ptxas.arg("-arch=sm_90").arg(&one).arg("-o").arg(cubin);

    let [small, large, ptxas] = in_turns([(of_one, 5), (of_ten, 1), (ptxas, 1)]);
    println!("| Work | cute-viz | Beside | Time | Ratio | Target |\n|{}", " --- |".repeat(6));
    let is_fast =
        compare(&format!("`audit`, {} KB of PTX", ptx.len() / 1000), small, "`ptxas`", ptxas, 10.0);
    println!(
        "\nThat takes {mib:.1} MiB; the target is under {MAX_AUDIT_MIB}. Ten such kernels take {:.1} times \
         as long, and {mib_of_ten:.1} MiB; the target is {MAX_GROWTH} times.\n",
        large / small
    );
    is_fast && mib < MAX_AUDIT_MIB && large / small <= MAX_GROWTH
}

const COMMANDS: [&str; 10] =
    ["eval", "explain", "info", "print", "latex", "svg", "banks", "sectors", "solve", "verify"];

fn on_tile(command: &str, rows: i64) -> (f64, f64) {
    let tile = format!("tile_to_shape(Sw<3,3,3> o (8,64):(64,1), ({rows},64))");
    let accesses: &[&str] = match command {
        "banks" | "solve" | "verify" => &ACCESSES,
        "sectors" => &ACCESSES[..4],
        _ => &[],
    };
    measure(cute_viz(&[command, &tile]).args(accesses), 11)
}

fn memory() -> bool {
    let (mib, command) = COMMANDS
        .map(|command| (on_tile(command, 512).1, command))
        .into_iter()
        .fold((0.0, ""), |most, next| if next.0 > most.0 { next } else { most });
    println!(
        "\nOn a 64 KiB tile the most memory is {mib:.1} MiB, for `{command}`; the target is under \
         {MAX_MIB}.\n"
    );
    mib < MAX_MIB
}

fn growth() {
    println!("| Command | 128x64 | 1280x64 |\n| --- | --- | --- |");
    for command in COMMANDS {
        let cell = |(seconds, mib): (f64, f64)| format!("{:.1} ms, {mib:.1} MiB", seconds * 1e3);
        println!(
            "| `{command}` | {} | {} |",
            cell(on_tile(command, 128)),
            cell(on_tile(command, 1280))
        );
    }
}
