//! `audit -f`, on the Python DSL.

use super::source::{audit_of, summary};

const READ: &str = "columns.get_slice(t).partition_S(s)";

/// Line 2 has `before`, and `body` starts at line 12.
fn python(before: &str, body: &str) -> String {
    let body = body.replace('\n', "\n    ");
    format!(
        "import cutlass, cutlass.cute as cute, other
{before}
@cute.kernel
def k(data, n, PITCH: cutlass.Constexpr = 32):
    t, _, _ = cute.arch.thread_idx()
    memory = cutlass.utils.SmemAllocator()
    s = memory.allocate_tensor(cutlass.Float32, cute.make_layout((32, 32), stride=(PITCH, 1)), 16)
    atom = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), cutlass.Float32, num_bits_per_copy=32)
    rows = cute.make_tiled_copy_tv(atom, cute.make_layout((4, 32), stride=(32, 1)), cute.make_layout((1, 1)))
    columns = cute.make_tiled_copy_tv(atom, cute.make_layout((32, 4)), cute.make_layout((1, 1)))
    part = rows.get_slice(t).partition_D(s); r = cute.make_fragment_like(part)
    {body}
"
    )
}

fn found(before: &str, body: &str, flags: &[&str]) -> serde_json::Value {
    audit_of("k.py", &python(before, body), &[&["--in", "k", "--json"], flags].concat()).json()
}

#[track_caller]
fn assert_finds(before: &str, body: &str, expected: &str) {
    let report = found(before, body, &[]);
    assert_eq!(summary(&report["kernels"][0]), expected, "{before}\n{body}\n{report:#}");
}

#[test]
fn partitions_are_found_wherever_they_stand() {
    for (body, expected) in [
        (format!("cute.copy(columns, {READ}, r)"), "11 st 1, 12 ld 32"),
        (
            format!("for i in range(n):\n  if t == 0: pass\n  else: u = {READ}"),
            "11 st 1, 14 ld 32?",
        ),
        (format!("if cutlass.const_expr(PITCH > 50): u = {READ}"), "11 st 1"),
        (
            "u = columns.get_slice(t).partition_S(cute.local_tile(data, (32, 32), (n, 0)))".into(),
            "11 st 1",
        ),
        ("cute.autovec_copy(part, r)".into(), "11 st 1, 12 ld 1"),
        ("for i in range(n): cute.copy(atom, r[None, i, 0], part[None, i, 0])".into(), "11 st 1"),
        (
            "u = cute.local_partition(s, cute.make_layout((32, 4)), t); u[0] = 1".into(),
            "11 st 1, 12 st 32",
        ),
    ] {
        assert_finds("", &body, expected);
    }
    assert_finds(
        &format!("def f(columns, s, t): return {READ}"),
        "f(columns, s, t)",
        "2 ld 32, 11 st 1",
    );
}

#[test]
fn no_other_use_of_shared_memory_passes() {
    for body in [
        "s[t, 0] = 1",
        "s[t, 0] += 1",
        "data[0] = s[t, 0]",
        "column = s[None, n]; column[t] = 1",
        "cute.make_tensor(s.iterator + n, s.layout)[t, 0] = 1",
        "part[0] = 1",
        "other.f(s)",
        "other.f(x=(1, [s]))",
        "other.f(*[s])",
        "other.f(part)",
        "other.f(lambda: s[t, 0])",
        "other.x = s",
        "other.x[0] = s",
        "s.fill(0)",
        "for x in s: pass",
        "cute.autovec_copy(r, cute.slice_(part, (0, None, None)))",
        "other.inline_asm(None, [t], 'st.shared.u32 [$0], 0;', 'r')",
        "cute.copy(other.atom, r, part)",
        "cute.copy(atom, r, part, pred=s)",
        "cute.copy(atom, r[None, 0, 0], part[None, t % 8, 0])",
        "cute.autovec_copy(r[0, None, None], part[0, None, None])",
        "u = cute.local_partition(s, cute.make_layout((4, 32), stride=(32, 1)), 2 * t); u[0] = 1",
        "cute.autovec_copy(s, r)",
        "x = s[t, 0] if n else 0",
        "x = n and s[t, 0]",
        "x = [s[t, i] for i in range(n)]",
        "x = (s, s)[n]; x[t, 0] = 1",
        "while n: s[t, 0] = 1",
        "with other.f(s): pass",
        "try: s[t, 0] = 1\nfinally: pass",
        "p = cute.arch.alloc_smem(cutlass.Float32, 32); cute.make_tensor(p, 32)[t] = 1",
        "u = columns.get_slice(t).partition_S(cute.local_tile(s, (32, 4), (0, n)))",
        "u = other.copy.partition_S(s)",
        "u = columns.get_slice(t).partition_S(other.f())",
    ] {
        assert_finds("", body, "11 st 1, 12 unknown");
    }
    for (body, line) in [
        ("u = data\nif n: u = s\nu[t, 0] = 1", 14),
        ("u = data\nfor i in range(n):\n  u[t, 0] = 1\n  u = s", 14),
        ("if n: s = data\ns[t, 0] = 1", 13),
        ("if n: pass\nelif s[t, 0]: pass", 12),
        ("def f(): s[t, 0] = 1\nif n: f()", 12),
        ("held = []\nheld.append(s)\nother.f(held)", 14),
    ] {
        assert_finds("", body, &format!("11 st 1, {line} unknown"));
    }
    assert_finds("def f(u): u[0, 0] = 1", "f(s)", "2 unknown, 11 st 1");
    assert_finds(
        "def f(): return cutlass.utils.SmemAllocator().allocate(64)",
        "other.g(f)",
        "11 st 1, 12 unknown",
    );
}

#[test]
fn a_thread_index_must_keep_the_lanes_in_order() {
    for (setup, index, expected) in [
        ("pass", "t % 32", "ld 1"),
        ("pass", "cutlass.Int32(t) - 128", "ld 1"),
        ("x, y, _ = cute.arch.thread_idx()", "x + 32 * y", "ld 1"),
        ("pass", "cute.arch.warp_idx() * 32 + cute.arch.lane_idx()", "ld 1"),
        ("pass", "0", "unknown"),
        ("pass", "2 * t + n", "unknown"),
        ("pass", "other.permuted(t)", "unknown"),
        ("i = cute.arch.thread_idx()[0] // 2", "i", "unknown"),
        ("t ^= t >> 3", "t", "unknown"),
        ("if n: t = t * 2", "t", "unknown"),
        ("pass", "2 * t if t < 32 else t", "unknown"),
        ("pass", "t if n else 2 * t", "unknown"),
        ("if t < 16: n = 1", "n", "unknown"),
        ("if n: n = 32", "n", "ld 1"),
        ("for i in cutlass.range(t): n += 2", "n", "unknown"),
    ] {
        let body = format!("{setup}\nu = rows.get_slice({index}).partition_S(s)");
        assert_finds("", &body, &format!("11 st 1, 13 {expected}"));
    }
}

#[test]
fn a_loop_that_starts_at_the_thread_has_no_known_order() {
    let body = "for i in cutlass.range(8 * t, 32, 256): u = rows.get_slice(i).partition_S(s)";
    assert_finds("", body, "11 st 1, 12 unknown");
}

#[test]
fn a_value_for_one_thread_or_one_round_stands_for_no_other() {
    let read = |block: &str| {
        format!("u = rows.get_slice(t).partition_S(cute.local_tile(s, (4, 32), ({block}, 0)))")
    };
    for (body, given, expected) in [
        (read("t // 32"), "t=32", "12 ld 1"),
        (read("t // 16"), "t=0", "12 unknown"),
        (
            format!("{}\nif t // 32 == 1: s[t, 0] = 1", read("t // 32")),
            "t=0",
            "12 ld 1, 13 unknown",
        ),
        (
            format!("for i in range(n):\n  {}\n  if i > 0: s[t, 0] = 1", read("i")),
            "i=0",
            "13 ld 1, 14 unknown",
        ),
        (format!("{}\nif t // 32: v = {READ}", read("t // 32")), "t=0", "12 ld 1, 13 ld 32?"),
        (format!("{}\nif n > 0: s[t, 0] = 1", read("n")), "n=0", "12 ld 1"),
    ] {
        let report = found("", &body, &["-D", given]);
        assert_eq!(summary(&report["kernels"][0]), format!("11 st 1, {expected}"), "{body}");
    }
}

#[test]
fn an_automatic_width_depends_on_the_other_side() {
    let setup = "auto = cute.make_copy_atom(cute.nvgpu.CopyUniversalOp(), cutlass.Float32); \
        own = cute.make_tiled_copy_tv(auto, cute.make_layout((4, 8), stride=(8, 1)), \
        cute.make_layout((1, 4))).get_slice(t); u = own.partition_S(s)";
    for (other, expected) in
        [("cute.make_fragment_like(u)", "ld 1"), ("own.partition_D(data)", "unknown")]
    {
        assert_finds(
            "",
            &format!("{setup}; cute.copy(auto, u, {other})"),
            &format!("11 st 1, 12 {expected}"),
        );
    }
}

#[test]
fn an_allocation_has_a_size() {
    let past = "u = rows.get_slice(t).partition_D(cute.make_tensor(s.iterator + 32, s.layout))";
    assert_finds("", past, "11 st 1, 12 st 1, overrun");
    assert_finds("", "memory.allocate_array(cutlass.Float32, 60000)", "11 st 1, shared_limit");
}

#[test]
fn a_sweep_gives_parameters_and_the_fix_is_python() {
    let body = format!("cute.copy(columns, {READ}, r)");
    let rows = &found("", &body, &["--sweep", "PITCH=32,33"])["kernels"];
    assert_eq!([summary(&rows[0]), summary(&rows[1])], ["11 st 1, 12 ld 32", "11 st 1, 12 ld 1"]);
    let fix = &found("", &body, &[])["kernels"][0]["fixes"][0]["layout"];
    assert!(fix["python"].as_str().unwrap().contains("cute.make_swizzle(5, 0, 5)"), "{fix}");
    let text = audit_of("k.txt", &python("", &body), &["--in", "k", "--lang", "python"]).output();
    assert!(text.contains("cute.make_swizzle(5, 0, 5)"), "{text}");
}
