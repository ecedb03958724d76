//! Random expressions, evaluated by cute-viz and by the real CuTe.
//!
//! `CUTE_ROOT` names the folder of `scripts/fetch-peers.sh`. `CUTE_VIZ_CASES` and `CUTE_VIZ_SEED`
//! pick the cases.

use std::collections::HashMap;
use std::path::Path;
use std::process::{Command, Output};
use std::{env, fs};

use tempfile::TempDir;

use super::differential_cases::Generator;

const DEFAULT_CASES: u64 = 300;
/// Bounds the memory of one compilation.
const CASES_PER_FILE: usize = 100;
/// One refusal in this many is held against CuTe, and one result in this many is exported too.
const SAMPLE: usize = 4;
/// Ends each case's output.
const SEPARATOR: char = '\u{1e}';

pub struct Case {
    /// As cute-viz reads it.
    pub input: String,
    pub cpp: String,
    /// `None` if cute-viz refuses.
    pub printed: Option<String>,
}

pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

/// The Python that has the DSL and Triton.
pub fn dsl_python() -> Command {
    Command::new(env::var_os("CUTE_DSL_PYTHON").expect("CUTE_DSL_PYTHON=$(scripts/fetch-dsl.sh)"))
}

/// The result of `cute-viz eval`, or its refusal.
pub fn eval(input: &str, flags: &[&str]) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_cute-viz"));
    let output = command.args(["eval", "--ints", "cpp"]).args(flags).arg("--").arg(input).output();
    let Output { status, stdout, stderr } = output.unwrap();
    let [stdout, stderr] = [stdout, stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    match status.code() {
        Some(0) => Ok(stdout.trim_end().to_owned()),
        Some(2) => Err(stderr),
        _ => panic!("cute-viz crashed on {input}: {stderr}"),
    }
}

fn export(input: &str) -> String {
    eval(input, &["--as", "cpp"]).unwrap_or_else(|error| panic!("exporting {input}: {error}"))
}

/// The cases that one generated expression gives.
fn cases_of(expression: &str, sampled: bool, exports: &mut HashMap<String, String>) -> Vec<Case> {
    let input = expression.replace('`', "");
    let spell = |(position, part): (usize, &str)| match position % 2 {
        0 => part.to_owned(),
        _ => exports.entry(part.to_owned()).or_insert_with(|| export(part)).clone(),
    };
    let cpp: String = expression.split('`').enumerate().map(spell).collect();
    match eval(&input, &[]) {
        // A copy prints nothing, and cannot run without a GPU: it only has to compile.
        Ok(_) if input.starts_with("copy(") => {
            vec![Case {
                input,
                cpp: format!("(false ? {cpp} : void(), \"\")"),
                printed: Some(String::new()),
            }]
        }
        Err(_) if input.starts_with("copy(") => {
            vec![Case { input, cpp: format!("({cpp}, 0)"), printed: None }]
        }
        Ok(printed) => {
            let result = sampled.then(|| export(&input));
            let case = |cpp| Case { input: input.clone(), cpp, printed: Some(printed.clone()) };
            [cpp].into_iter().chain(result).map(case).collect()
        }
        // cute-viz alone refuses extents below 1, and CuTe finds a run-time zero only by crashing.
        Err(error)
            if !sampled || error.contains("which is no layout") || error.contains("by zero") =>
        {
            Vec::new()
        }
        Err(_) => vec![Case { input, cpp, printed: None }],
    }
}

/// A compiler with CuTe's headers precompiled.
pub struct Cute {
    folder: TempDir,
    flags: Vec<String>,
}

impl Cute {
    /// The `-I` flags for CuTe and CUDA.
    pub fn includes() -> Vec<String> {
        let root = env::var("CUTE_ROOT").expect("CUTE_ROOT must name the folder that holds CuTe");
        let packages = [
            "cutlass_library/source",
            "nvidia/cuda_runtime",
            "nvidia/cuda_cccl",
            "nvidia/cuda_nvcc",
        ];
        packages.map(|package| format!("-I{root}/{package}/include")).to_vec()
    }

    pub fn new() -> Cute {
        Cute::with_header("#include <cute/tensor.hpp>\nusing namespace cute;\n", &[])
    }

    pub fn with_header(header: &str, more_flags: &[&str]) -> Cute {
        let mut flags = Cute::includes();
        flags.extend(more_flags.iter().map(|flag| flag.to_string()));
        let cute = Cute { folder: TempDir::new().unwrap(), flags };
        fs::write(cute.path().join("cute.hpp"), header).unwrap();
        let output = cute.compile(&["cute.hpp"]);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        cute
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn compile(&self, args: &[&str]) -> Output {
        let mut command = Command::new("g++");
        command.args(["-std=c++17", "-O0", "-w", "-DNDEBUG", "-ftemplate-backtrace-limit=0"]);
        // Unwind tables and g++'s garbage collection only cost time here.
        command.args(["-fno-asynchronous-unwind-tables", "--param=ggc-min-heapsize=2000000"]);
        command.args(&self.flags).args(args).current_dir(self.path());
        command.env("LC_ALL", "C").output().expect("a C++ compiler")
    }

    /// Compiles case `i` on line `i + 2`, and returns the positions of those that errors name.
    /// A template that fails is reported once, so there may be more.
    fn rejected(&self, cases: &[&Case], flags: &[&str]) -> Vec<usize> {
        let line = |case: &&Case| format!("[] {{ print({}); }},\n", case.cpp);
        let source = format!(
            "void (*cases[])() = {{\n{}}};\nint main(int, char** argv) {{\nfor (int i = \
             atoi(argv[1]); i < {}; ++i) {{ cases[i](); putchar({}); fflush(stdout); }}\n}}\n",
            cases.iter().map(line).collect::<String>(),
            cases.len(),
            SEPARATOR as u8,
        );
        fs::write(self.path().join("cases.cpp"), source).unwrap();
        let output = self.compile(&[&["-include", "cute.hpp", "cases.cpp"], flags].concat());
        let errors = String::from_utf8_lossy(&output.stderr);
        let named = |position: &usize| errors.contains(&format!("\ncases.cpp:{}:", position + 2));
        let rejected: Vec<_> = (0..cases.len()).filter(named).collect();
        assert_eq!(output.status.success(), rejected.is_empty(), "{errors}");
        rejected
    }

    /// Splits off the cases that do not compile, until the rest do.
    fn partition<'a>(&self, mut cases: Vec<&'a Case>, flags: &[&str]) -> [Vec<&'a Case>; 2] {
        let mut refused = Vec::new();
        while !cases.is_empty() {
            let rejected = self.rejected(&cases, flags);
            if rejected.is_empty() {
                break;
            }
            refused.extend(rejected.into_iter().rev().map(|position| cases.remove(position)));
        }
        [cases, refused]
    }

    /// What each of the `count` cases last compiled prints.
    fn run(&self, count: usize) -> Vec<String> {
        let mut printed = Vec::new();
        while printed.len() < count {
            let mut program = Command::new(self.path().join("a.out"));
            let output = program.arg(printed.len().to_string()).output().unwrap();
            // CuTe says this of any descriptor that is made on a host.
            let noise = "ERROR: cast_smem_ptr_to_uint not supported but used.\n";
            let text = String::from_utf8_lossy(&output.stdout).replace(noise, "");
            printed.extend(text.split(SEPARATOR).map(|case| case.trim_end().to_owned()));
            printed.pop();
            printed.extend((!output.status.success()).then(|| output.status.to_string()));
        }
        printed
    }

    /// A line for each case on which CuTe and cute-viz differ.
    pub fn disagreements(&self, cases: &[Case]) -> Vec<String> {
        let report = |case: &Case, cute: &str| {
            let ours = case.printed.as_deref().unwrap_or("a refusal");
            format!(
                "{}\n  as C++:   {}\n  cute-viz: {ours}\n  CuTe:     {cute}",
                case.input, case.cpp
            )
        };
        let (accepted, refused) = cases.iter().partition(|case| case.printed.is_some());
        let [compiling, _] = self.partition(refused, &["-fsyntax-only"]);
        let mut found: Vec<_> = compiling.iter().map(|case| report(case, "compiles")).collect();
        let [compiled, rejected] = self.partition(accepted, &[]);
        found.extend(rejected.iter().map(|case| report(case, "does not compile")));
        let answers = compiled.iter().zip(self.run(compiled.len()));
        let wrong = answers.filter(|(case, printed)| case.printed.as_ref() != Some(printed));
        found.extend(wrong.map(|(case, printed)| report(case, &printed)));
        found
    }
}

/// Holds each expression's result or refusal against CuTe's.
pub fn assert_all_agree(header: &str, expressions: &[String]) {
    let (cute, mut exports) = (Cute::with_header(header, &[]), HashMap::new());
    let cases: Vec<_> =
        expressions.iter().flat_map(|it| cases_of(it, true, &mut exports)).collect();
    let found: Vec<_> =
        cases.chunks(CASES_PER_FILE).flat_map(|it| cute.disagreements(it)).collect();
    let refusals = cases.iter().filter(|case| case.printed.is_none()).count();
    eprintln!("compared {} cases, {refusals} of them refusals", cases.len());
    assert!(refusals < cases.len(), "no result was compared");
    assert!(found.is_empty(), "{}", found.join("\n"));
}

#[test]
#[ignore = "needs g++ and CuTe's headers in CUTE_ROOT"]
fn random_expressions_print_as_in_cute() {
    let (cute, seed) = (Cute::new(), setting("CUTE_VIZ_SEED", 1));
    let (mut generator, mut exports) = (Generator(seed), HashMap::new());
    let (mut left, mut failures) = (setting("CUTE_VIZ_CASES", DEFAULT_CASES) as usize, 0);
    assert!(left > 0, "CUTE_VIZ_CASES leaves nothing to compare");
    while left > 0 {
        let mut cases = Vec::new();
        while cases.len() < left.min(CASES_PER_FILE) {
            let sampled = generator.below(SAMPLE) == 0;
            cases.extend(cases_of(&generator.expression(), sampled, &mut exports));
        }
        let disagreements = cute.disagreements(&cases);
        disagreements.iter().for_each(|report| eprintln!("{report}"));
        failures += disagreements.len();
        left = left.saturating_sub(cases.len());
        let refusals = cases.iter().filter(|case| case.printed.is_none()).count();
        eprintln!("compared {} cases, {refusals} of them refusals; {left} to go", cases.len());
    }
    assert_eq!(failures, 0, "cute-viz and CuTe disagree with the seed {seed}");
}
