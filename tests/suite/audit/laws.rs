//! Random kernels, against an evaluator that runs them with every number known.
//!
//! Laws: with the launch given, each count is the evaluator's. With less given, a count that is
//! still given is the same, and a site that is called conflict-free has no conflict.

use std::fmt::Write;

use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{run_with_input, seeded};

const REGISTERS: usize = 5;
/// Loads are around this byte. One that leaves shared memory makes its kernel a wrong program.
const MIDDLE: u32 = 1 << 17;

#[derive(Clone, Debug)]
enum Source {
    Register(usize),
    Number(u32),
}

#[derive(Clone, Debug)]
enum Step {
    Compute(&'static str, usize, usize, Source),
    /// Of an element of this many bytes, whose index is in the register.
    Load(u32, usize),
    /// Unless the register is less than the source.
    Skip(usize, Source, Vec<Step>),
    /// As many times as the register's low three bits say.
    Repeat(usize, Vec<Step>),
    /// From the kernel, if the register is less than the source.
    Leave(usize, Source),
}

const OPERATIONS: [&str; 17] = [
    "add.s32",
    "add.s32",
    "add.s32",
    "sub.s32",
    "mul.lo.s32",
    "and.b32",
    "or.b32",
    "xor.b32",
    "shl.b32",
    "shr.u32",
    "shr.s32",
    "min.s32",
    "rem.u32",
    "mov",
    "selp",
    "short",
    "guarded",
];

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let register = || 0..REGISTERS;
    let number = select(&[1, 2, 3, 4, 5, 7, 8, 16, 31, 32, 33, 64, 255, 1024, !31, !0][..]);
    let source =
        prop_oneof![register().prop_map(Source::Register), number.prop_map(Source::Number)];
    let plain = prop_oneof![
        12 => (select(&OPERATIONS[..]), register(), register(), source.clone())
            .prop_map(|(name, to, from, other)| Step::Compute(name, to, from, other)),
        8 => (select(&[1, 2, 4, 4][..]), register()).prop_map(|(bytes, at)| Step::Load(bytes, at)),
        1 => (register(), source.clone()).prop_map(|(at, other)| Step::Leave(at, other)),
    ];
    let nested = plain.prop_recursive(3, 24, 5, move |inner| {
        let body = prop::collection::vec(inner.clone(), 1..5);
        prop_oneof![
            3 => inner,
            1 => (register(), source.clone(), body.clone()).prop_map(|(at, other, body)| Step::Skip(at, other, body)),
            1 => (register(), body).prop_map(|(at, body)| Step::Repeat(at, body)),
        ]
    });
    prop::collection::vec(nested, 3..12)
}

/// Each step's address in memory names its labels and its line.
fn name(step: &Step) -> usize {
    std::ptr::from_ref(step) as usize
}

fn write(ptx: &mut String, steps: &[Step]) -> std::fmt::Result {
    let text = |source: &Source| match source {
        Source::Register(number) => format!("r{number}"),
        Source::Number(number) => number.to_string(),
    };
    for step in steps {
        let id = name(step);
        match step {
            Step::Compute(name, to, from, other) => match (*name, text(other)) {
                ("mov", other) => writeln!(ptx, "mov.b32 r{to}, {other};"),
                ("selp", other) => {
                    writeln!(ptx, "setp.lt.s32 p, r{to}, 9; selp.b32 r{to}, r{from}, {other}, p;")
                }
                ("guarded", other) => {
                    writeln!(ptx, "setp.lt.s32 p, r{from}, 9; @!p add.s32 r{to}, r{to}, {other};")
                }
                ("short", _) => writeln!(ptx, "cvt.u16.u32 h, r{from}; cvt.s32.s16 r{to}, h;"),
                (name, other) => writeln!(ptx, "{name} r{to}, r{from}, {other};"),
            }?,
            Step::Load(bytes, at) => writeln!(
                ptx,
                ".loc 1 {id} 0\nmad.lo.s32 a, r{at}, {bytes}, {MIDDLE}; ld.volatile.shared.u{} a, [a];",
                8 * bytes
            )?,
            Step::Leave(at, other) => {
                writeln!(ptx, "setp.lt.s32 p, r{at}, {}; @p ret;", text(other))?
            }
            Step::Skip(at, other, body) => {
                writeln!(ptx, "setp.ge.s32 p, r{at}, {}; @p bra end{id};", text(other))?;
                write(ptx, body)?;
                writeln!(ptx, "end{id}:")?;
            }
            Step::Repeat(at, body) => {
                writeln!(ptx, ".reg .b32 n{id}; and.b32 n{id}, r{at}, 7;")?;
                writeln!(ptx, "top{id}: setp.eq.s32 p, n{id}, 0; @p bra end{id};")?;
                write(ptx, body)?;
                writeln!(ptx, "sub.s32 n{id}, n{id}, 1; bra top{id}; end{id}:")?;
            }
        }
    }
    Ok(())
}

struct Warp {
    lanes: Vec<[u32; REGISTERS]>,
    has_left: [bool; 32],
    /// The wavefronts of each load that ran, with its name.
    loads: Vec<(usize, usize)>,
    is_wrong: bool,
}

impl Warp {
    fn read(&self, lane: usize, source: &Source) -> u32 {
        match *source {
            Source::Register(number) => self.lanes[lane][number],
            Source::Number(number) => number,
        }
    }

    fn run(&mut self, steps: &[Step], active: &[usize]) {
        for step in steps {
            let active: Vec<_> =
                active.iter().copied().filter(|&lane| !self.has_left[lane]).collect();
            let less = |at: usize, other| -> Vec<_> {
                let is_less =
                    |&lane: &usize| (self.lanes[lane][at] as i32) < self.read(lane, other) as i32;
                active.iter().copied().filter(is_less).collect()
            };
            match step {
                Step::Compute(name, to, from, other) => {
                    for &lane in &active {
                        let (old, a, b) = (
                            self.lanes[lane][*to],
                            self.lanes[lane][*from],
                            self.read(lane, other),
                        );
                        self.is_wrong |= *name == "rem.u32" && b == 0;
                        self.lanes[lane][*to] = computed(name, old, a, b);
                    }
                }
                Step::Load(bytes, at) if !active.is_empty() => {
                    let address = |&lane: &usize| {
                        self.lanes[lane][*at].wrapping_mul(*bytes).wrapping_add(MIDDLE)
                    };
                    let words: std::collections::BTreeSet<u32> =
                        active.iter().map(|it| address(it) / 4).collect();
                    let depth = |bank| words.iter().filter(|&word| word % 32 == bank).count();
                    self.is_wrong |= words.iter().any(|word| 4 * word >= 2 * MIDDLE);
                    self.loads.push((name(step), (0..32).map(depth).max().unwrap()));
                }
                Step::Load(..) => {}
                Step::Leave(at, other) => {
                    less(*at, other).into_iter().for_each(|lane| self.has_left[lane] = true)
                }
                Step::Skip(at, other, body) => self.run(body, &less(*at, other)),
                Step::Repeat(at, body) => {
                    let rounds: Vec<_> =
                        self.lanes.iter().map(|registers| registers[*at] & 7).collect();
                    for round in 0..7 {
                        self.run(
                            body,
                            &active
                                .iter()
                                .copied()
                                .filter(|&it| rounds[it] > round)
                                .collect::<Vec<_>>(),
                        );
                    }
                }
            }
        }
    }
}

fn computed(name: &str, old: u32, a: u32, b: u32) -> u32 {
    match name {
        "add.s32" => a.wrapping_add(b),
        "sub.s32" => a.wrapping_sub(b),
        "mul.lo.s32" => a.wrapping_mul(b),
        "and.b32" => a & b,
        "or.b32" => a | b,
        "xor.b32" => a ^ b,
        "shl.b32" => a.checked_shl(b).unwrap_or(0),
        "shr.u32" => a.checked_shr(b).unwrap_or(0),
        "shr.s32" => (a as i32 >> b.min(31)) as u32,
        "min.s32" => (a as i32).min(b as i32) as u32,
        "rem.u32" => a.checked_rem(b).unwrap_or(0),
        "mov" => b,
        "selp" if (old as i32) < 9 => a,
        "selp" => b,
        "guarded" if (a as i32) < 9 => old,
        "guarded" => old.wrapping_add(b),
        _ => a as i16 as u32,
    }
}

fn module(kernels: &[Vec<Step>]) -> String {
    let mut ptx = ".version 8.0\n.target sm_90\n.file 1 \"random.cu\"\n".to_owned();
    for (number, steps) in kernels.iter().enumerate() {
        ptx += &format!(
            ".entry k{number}(.param .u32 x, .param .u32 y) {{ .reg .b32 r<5>, a; .reg .b16 h; .reg .pred p;
             mov.u32 r0, %tid.x; ld.param.u32 r1, [x]; ld.param.u32 r2, [y]; shl.b32 r2, r2, 5;
             add.s32 r3, r2, r0; mov.u32 r4, r0;\n"
        );
        write(&mut ptx, steps).unwrap();
        ptx += "}\n";
    }
    ptx
}

proptest! {
    #![proptest_config(seeded(3))]

    #[test]
    fn what_is_told_of_a_kernel_holds_for_each_of_its_launches(
        kernels in prop::collection::vec(steps(), 40),
        launches in prop::collection::vec((0..70_u32, 0..40_u32), 12),
    ) {
        let (ptx, (first_x, first_y)) = (module(&kernels), launches[0]);
        let given = [format!("--param=0={first_x}"), format!("--param=1={first_y}")];
        let mut checked = 0;
        for count in 0..=2 {
            let mut arguments = vec!["audit", "-", "--json", "--block", "32"];
            arguments.extend(given[..count].iter().map(String::as_str));
            let report = run_with_input(&arguments, ptx.as_bytes()).json();
            for kernel in report["kernels"].as_array().unwrap() {
                let steps = &kernels[kernel["name"].as_str().unwrap()[1..].parse::<usize>().unwrap()];
                for &(x, y) in &launches {
                    let (x, y) = (if count > 0 { first_x } else { x }, if count > 1 { first_y } else { y });
                    let lanes = (0..32).map(|lane| [lane, x, 32 * y, 32 * y + lane, lane]).collect();
                    let mut warp = Warp { lanes, has_left: [false; 32], loads: Vec::new(), is_wrong: false };
                    warp.run(steps, &Vec::from_iter(0..32));
                    if !warp.is_wrong {
                        let case = || format!("{count} of x={x} y={y} given\n{}\n{kernel}", module(std::slice::from_ref(steps)));
                        checked += assert_holds(kernel["sites"].as_array().unwrap(), &warp.loads, count == 2, &case);
                    }
                }
            }
        }
        prop_assert!(checked > 500, "only {checked} sites had a verdict");
    }
}

/// Gives how many sites had a verdict.
fn assert_holds(
    sites: &[serde_json::Value],
    loads: &[(usize, usize)],
    is_given: bool,
    case: &dyn Fn() -> String,
) -> usize {
    let line = |site: &serde_json::Value| site["frames"][0]["line"].as_u64().unwrap() as usize;
    assert!(
        loads.iter().all(|load| sites.iter().any(|site| line(site) == load.0)),
        "a site is missing: {}",
        case()
    );
    for site in sites {
        let ran = || loads.iter().filter(|load| load.0 == line(site)).map(|load| load.1 as u64);
        match site["wavefronts"].as_u64() {
            Some(wavefronts) => assert_eq!(wavefronts, ran().sum::<u64>(), "{site}: {}", case()),
            None => assert!(!is_given, "{site} has no count: {}", case()),
        }
        assert!(
            site["verdict"] != "conflict-free" || ran().all(|ways| ways == 1),
            "{site}: {}",
            case()
        );
        assert!(site["certain"] != true || ran().any(|ways| ways > 1), "{site}: {}", case());
    }
    sites.iter().filter(|site| site["verdict"] != "unknown").count()
}
