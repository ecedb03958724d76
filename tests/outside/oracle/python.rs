//! Python programs. `hidden` is a value that cute-viz cannot know, so that it must pass over code.

pub const GRAMMAR: super::Grammar = &[
    (
        "program",
        &["\
import math
from operator import setitem, index as hide
hidden = hide($small)
a, b, n = $literal, $literal, $literal
t = ($literal, $literal, $literal)
u = [$literal, $literal]
v = $sequence
def f(x, y=$int, *rest):
    $inner
    return $local
class K:
    n = $int
    def __init__(self, x=$literal):
        self.x = x
        $method
    def get(self):
        return $field
    def grow(self):
        self.x = self.x + $literal
    @staticmethod
    def fixed(x=3):
        return x + $name
    @classmethod
    def made(cls, x=2):
        return cls.n + x
    @property
    def twice(self):
        return 2 * self.x
class L(K):
    $member
k = $class($small)
j = $object
$statement
$statement
$statement
R0 = $result
$statement
R1 = $result
R2 = $result"],
    ),
    ("name", &["a", "b", "n"]),
    ("small", &["0", "1", "2"]),
    ("literal", &["0", "1", "2", "3", "5", "8", "12", "64", "-1", "-7", "True"]),
    (
        "operator",
        &["+", "-", "*", "//", "%", "&", "|", "^", "+", "-", "<", ">=", "==", "!=", "and", "or"],
    ),
    (
        "int",
        &[
            "$name",
            "$literal",
            "$int $operator $int",
            "($int $operator $int)",
            "($int if $int else $int)",
            "(not $int)",
            "-$int",
            "($int << 2)",
            "($name ** 2)",
            "$sequence[$small]",
            "len($sequence)",
            "sum($sequence)",
            "max($int, $int)",
            "min($sequence)",
            "abs($int)",
            "bool($int)",
            "int($int / 2)",
            "($int in $sequence)",
            "math.prod($sequence)",
            "math.gcd($int, $int)",
            "int(math.log2(8))",
            "math.ceil($int / 3)",
            "($int < $int <= $int)",
            "($sequence == $sequence)",
            "sum(i * $name for i in range(3))",
            "(lambda n: n + a)($int)",
            "{1: $int, 2: b}[1]",
            "(u is v)",
            "$sequence[-1]",
            "divmod($int, 3)[1]",
        ],
    ),
    (
        "sequence",
        &[
            "t",
            "u",
            "($int, $int)",
            "[$int, $int, $int]",
            "$sequence[1:]",
            "$sequence[::-1]",
            "$sequence[:-1]",
            "(*$sequence, $int)",
            "tuple($sequence)",
            "list($sequence)",
            "[n + 1 for n in $sequence]",
            "[i for i in $sequence if i > $literal]",
            "$sequence * 2",
            "sorted($sequence)",
            "tuple(x + y for x, y in zip($sequence, t))",
            "[i * x for i, x in enumerate($sequence)]",
            "list(reversed($sequence))",
            "max(t, ($int, 1))",
            "[x + y for x in range(2) for y in $sequence]",
        ],
    ),
    ("local", &["x", "x + y", "$int", "x * $name", "len(rest) + y", "y + u[0]"]),
    (
        "inner",
        &[
            "pass",
            "pass",
            "a = x + 1",
            "global n\nn = x",
            "u.append(x)",
            "if x > $small:\n    return y",
            "for i in range(x):\n    y += i",
            "def g():\n    nonlocal y\n    y = y + 10\ng()",
            "if hidden:\n    return 99",
            "x, y = y, x",
            "while x < 3:\n    x += 1\n    if x == 2:\n        break\nelse:\n    y = 7",
            "try:\n    y = 1 // x\nexcept ZeroDivisionError:\n    y = 20",
            "match x:\n    case 1:\n        return 8",
            "v[0] = x",
        ],
    ),
    ("method", &["pass", "pass", "self.n = $int", "self.grow()", "self.u = u", "K.n = 30"]),
    ("field", &["self.x", "self.n", "self.x + n", "self.twice", "K.n", "self.fixed()"]),
    (
        "member",
        &[
            "pass",
            "n = $literal",
            "m = n = a + 1",
            "def get(self):\n    return super().get() + 100",
            "def __init__(self, x=0):\n    super().__init__(x + 1)",
            "def grow(self):\n    self.x = 50",
            "def __getattr__(self, name):\n    return 60",
            "a = 70\nn = [a for _ in range(1)][0]",
        ],
    ),
    ("class", &["K", "L"]),
    ("object", &["k", "k", "$class()"]),
    (
        "call",
        &[
            "f($int)",
            "f($small)",
            "f($small, $int)",
            "f(y=$int, x=1)",
            "f(*t)",
            "k.get()",
            "j.x",
            "k.n",
            "$class.n",
            "$class.made()",
            "k.made(5)",
            "$class.fixed()",
            "j.twice",
            "$class(4).get()",
        ],
    ),
    (
        "result",
        &["$int", "$name", "$name", "$sequence", "u", "v", "$call", "$call", "$call", "k.x"],
    ),
    ("condition", &["$int", "$int", "$name > 2", "$call", "hidden"]),
    (
        "statement",
        &[
            "$simple",
            "$simple",
            "$simple",
            "$simple",
            "$simple",
            "if $condition:\n    $statement",
            "if $condition:\n    $statement\nelif $int:\n    $statement\nelse:\n    $statement",
            "for $name in $sequence[:3]:\n    $statement",
            "for i in range(3):\n    if $condition:\n        $leave\n    $statement",
            "$opaque",
        ],
    ),
    ("leave", &["break", "continue"]),
    (
        "simple",
        &[
            "$name = $int",
            "$name = $call",
            "$name += $int",
            "a, b = b, a",
            "a, *v = $sequence",
            "v = u",
            "u = $sequence",
            "u[$small] = $int",
            "v[0] = $int",
            "u.append($int)",
            "u += [$int]",
            "t += ($int,)",
            "k.x = $int",
            "j.grow()",
            "$class.n = $int",
            "k.n = $int",
            "$name = u.pop()",
            "a = (b := $int) + 1",
            "j.x += 1",
            "u.reverse()",
            "u.insert(-1, $int)",
            "def f(x, y=$name, *rest):\n    return x - y + $name",
            "j = $object",
            "$name: int = $int",
        ],
    ),
    (
        "opaque",
        &[
            "setitem(u, 0, $int)",
            "del u[0]",
            "u.sort()",
            "$name = hidden",
            "u[hidden] = 9",
            "[u, v][hidden % 2].append(4)",
            "list(map(f, [1, 2]))",
            "setattr(k, 'x', 11)",
            "globals()['a'] = 13",
            "u[:1] = [14, 15]",
            "w = u if hidden else v\nw[0] = 16",
            "try:\n    a = 17\n    b = t[9]\n    n = 18\nexcept IndexError:\n    pass",
            "w = (i + a for i in t)\na = 19\nv = list(w)",
            "(k.grow if hidden else k.get)()",
            "from math import e as b",
            "for w in u:\n    if len(u) < 4:\n        u.append(w)",
            "type(k).n = 21",
            "w = zip(u, t)\nu[0] = 22\nv = [x for x, _ in w]",
            "def w():\n    global a\n    a = 23\n    yield 1\nlist(w())",
        ],
    ),
];
