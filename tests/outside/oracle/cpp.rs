//! C++ programs. A few names are declared again and again, so that each lookup has rivals. `§` is the
//! program's number.

pub const GRAMMAR: super::Grammar = &[
    ("program", &["\
#undef K
#undef F
#undef CAT
#define K $literal
#define F(x, y) $body
#define CAT(x, y) x ## y
$directive
namespace p§ {
constexpr $int A = $literal; constexpr $int B = $literal, C = $literal;
using T = $int; struct Row {}; struct Col {};
constexpr void twice(int& n) { n *= 2; }
constexpr int peek(int const& n) { return n + 1; }
struct Base { static constexpr $int $name = $literal; $basemember };
template <int N, class U = $type> struct S $bases { static constexpr $int v = $tvalue; $member };
$specialisation
namespace a { $declaration }
$between
namespace a { $declaration constexpr $int v = $value; }
template <int N> constexpr $result g($int n) { $local $statement return $fvalue + N; }
constexpr $result f(int n) { $local $statement $statement return $fvalue; }
struct D $plainbases { $member static constexpr $int v = $value; static constexpr int get() { return $value; } $late };
$effects
constexpr long long R0 = $use;
constexpr long long R1 = $use;
constexpr long long third = $use;
const long long R2 = $last;
}"]),
    ("name", &["A", "B", "C"]),
    ("literal", &["1", "2", "3", "5", "8", "12", "64", "200", "7u", "9L", "0x10", "010", "0", "true", "3ull", "1'00"]),
    ("int", &["int", "int", "int", "unsigned", "long", "bool", "uint8_t", "int8_t", "short", "uint32_t", "int64_t", "size_t", "unsigned short", "auto"]),
    ("scalar", &["int", "unsigned", "long", "bool", "uint8_t", "int8_t", "short", "T", "uint64_t"]),
    ("result", &["int", "auto", "bool", "uint8_t", "unsigned", "long", "T"]),
    ("type", &["int", "Row", "Col", "T", "const int", "unsigned", "int*", "long", "long long", "char", "Base", "const Row", "float", "int&", "int const*"]),
    ("operator", &["+", "-", "*", "/", "%", "&", "|", "^", "<", ">=", "==", "!=", "&&", "||", "+", "-"]),
    ("body", &["x + y", "((x) * (y))", "x", "y - x * K", "(x $operator y)"]),
    ("directive", &[
        "", "", "#if K > 3\n#undef K\n#define K 4\n#endif", "#if -1 < K\n#undef K\n#define K 6\n#endif",
        "#if defined(F) && !defined(G) && F(K, 1)\n#undef K\n#define K (2 + 1)\n#elif K\n#undef K\n#define K 2 + 1\n#endif",
        "#pragma push_macro(\"K\")\n#undef K\n#define K 77\n#pragma pop_macro(\"K\")", "// was \\\n#define K 99",
    ]),
    ("value", &[
        "$name", "$literal", "$value $operator $value", "($value $operator $value)", "($value $operator $value)", "($value ? $value : $value)",
        "($value << 2)", "($value >> 1)", "(-$value)", "~$value", "!$value", "static_cast<$scalar>($value)", "($scalar)$name", "T($value)", "K",
        "F($value, $value)", "sizeof($scalar)", "::p§::$name", "p§::$name", "std::is_same_v<$type, $type>", "std::is_same<$type, $type>::value",
        "sizeof(std::conditional_t<($value), int, char>)", "CAT(1, 2)", "peek($name)", "sizeof($name + $name)", "std::is_same_v<decltype($name), $type>",
    ]),
    ("tvalue", &["$value", "N + $value", "N * 10 + std::is_same_v<U, $type>", "$name"]),
    ("fvalue", &["n", "m", "n + m", "$value + m", "n $operator $value", "m * 3 + $name"]),
    ("basemember", &["", "using T = $scalar;", "enum { E = 4, $name };", "static constexpr int w = 11;"]),
    ("bases", &["", "", ": Base", ": std::conditional_t<(N > 1), Base, Row>", ": Row, Base"]),
    ("plainbases", &["", ": Base", ": S<$small>", ": public S<$small, $type>", ": virtual Base"]),
    ("small", &["0", "1", "2", "3", "1 + 1"]),
    ("member", &[
        "", "", "static constexpr $int $name = $literal;", "using T = $scalar;", "typedef $scalar T;", "enum { $name = $small };", "static const $scalar $name = 6;",
        "struct In { static constexpr int $name = 40; };", "enum : uint8_t { Z, $name };", "enum class E { $name = 9 };",
    ]),
    ("late", &["", "static constexpr int $name = 21;"]),
    ("specialisation", &[
        "", "$partial", "$partial $partial", "template <> struct S<$small, $type> { static constexpr int v = 1000; }; $partial",
    ]),
    ("partial", &[
        "template <class U> struct S<$small, U> { static constexpr int v = 2000 + std::is_same_v<U, $type>; };",
        "template <int N> struct S<N, $type> $plainbase { static constexpr int v = 3000 + N + $name; };",
        "template <int N, class U> struct S<N, U*> { static constexpr int v = 4000 + std::is_same_v<U, int>; };",
        "template <int N, class U> struct S<N, const U> { static constexpr int v = 5000 + std::is_same_v<U, Row>; };",
        "template <int N, int M, class U> struct S<N, S<M, U>> { static constexpr int v = 6000 + M; };",
    ]),
    ("plainbase", &["", ": Base"]),
    ("declaration", &[
        "", "", "constexpr $int $name = $literal;", "using T = $scalar;", "typedef enum { X = 4, $name } E;", "inline namespace i { constexpr int $name = 31; }",
        "namespace { constexpr int $name = 32; }", "namespace b { constexpr int $name = 33; } using namespace b;",
        "namespace c { constexpr int $name = 34, Y = 1; } using c::Y;", "constexpr int ($name) = 35;", "constexpr int Q = 1 < 2, $name{36};",
        "constexpr int peek(long n) { return 37; }", "constexpr $int $name($literal);", "constexpr double $name = 2.5;",
    ]),
    ("between", &[
        "", "", "namespace o { constexpr int $name = 41; }", "namespace a { namespace d { constexpr int $name = 42; } using namespace d; }",
        "template <> struct S<3, int> { static constexpr int v = 43; };", "namespace o { constexpr int A = 44; } namespace a { using o::A; }",
    ]),
    ("local", &["$int m = $value;", "int m = n;", "$int m = n + $literal;", "const $scalar m(n);", "int k = 1, m = n * 2;", "auto m{n};"]),
    ("statement", &[
        "", "m = $fvalue;", "if ($fvalue) return $literal;", "if (n > $small) { $statement } else { $statement }", "{ int m = 50; $statement }",
        "constexpr $int $name = $literal;", "if constexpr ($name > 2) { return 51; }", "using T = $scalar;", "[[maybe_unused]] int k2 = peek(m) + m;",
        "if (n < 0) return 0; else if (m == 2) return 1;", "for (int m = 0; m < 2; ++m) {}", "if (n > 1) [[unlikely]] return 8;", "if (m >= n) return 3;", "$change", "$change",
    ]),
    ("change", &[
        "m += 2;", "++n;", "twice(m);", "{ auto& r = m; r = 3; }", "int* p = &n; *p = 4;", "for (int i = 0; i < 3; ++i) m = m + i;", "(n > 1 ? m : m) = 6;",
        "auto l = [&] { m = 7; }; l();", "switch (n) { case 1: return 9; default: break; }", "while (n > 2) n /= 2;", "auto const& q = m; m = 5; n = q;",
        "do { if (n) break; m = 1; } while (false);", "if (int m = 60; n > 0) return m;", "decltype(auto) s = (m); s = 8;", "int j = (m = 2) + 1;",
        "while (n && m) { --n; m = 0; }", "switch (n & m) { default: m = 3; }", "{ using P = int*; P p = (P)&m; *p = 5; }",
    ]),
    ("effects", &[
        "int G = 4; int h() { return G; }", "int G = 4; int h() { return G + 1; }", "int G = 4; int h() { G = 8; return 1; } int started = h();",
        "int G = 4; int h() { static int calls = 0; calls = calls + 1; return calls; } int first = h();",
        "int G = 4; int& ref() { return G; } int set = (ref() = 9); int h() { return G; }",
        "int G = 4; struct P { int m = 4; P() : m(8) {} }; int h() { P p; return p.m; }",
        "int G = 4; struct Packed { char c; alignas(8) short s[3]; int i; union { long l; char d[9]; }; }; int h() { return sizeof(Packed); }",
    ]),
    ("argument", &["$type", "$type", "S<$small>", "S<1, $type>"]),
    ("use", &[
        "$value", "a::v", "a::v", "D::v", "D::get()", "S<$small>::v", "S<$small, $argument>::v", "S<$small, $argument>::v", "f($small)", "f($small)", "g<$small>($literal)",
        "std::is_same_v<S<$small>, S<$small, $type>>", "D{}.v",
    ]),
    ("last", &["third", "third", "third", "G", "h()"]),
];
