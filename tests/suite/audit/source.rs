//! `audit -f`.

use std::fs;

use serde_json::Value;

use crate::support::{Run, run};

const STAGING: &str = "examples/kernels/staging.cu";

/// Line 1 has `before`, and line 9 `body`. `rows` moves a row of `s` for each warp, and `columns` a column.
fn cpp(before: &str, body: &str) -> String {
    format!(
        "{before}
__global__ void k(float* data, int n) {{
  __shared__ float array[1024];
  auto s = make_tensor(make_smem_ptr(array), Layout<Shape<_32,_32>, Stride<_32,_1>>{{}});
  using Atom = Copy_Atom<UniversalCopy<float>, float>;
  auto rows = make_tiled_copy(Atom{{}}, Layout<Shape<_4,_32>, Stride<_32,_1>>{{}});
  auto columns = make_tiled_copy(Atom{{}}, Layout<Shape<_32,_4>>{{}});
  auto part = rows.get_slice(threadIdx.x).partition_D(s); auto r = make_fragment_like(part);
  {body}
}}"
    )
}

const READ: &str = "columns.get_slice(threadIdx.x).partition_S(s)";

pub(super) fn audit_of(name: &str, text: &str, flags: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::write(&path, text).unwrap();
    run(&[&["audit", "-f", path.to_str().unwrap()], flags].concat())
}

fn report(text: &str, flags: &[&str]) -> Value {
    audit_of("k.cu", text, &[&["--in", "k", "--json"], flags].concat()).json()
}

/// Each site as `line instruction ways`, in the order of the lines, and then each fault's kind.
pub(super) fn summary(kernel: &Value) -> String {
    let site = |it: &Value| match it["worst_ways"].as_i64() {
        Some(ways) => {
            let doubt = if it["certain"] == false { "?" } else { "" };
            format!(
                "{} {} {ways}{doubt}",
                it["frames"][0]["line"],
                it["instruction"].as_str().unwrap()
            )
        }
        None => format!("{} unknown", it["frames"][0]["line"]),
    };
    let mut all: Vec<_> = kernel["sites"].as_array().unwrap().iter().map(site).collect();
    all.sort_by_key(|it| (it.split(' ').next().unwrap().parse::<u32>().unwrap(), it.clone()));
    all.dedup();
    all.extend(
        kernel["faults"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["kind"].as_str().unwrap().to_owned()),
    );
    all.join(", ")
}

#[track_caller]
fn assert_finds(before: &str, body: &str, expected: &str) {
    let report = report(&cpp(before, body), &[]);
    assert_eq!(summary(&report["kernels"][0]), expected, "{before}\n{body}\n{report:#}");
    assert_eq!(report["ok"], expected.split(", ").all(|it| it.ends_with(" 1")), "{body}");
}

#[test]
fn partitions_are_found_wherever_they_stand() {
    for (body, expected) in [
        (format!("auto t = {READ};"), "8 st 1, 9 ld 32"),
        (format!("copy(columns, {READ}, r);"), "8 st 1, 9 ld 32"),
        (format!("for (int i = 0; i < n; ++i) {{ {{ auto t = {READ}; }} }}"), "8 st 1, 9 ld 32?"),
        (format!("if (threadIdx.x == 0) {{}} else {{ auto t = {READ}; }}"), "8 st 1, 9 ld 32?"),
        (format!("if constexpr (size(s) > 5000) {{ auto t = {READ}; }}"), "8 st 1"),
        (
            "auto t = columns.get_slice(threadIdx.x).partition_S(make_tensor(make_gmem_ptr(data), n));"
                .into(),
            "8 st 1",
        ),
        (
            "auto t = columns.get_slice(threadIdx.x).partition_S(make_tensor(array, s.layout()));".into(),
            "8 st 1, 9 ld 32",
        ),
        ("copy(rows, part, r);".into(), "8 st 1, 9 ld 1"),
        (
            "auto t = local_partition(s, Layout<Shape<_32,_4>>{}, threadIdx.x); t(0) = 1;".into(),
            "8 st 1, 9 st 32",
        ),
        ("auto t = local_partition(s, Layout<Shape<_32,_4>>{}, threadIdx.x);".into(), "8 st 1"),
        (
            "copy(local_partition(s, Layout<Shape<_8,_16>>{}, n, Step<_1,X>{}), r);".into(),
            "8 st 1, 9 ld 8?",
        ),
        (
            "copy(local_partition(s, Layout<Shape<_8,_16>>{}, n, Step<X,_1>{}), r);".into(),
            "8 st 1, 9 ld 4?",
        ),
    ] {
        assert_finds("", &body, expected);
    }
    let helper = format!(
        "template <class C, class T> __device__ void f(C columns, T s) {{ auto t = {READ}; }}"
    );
    assert_finds(&helper, "f(columns, s);", "1 ld 32, 8 st 1");
}

#[test]
fn no_other_use_of_shared_memory_passes() {
    let lambda = format!("auto f = [&] {{ return {READ}; }};");
    for body in [
        "s(threadIdx.x, 0) = 1;",
        "data[0] = s(threadIdx.x, 0);",
        "data[0] = array[threadIdx.x * 32];",
        "auto column = s(_, 0); column[threadIdx.x] += 1;",
        "float* p = array + 4; *(p + 32 * threadIdx.x) = 1;",
        "float* p = &s(0, 0); p[32 * threadIdx.x] = 1;",
        "float* p; p = array;",
        "float& x = array[n]; x = 1;",
        "((float4*) array)[threadIdx.x * 8].x = 1;",
        "if (array[n] > 0) return;",
        "for (int i = 0; i < array[n]; ++i) {}",
        "switch (array[n]) { default: break; }",
        "while (s(n, 0)) {}",
        "elsewhere(s);",
        "n(array);",
        "elsewhere(part);",
        "atomicAdd(&array[n], 1);",
        "Holder h(s);",
        "Holder h{s.data()};",
        "Holder h = {s, n};",
        "auto both = make_tuple(s, n);",
        "copy(s, r);",
        "clear(s);",
        "part(0) = 1;",
        "copy(Copy_Atom<UniversalCopy<uint64_t>, float>{}, r, part);",
        "auto f = [&] { s(n, 0) = 1; };",
        &lambda,
        "asm(\"st.shared.f32 [%0], 0;\" :: \"l\"(array));",
        "__shared__ int count; count = 1;",
        "extern __shared__ float more[]; more[n] = 1;",
        "SOME_MACRO(s);",
        "asm volatile(\"{\\n\\tst.shared.f32 [%0], 0; }\" :: \"r\"(n));",
        "s(threadIdx.x, size(r(_, 0, 0))) = 1;",
        "float4* p = (float4*) array + threadIdx.x; data[0] = p->x;",
        "loader.init(s);",
        "data[0] = n[array];",
        "auto t = columns.get_slice(threadIdx.x).partition_S(local_tile(s, Shape<_32,_4>{}, make_coord(0, n)));",
        "auto t = other.partition_S(s);",
        "auto t = columns.get_slice(threadIdx.x).partition_S(whatever());",
    ] {
        assert_finds("", body, "8 st 1, 9 unknown");
    }
    for (before, body) in [
        ("__device__ void f() { __shared__ int a[64]; a[0] = 1; }", "f();"),
        (
            "__device__ void g() { __shared__ int a[64]; a[0] = 1; } __device__ int f() { g(); return 1; }",
            "int x = 1 + f();",
        ),
        ("template <class T> __device__ void f(T& t) { t(0) = 1; }", "f(part);"),
        ("__device__ void f(int a) { asm(\"st.shared.f32 [%0], 0;\" :: \"r\"(a)); }", "f(n);"),
        ("template <class T> __device__ void f(T t) { t(0, 0) = 1; }", "f(s);"),
    ] {
        assert_finds(before, body, "1 unknown, 8 st 1");
    }
    for (before, body) in [
        ("__shared__ int all[64];", "all[n] = 1;"),
        ("__device__ void f(float x) {}", "f(array[n]);"),
        ("template <class... T> __device__ void copy(T... all) {}", "copy(rows, r, part);"),
        ("__device__ void gemm(int) { __shared__ int a[4]; a[0] = 1; }", "gemm(n);"),
        ("struct S { float x[8]; };", "S own = *reinterpret_cast<S*>(array);"),
        ("struct S { float x[8]; };", "*reinterpret_cast<S*>(array) = S{};"),
        ("namespace a { __shared__ int all[64]; }", "a::all[n] = 1;"),
        ("struct S { int count; float x[8]; };", "__shared__ S own; own.count = 1;"),
        (
            "struct S { int count; float x[8]; };",
            "S& own = *reinterpret_cast<S*>(array); data[0] = own.x[n];",
        ),
        (
            "struct F { __device__ void operator()() { __shared__ int a[4]; a[0] = 1; } };",
            "F f; f();",
        ),
        ("struct F { __device__ F(int) { __shared__ int a[4]; a[0] = 1; } };", "F f(n);"),
        ("__device__ float* f(float* p) { return p + 1; }", "f(array)[n] = 1;"),
        ("__device__ float* f() { extern __shared__ float p[]; return p; }", "f()[n] = 1;"),
    ] {
        assert_finds(before, body, "8 st 1, 9 unknown");
    }
    assert_finds(
        "#include \"missing.h\"",
        "\n#if FROM_THERE\ns(n, 0) = 1;\n#endif",
        "8 st 1, 11 unknown",
    );
    // nvcc joins such stores only in part.
    let wide = "make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, float>{}, Layout<Shape<_4,_8>, Stride<_8,_1>>{}, Layout<Shape<_1,_4>>{})";
    assert_finds(
        "",
        &format!("auto t = {wide}.get_slice(threadIdx.x).partition_D(s);\nclear(t);"),
        "8 st 1, 9 st 1, 10 unknown",
    );
    let empty = report("__global__ void k() {}", &[]);
    assert_eq!((summary(&empty["kernels"][0]), &empty["ok"]), ("1 unknown".into(), &false.into()));
}

#[test]
fn a_thread_index_must_keep_the_lanes_in_order() {
    let read = |index: &str| format!("auto t = rows.get_slice({index}).partition_S(s);");
    for (setup, index, expected) in [
        ("", "threadIdx.x % 32", "ld 1"),
        ("", "threadIdx.x - 128", "ld 1"),
        ("", "threadIdx.x + threadIdx.y * blockDim.x", "ld 1"),
        ("", "n", "ld 1"),
        ("int w = threadIdx.x >> 5, l = threadIdx.x & 31;", "(w ^ 1) * 32 + int(l)", "ld 1"),
        ("", "n % 32 + n / 32 * 32", "ld 1"),
        ("", "cutlass::canonical_lane_idx()", "ld 1"),
        ("", "0", "unknown"),
        ("", "n * 2", "unknown"),
        ("int i = 0; if (n) i = threadIdx.x * 2;", "i", "unknown"),
        ("auto [i, j] = make_tuple(threadIdx.x * 2, 1);", "i", "unknown"),
        ("Holder h{threadIdx.x * 2};", "h.i", "unknown"),
        ("", "2 * threadIdx.x + n", "unknown"),
        ("", "threadIdx.x % 48", "unknown"),
        ("", "threadIdx.x % n", "unknown"),
        ("", "threadIdx.x + 1", "unknown"),
        ("", "permuted(threadIdx.x)", "unknown"),
        ("const int i = threadIdx.x;", "i ^ (i >> 7)", "unknown"),
        ("int i = threadIdx.x; i *= 2;", "i", "unknown"),
        ("auto f = [&] { return threadIdx.x * 2; };", "f()", "unknown"),
        ("int all[2] = {0, threadIdx.x * 2};", "all[n]", "unknown"),
        ("int i, j; divmod(i, j, threadIdx.x);", "j + i", "unknown"),
        ("int i = 0; if (threadIdx.x < 16) ++i;", "i", "unknown"),
        ("int i = 0; if (n) { if (threadIdx.x & 1) i = 32; }", "i", "unknown"),
        ("int i = 0; for (int j = 0; j < threadIdx.x; ++j) i += 2;", "i", "unknown"),
        ("int i = 0; switch (threadIdx.x) { case 1: i = 2; }", "i", "unknown"),
        ("int i = 0; { int twice = threadIdx.x * 2; i = twice; }", "i", "unknown"),
        ("int i = 0; for (;;) { if (i >= threadIdx.x * 2) break; ++i; }", "i", "unknown"),
        (
            "int i = 0; while (n) { int odd = threadIdx.x & 1; if (odd) continue; i += 32; }",
            "i",
            "unknown",
        ),
        ("int i = 0; for (;;) { if (i >= n) break; ++i; }", "i", "ld 1"),
        ("int i = 1; i <<= threadIdx.x;", "i", "unknown"),
        ("int i[1]; i[0] = threadIdx.x * 2;", "i[0]", "unknown"),
        ("int2 i; i.x = threadIdx.x * 2;", "i.x", "unknown"),
        ("int i = 0; int& same = i; same = threadIdx.x * 2;", "i", "unknown"),
        ("Counter i; i.set(threadIdx.x);", "i.get()", "unknown"),
        ("int i = 0; if (next(i, threadIdx.x)) {}", "i", "unknown"),
        ("int i = 0; set(i, n); set(i, threadIdx.x);", "i", "unknown"),
        ("", "__shfl_sync(~0, threadIdx.x, threadIdx.x ^ 5)", "unknown"),
        ("", "__shfl_sync(~0, threadIdx.x / 32, 0) * 32 + threadIdx.x % 32", "ld 1"),
        ("int i = 0; if (threadIdx.x < 128) i = n;", "i", "ld 1"),
        ("int i = 0; if (threadIdx.x < 300) i = n;", "i", "unknown"),
        ("int i = 0, warp = threadIdx.x / 32; if (warp) i = n;", "i", "ld 1"),
        ("int i = threadIdx.x; i = i % 4 * 32 + i / 4;", "i", "unknown"),
    ] {
        assert_finds("", &(setup.to_owned() + &read(index)), &format!("8 st 1, 9 {expected}"));
    }
    let helper = format!(
        "template <class C, class T> __device__ void f(C rows, T s, int i) {{ {} }}",
        read("i")
    );
    let shadowed =
        "auto a = rows.get_slice(threadIdx.x); { auto a = 1; } auto t = a.partition_S(s);";
    assert_finds("", shadowed, "8 st 1, 9 ld 1");
    let twice = "__device__ int twice() { return threadIdx.x * 2; }";
    assert_finds(twice, &read("twice()"), "8 st 1, 9 unknown");
    let undecided = format!("int i = 0;\n#if THERE\ni = threadIdx.x * 2;\n#endif\n{}", read("i"));
    assert_finds("#include \"missing.h\"", &undecided, "8 st 1, 13 unknown");
    let through =
        "__device__ int own() { return threadIdx.x; } __device__ int twice() { return own() * 2; }";
    assert_finds(through, &read("twice()"), "8 st 1, 9 unknown");
    assert_finds(&helper, "f(rows, s, threadIdx.x);", "1 ld 1, 8 st 1");
    assert_finds(&helper, "f(rows, s, threadIdx.x * 2);", "1 unknown, 8 st 1");
}

#[test]
fn a_part_is_judged_only_as_it_was_partitioned() {
    for body in [
        "auto t = local_partition(s, Layout<Shape<_4,_32>, Stride<_32,_1>>{}, threadIdx.x * 2); t(0) = 1;",
        "auto t = rows.get_slice(threadIdx.x); t = other; auto u = t.partition_S(s);",
        "copy(r, take<1, 3>(part));",
        "copy(r, flatten(part)(_, 0, _, _));",
        "copy_if(rows, part, r, r);",
        "copy(rows, r(_, 0, 0), part(_, threadIdx.x % 8, 0));",
        "copy(r(0, _, _), part(0, _, _));",
        "copy(mystery, r, part);",
        "copy(AutoVectorizingCopyWithAssumedAlignment<8>{}, r, part);",
        "part.data() = part.data() + 1;",
        "part.data() = part.data() + n;",
        "part.data() = part.data() + 32 * threadIdx.x;",
        "float* p = array; p += 2;",
        "float* p = array; ++p;",
        "float* p = array; if (n) p = array + 1;",
        "float* p = array + 1; if (n) p += 32;",
    ] {
        assert_finds("", body, "8 st 1, 9 unknown");
    }
    for body in [
        "copy(rows, r(_, 0, 0), part(_, threadIdx.x / 32, 0));",
        "int step = n ? size(s) : -size(s); part.data() = part.data() + step;",
        "float* p = array; p += n * 32;",
        "Stage stage; while (n) { copy(rows, r, part(_, stage.index(), 0)); stage.step(); }",
        "int i = 0, j = 1; while (n) { copy(rows, r, part(_, i, 0)); i = j; j = i + 1; }",
        "asm volatile(\"mbarrier.init.shared.b64 [%0], 1;\" :: \"r\"(n));",
    ] {
        assert_finds("", body, "8 st 1");
    }
}

#[test]
fn all_lanes_must_share_a_tensor_whose_start_stays_aligned() {
    let read = |pointer: &str| {
        format!(
            "float* p = {pointer}; auto t = rows.get_slice(threadIdx.x).partition_S(make_tensor(\
             make_smem_ptr(p), Layout<Shape<_4,_32>, Stride<_32,_1>>{{}}));"
        )
    };
    for (pointer, expected) in [
        ("array + 128 * n", "ld 1"),
        ("array + 128 * (threadIdx.x / 32)", "ld 1"),
        ("array + 128 * (threadIdx.x / 16)", "unknown"),
        ("array + 129 * (threadIdx.x / 32)", "unknown"),
        ("&array[n]", "unknown"),
        ("reinterpret_cast<float*>(n + array)", "unknown"),
    ] {
        for flags in [&[][..], &["-D", "threadIdx.x=0"]] {
            let found = summary(&report(&cpp("", &read(pointer)), flags)["kernels"][0]);
            assert_eq!(found, format!("8 st 1, 9 {expected}"), "{pointer} {flags:?}");
        }
    }
}

#[test]
fn a_value_for_one_thread_or_one_round_decides_no_branch() {
    for (around, given, expected) in [
        ("int warp = threadIdx.x / 32; if (warp == 1)", "threadIdx.x=0", ", 9 ld 32?"),
        ("int i = threadIdx.x; if (i > 63)", "i=0", ", 9 ld 32?"),
        ("if (blockIdx.x)", "blockIdx.x=0", ", 9 ld 32?"),
        ("for (int i = 0; i < 4; ++i) if (i > 0)", "i=0", ", 9 ld 32?"),
        ("if (n > 0)", "n=0", ""),
        ("if (blockDim.x > 128)", "blockDim.x=128", ""),
    ] {
        let text = cpp("", &format!("{around} {{ auto t = {READ}; }}"));
        let found = summary(&report(&text, &["-D", given])["kernels"][0]);
        assert_eq!(found, format!("8 st 1{expected}"), "{around}");
    }
}

#[test]
fn a_parameter_that_becomes_a_shared_pointer_is_shared_memory_throughout() {
    let function = |parameter: &str, setup: &str, array: &str| {
        format!(
            "struct S {{ float a[1024]; }};
__device__ void k(float* out, {parameter}) {{ {setup}
  out[0] = {array}[threadIdx.x * 32];
  auto s = make_tensor(make_smem_ptr({array}), Layout<Shape<_32,_32>>{{}});
  local_partition(s, Layout<Shape<_32,_1>>{{}}, threadIdx.x)(0) = 1;
}}"
        )
    };
    for text in [
        function("float* p", "", "p"),
        function("S& own", "", "own.a"),
        function("char* raw", "S& own = *reinterpret_cast<S*>(raw);", "own.a"),
    ] {
        assert_eq!(summary(&report(&text, &[])["kernels"][0]), "3 unknown, 5 st 1", "{text}");
    }
}

#[test]
fn an_automatic_width_depends_on_the_other_side() {
    let copy = |stride: &str, call: &str| {
        format!(
            "auto wide = make_tiled_copy(Copy_Atom<AutoVectorizingCopy, float>{{}}, Layout<Shape<_4,_8>, \
             Stride<_8,_1>>{{}}, Layout<Shape<_1,_4>>{{}}); auto own = wide.get_slice(threadIdx.x); \
             auto from = own.partition_S(s); auto to = own.partition_D(make_tensor(make_gmem_ptr(data), \
             Shape<_32,_32>{{}}, {stride})); {call};"
        )
    };
    for (stride, call, expected) in [
        ("Stride<_32,_1>{}", "copy(wide, from, to)", "9 ld 1"),
        ("Stride<_32,_1>{}", "copy(from(_, n, _), to(_, n, _))", "9 ld 1"),
        ("Stride<_1,_32>{}", "copy(wide, from, make_fragment_like(from))", "9 ld 1"),
        ("Stride<_1,_32>{}", "copy(wide, from, to)", "9 unknown"),
        ("make_stride(n, _1{})", "copy(wide, from, to)", "9 unknown"),
        ("make_stride(32, _1{})", "copy(from, to)", "9 unknown"),
        ("Stride<_32,_1>{}", "copy_if(wide, r, from, to)", "9 ld 1, 9 unknown"),
    ] {
        assert_finds("", &copy(stride, call), &format!("8 st 1, {expected}"));
    }
}

#[test]
fn a_buffer_whose_data_another_type_or_window_holds_gets_no_fix() {
    let kernel = |layout: &str| {
        format!(
            "__global__ void k() {{
  __shared__ float array[1024];
  auto wide = make_tensor(make_smem_ptr<uint128_t>(array), Layout<Shape<_32,_8>, Stride<_8,_1>>{{}});
  auto s = make_tensor(make_smem_ptr(array), {layout});
  local_partition(wide, Layout<Shape<_4,_8>, Stride<_8,_1>>{{}}, threadIdx.x)(0) = 1;
  float x = local_partition(s, Layout<Shape<_32,_1>>{{}}, threadIdx.x)(0);
}}"
        )
    };
    let rows = "Layout<Shape<_32,_32>, Stride<_32,_1>>{}";
    let plain = &report(&kernel(rows), &[])["kernels"][0];
    assert_eq!(summary(plain), "5 st 1, 6 ld 32?");
    assert!(plain["fixes"][0]["why"].as_str().unwrap().contains("`wide` may hold"), "{plain:#}");
    let swizzled = report(&kernel(&format!("composition(Swizzle<5,0,5>{{}}, {rows})")), &[]);
    assert_eq!(summary(&swizzled["kernels"][0]), "5 st 1, 6 ld 1, view");
}

#[test]
fn a_function_that_calls_itself_many_times_ends() {
    let helper =
        "__device__ void f(float* p, int i) { if (i) { f(p, i - 1); f(p, i - 2); f(p, i - 3); } }";
    assert_finds(helper, "f(array, n);", "1 unknown, 8 st 1");
}

#[test]
fn an_unknown_site_says_what_to_pass() {
    let text = cpp(
        "",
        "auto t = columns.get_slice(threadIdx.x).partition_S(local_tile(s, Shape<_32,_4>{}, make_coord(0, n)));",
    );
    assert!(audit_of("k.cu", &text, &["--in", "k"]).output().contains("-D n=VALUE"));
    assert_eq!(summary(&report(&text, &["-D", "n=1"])["kernels"][0]), "8 st 1, 9 ld 32");
}

#[test]
fn faults_are_found() {
    let tensor = |pointer: &str, layout: &str| {
        format!("auto u = make_tensor(make_smem_ptr({pointer}), {layout});")
    };
    let read = "auto t = rows.get_slice(threadIdx.x).partition_S(u);";
    let wide = "auto t = make_tiled_copy(Copy_Atom<UniversalCopy<uint128_t>, float>{}, Layout<Shape<_4,_8>, Stride<_8,_1>>{}, Layout<Shape<_1,_4>>{}).get_slice(threadIdx.x).partition_S(u);";
    let of_rows = |rows: i64| format!("Layout<Shape<Int<{rows}>,_32>, Stride<_32,_1>>{{}}");
    for (body, expected) in [
        (tensor("array", &of_rows(30)) + read, "9 ld 1, overrun"),
        (tensor("array", &of_rows(64)) + read, "9 ld 1, overrun"),
        (tensor("array", "composition(Swizzle<3,2,3>{}, s.layout())") + read, "9 ld 1, view"),
        (tensor("array + 1", &of_rows(16)) + wide, "9 unknown, misaligned"),
        (tensor("array", "Layout<Shape<_32,_32>>{}") + wide, "9 unknown, refused"),
        (
            "extern __shared__ float more[];".to_owned() + &tensor("more", &of_rows(1800)) + read,
            "9 ld 1, shared_limit",
        ),
        (
            "__shared__ float more[12288];".to_owned() + &tensor("more", &of_rows(32)) + read,
            "9 ld 1, shared_limit",
        ),
        ("static_assert(size(s) == 5);".to_owned(), "static_assert"),
    ] {
        assert_finds("", &body, &format!("8 st 1, {expected}"));
    }
    assert_eq!(
        report(&cpp("", &(tensor("array", &of_rows(30)) + read)), &["--predicated"])["ok"],
        true
    );
}

#[test]
fn tma_and_descriptors_are_sites() {
    let kernel = "
template <class Atom, class Read> __global__ void k(half_t* data) {
  using Stages = decltype(tile_to_shape(Atom{}, Shape<_128,_64,_2>{}));
  struct Storage { alignas(1024) ArrayEngine<half_t, cosize_v<Stages>> a; uint64_t full[2]; };
  extern __shared__ char memory[];
  Storage& storage = *reinterpret_cast<Storage*>(memory);
  auto s = make_tensor(make_smem_ptr(storage.a.begin()), Stages{});
  auto m = make_tensor(make_gmem_ptr(data), make_shape(512, 512), make_stride(512, _1{}));
  auto tma = make_tma_atom(SM90_TMA_LOAD{}, m, tile_to_shape(Read{}, Shape<_128,_64>{}), Shape<_128,_64>{});
  auto [from, to] = tma_partition(tma, _0{}, Layout<_1>{}, group_modes<0,2>(s), whatever);
  copy(tma.with(storage.full[0]), from(_, 0), to(_, 0));
  auto mma = make_tiled_mma(SM90_64x64x16_F16F16F16_SS<GMMA::Major::K, GMMA::Major::K>{});
  auto a = mma.get_slice(threadIdx.x).partition_fragment_A(s);
}";
    let found = |own: &str, read: &str| {
        let scope = format!("k<GMMA::Layout_{own}_Atom<half_t>, GMMA::Layout_{read}_Atom<half_t>>");
        summary(&audit_of("k.cu", kernel, &["--in", &scope, "--json"]).json()["kernels"][0])
    };
    assert_eq!(found("K_SW128", "K_SW128"), "10 tma 1, 13 wgmma 1");
    for (before, line) in [("", 13), ("template <class T> __device__ void f(T t) { t(0) = 1; }", 1)]
    {
        let text = before.to_owned()
            + &kernel.replace("partition_fragment_A(s);", "partition_A(s); f(a);");
        let scope = "k<GMMA::Layout_K_SW128_Atom<half_t>, GMMA::Layout_K_SW128_Atom<half_t>>";
        let found =
            summary(&audit_of("k.cu", &text, &["--in", scope, "--json"]).json()["kernels"][0]);
        assert!(found.contains(&format!("{line} unknown")), "{found}");
    }
    assert_eq!(found("K_SW64", "K_SW128"), "10 tma 1, 13 wgmma 1, tma");
    assert_eq!(found("MN_SW128", "K_SW128"), "10 tma 1, 13 unknown, refused");
}

#[test]
fn the_fix_serves_every_view() {
    let report = run(&["audit", "-f", STAGING, "--in", "staging<128,0>", "--json"]).json();
    let (kernel, mut text) = (&report["kernels"][0], fs::read_to_string(STAGING).unwrap());
    assert_eq!(summary(kernel), "20 cp.async 1, 34 ldmatrix 8, 35 ldmatrix.trans 8");
    assert_eq!(
        (&kernel["shared_bytes"], &kernel["buffers"][0]["views"][0]),
        (&16384.into(), &"sAt".into())
    );
    let fix = &kernel["fixes"][0]["layout"];
    for (old, new) in [("Rows", &fix["cpp"]), ("Columns", &fix["views"][0]["cpp"])] {
        text = text.replace(
            &format!("composition(Swizzle<BITS, 3, 3>{{}}, {old}{{}})"),
            new.as_str().unwrap(),
        );
    }
    audit_of("k.cu", &text, &["--in", "staging<128,0>", "--deny"]).output();
}

#[test]
fn a_sweep_has_a_row_for_each_combination() {
    // A name that the file mentions has it loaded again for each.
    for (scope, [k, bits]) in
        [("staging<K,BITS>", ["K", "BITS"]), ("staging<WIDE,SW>", ["WIDE", "SW"])]
    {
        let sweeps = [format!("{k}=64,96,nothing"), format!("{bits}=2,3")];
        let report = run(&[
            "audit", "-f", STAGING, "--in", scope, "--sweep", &sweeps[0], "--sweep", &sweeps[1],
            "--json",
        ])
        .json();
        let rows: Vec<_> = report["kernels"].as_array().unwrap().iter().map(summary).collect();
        assert_eq!(rows[0], "20 cp.async 1, 34 ldmatrix 2, 35 ldmatrix.trans 2");
        assert_eq!(rows[1], "20 cp.async 1, 34 ldmatrix 1, 35 ldmatrix.trans 1");
        assert!(rows[2..4].iter().all(|it| it.ends_with("static_assert")), "{rows:?}");
        assert_eq!(rows[4..], ["1 unknown"; 2]);
    }
    let text = cpp("", &format!("\n#if WAY == 2\nauto t = {READ};\n#endif"));
    let rows = &report(&text, &["--sweep", "WAY=1,2"])["kernels"];
    assert_eq!([summary(&rows[0]), summary(&rows[1])], ["8 st 1", "8 st 1, 11 ld 32"]);
}

#[test]
fn a_baseline_accepts_conflicts_and_no_fault() {
    let folder = tempfile::tempdir().unwrap();
    let saved = folder.path().join("audit.json").to_str().unwrap().to_owned();
    let audit = |defines: [&str; 2], more: &[&str]| {
        run(&[
            &[
                "audit",
                "-f",
                STAGING,
                "--in",
                "staging<K,BITS>",
                "-D",
                defines[0],
                "-D",
                defines[1],
            ],
            more,
        ]
        .concat())
    };
    fs::write(&saved, audit(["K=64", "BITS=2"], &["--json"]).output()).unwrap();
    let all = [["K=64", "BITS=3"], ["K=64", "BITS=2"], ["K=64", "BITS=1"], ["K=96", "BITS=3"]];
    assert_eq!(all.map(|it| audit(it, &["--baseline", &saved]).status), [0, 0, 1, 1]);
}

#[test]
fn slips_in_the_command_are_errors() {
    let many = format!("A={}", ["1"; 40].join(","));
    for (flags, expected) in [
        (&[][..], "needs --in"),
        (&["--in", "stagin<64,3>"], "did you mean `staging`"),
        (&["--in", "staging<64,3>", "--block", "128"], "cannot be used with"),
        (&["--in", "staging<K,3>", "--sweep", "K=64,"], "expected NAME=A,B,C"),
        (&["--in", "staging<K,3>", "--sweep", "K=64", "-D", "K=128"], "given again"),
        (
            &["--in", "staging<64,3>", "--sweep", &many, "--sweep", &many.replace('A', "B")],
            "more than 1024",
        ),
    ] {
        let error = run(&[&["audit", "-f", STAGING], flags].concat()).error();
        assert!(error.contains(expected), "{error}");
    }
    assert!(run(&["audit", STAGING, "--sweep", "K=1"]).error().contains("cannot be used with"));
    let unused = run(&["audit", "-f", STAGING, "--in", "staging<64,3>", "--sweep", "BIT=1,2"]);
    assert!(unused.stderr.contains("--sweep BIT is not used"), "{unused:?}");
    let picture = run(&["print", "--audit", "-f", STAGING, "--in", "staging<64,0>", "--site", "2"]);
    assert!(picture.output().contains("staging.cu:34: ldmatrix.x4 in `sA`"));
}
