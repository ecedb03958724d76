"""Questions about text, and about the layouts of pycute and tensor-layouts."""

import subprocess
import sys
import typing
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import pycute
import pytest
import tensor_layouts

import cuteviz
from cuteviz._command import executable
from cuteviz._results import Record

ROWS = "(32,32):(32,1)"
HALF, BYTE = "SM80_16x8x16_F32F16F16F32_TN", "SM89_16x8x32_F32E4M3E4M3F32_TN"
TRANSPOSE = Path(__file__).parents[2] / "examples/kernels/transpose.ptx"


def test_banks_counts_and_solve_mends() -> None:
    before = cuteviz.banks(ROWS, dtype="f32", write="rows", read=["columns", "rows:16"])
    assert (before.ok, bool(before), before.conflicts, before.worst_ways) == (False, False, 992, 32)
    assert [it.instruction for it in before.accesses] == ["st", "ld", "ld"]
    solved = cuteviz.solve(ROWS, dtype="f32", write="rows", read="columns")
    assert solved.best.layout == "Sw<5,0,5> o 0 o " + ROWS
    assert "make_swizzle(5, 0, 5)" in solved.source[0].python
    assert cuteviz.banks(solved.best.layout, dtype="f32", write="rows", read="columns")


def test_verify_finds_a_view_that_lacks_the_swizzle() -> None:
    def verified(view: str) -> cuteviz.Verified:
        read = cuteviz.via("rows", view + "(32,32):(1,32)")
        return cuteviz.verify("Sw<5,0,5> o " + ROWS, dtype="f32", write="rows", read=read)

    assert verified("Sw<5,0,5> o ").ok
    assert "0 of 1024 elements are wrong in a simulation" in repr(verified("Sw<5,0,5> o "))
    assert (verified("").ok, verified("").mismatches) == (False, 992)


def results() -> list[Any]:
    view = cuteviz.via("rows", "(32,32):(1,32)")
    return [
        cuteviz.info(ROWS),
        cuteviz.banks(ROWS, dtype="f32"),
        cuteviz.banks("(24,32):(32,1)", dtype="f32", write="threads:(16,32):(32,1)"),
        cuteviz.solve(ROWS, dtype="f32", write="rows", read=view),
        cuteviz.solve(f"tensor<ptr<f32, smem, align<128>> o {ROWS}>", read="columns"),
        cuteviz.solve(f"smem_ptr[32b](0x400) o {ROWS}", read="columns"),
        cuteviz.solve("float s[32][32]", read="columns"),
        cuteviz.solve("float s[32][32]", read="s[threadIdx.x][0]"),
        cuteviz.convert(BYTE, BYTE),
        cuteviz.verify(ROWS, dtype="f32", read="rows"),
        cuteviz.audit(TRANSPOSE, block=(32, 8)),
    ]


def test_every_result_draws_itself() -> None:
    for result in results():
        assert ElementTree.fromstring(result._repr_svg_()).tag.endswith("svg")
        page = ElementTree.fromstring(f"<body>{result._repr_html_()}</body>")
        assert page.findtext("details/pre") == result.text
        assert "\n" not in repr(result)


def test_every_declared_attribute_is_in_the_answer() -> None:
    def check(value: object) -> int:
        if isinstance(value, list):
            return sum(map(check, value))
        if not isinstance(value, Record):
            return 0
        declared = [name for name in typing.get_type_hints(type(value)) if name[0] != "_"]
        return sum(1 + check(getattr(value, name)) for name in declared)

    assert check(results()) > 100


def test_a_failed_assertion_says_what_is_wrong(tmp_path: Path) -> None:
    test = tmp_path / "test_tile.py"
    test.write_text(
        "import cuteviz\ndef test_tile():\n"
        f"    assert cuteviz.banks({ROWS!r}, dtype='f32', write='rows', read='columns').ok\n"
    )
    done = subprocess.run([sys.executable, "-m", "pytest", test], capture_output=True, text=True)
    said = "32-way conflict, 1056 wavefronts where 64 would do, most in access 2 of 2 (ld)"
    assert said in done.stdout


def test_a_refusal_is_an_exception_with_the_diagnostic() -> None:
    with pytest.raises(cuteviz.Refusal, match=r"(?s)misaligned address.*help: ") as refused:
        cuteviz.banks("(8,64):(68,1)", dtype="f16", read="ldmatrix")
    assert refused.value.kind == "misaligned"
    with pytest.raises(cuteviz.Refusal, match="Stride Divisibility"):
        cuteviz.show("(4,6):(6,1) o 3:6")
    with pytest.raises(TypeError, match="cannot read a float"):
        cuteviz.info(1.5)
    with pytest.raises(TypeError, match="'raed'"):
        cuteviz.banks(ROWS, dtype="f32", raed="columns")  # type: ignore[call-arg]


@pytest.mark.parametrize("hostile", ["--help", "-o out", "-", "$(touch out)", "'; touch out; '"])
def test_text_stays_text(hostile: str) -> None:
    for ask in (
        lambda: cuteviz.show(hostile),
        lambda: cuteviz.banks(ROWS, dtype="f32", read=hostile),
        lambda: cuteviz.info(ROWS, dtype=hostile),
        lambda: cuteviz.info("x", define={"x": hostile}),
        lambda: cuteviz.audit(hostile),
    ):
        with pytest.raises(cuteviz.Refusal) as refused:
            ask()
        assert refused.value.kind != "usage"
    title = f"<script>{hostile}"
    assert title in ElementTree.fromstring(cuteviz.show("4:1", title=title).svg).itertext()
    assert not list(Path().iterdir())


def test_a_bare_swizzle_of_the_dsl_warns_of_its_other_reading() -> None:
    with pytest.warns(cuteviz.CuteVizWarning, match="as one of elements, 2-way") as caught:
        assert cuteviz.banks("S<3,4,3> o 0 o (64,64):(64,1)", dtype="f16", read="ldmatrix").ok
    assert caught[0].filename == __file__


def test_files_scopes_and_definitions(tmp_path: Path) -> None:
    header = tmp_path / "-tiles.h"
    header.write_text("template <int N> struct Tiles { using A = Layout<Shape<Int<N>, Rows>>; };")
    facts = cuteviz.info("A", files=[header.name], scope="Tiles<6>", define={"Rows": "_4"})
    assert facts.size == 24
    assert cuteviz.info("(?,4):(1,?)", unknown=[3, 5]).cosize == 18


@pytest.mark.parametrize(
    "layout",
    [
        pycute.Layout((4,), (3,)),
        pycute.Layout((4, (2, 3)), (2, (1, 8))),
        pycute.ComposedLayout(pycute.Swizzle(2, 0, 3), 8, pycute.Layout((4, 8), (8, 1))),
        pycute.ComposedLayout(pycute.Swizzle(1, 0, -2), 0, pycute.Layout((4, 4), (4, 1))),
        tensor_layouts.Layout((4,), (3,)),
        tensor_layouts.Layout((4, (2, 3)), (2, (1, 8))),
        tensor_layouts.compose(tensor_layouts.Swizzle(2, 0, 3), tensor_layouts.Layout((4, 8))),
    ],
    ids=str,
)
def test_other_libraries_layouts_keep_their_offsets(layout: Any) -> None:
    command = [str(executable()), "eval", "--values", cuteviz.text(layout)]
    offsets = [int(it) for it in subprocess.check_output(command).split()]
    assert offsets == [layout(index) for index in range(cuteviz.info(layout).size or -1)]


def test_audit_takes_a_path_and_text() -> None:
    for program in (TRANSPOSE, str(TRANSPOSE), TRANSPOSE.read_text()):
        audited = cuteviz.audit(program, block=(32, 8))
        assert [site.worst_ways for site in audited.sites] == [32, 1]
        assert repr(audited).endswith("first at transpose.cu:18>")
        assert "<svg" in audited.svg


def test_convert_gives_the_moves_and_draws_both_owners() -> None:
    assert cuteviz.convert(HALF, HALF)
    assert cuteviz.convert(HALF, HALF, operand="B").permutation == [0, 1, 4, 5, 2, 3, 6, 7]
    converted = cuteviz.convert(BYTE, BYTE)
    assert (bool(converted), converted.kind, converted.sources[0][2]) == (False, "shuffle", [1, 0])
    assert converted.k_permutation is not None
    assert converted.k_permutation.order[:4] == [0, 1, 8, 9]
    assert converted.svg.count("over 16x32") >= 2


def test_a_picture_is_saved_as_its_name_says(tmp_path: Path) -> None:
    for drawn in (cuteviz.show("4:1"), cuteviz.banks("(8,64):(64,1)", dtype="f16", read="rows")):
        for name, start in {"x.png": b"\x89PNG", "x.pdf": b"%PDF", "x.svg": b"<svg"}.items():
            drawn.save(tmp_path / name)
            assert (tmp_path / name).read_bytes().startswith(start)
        assert (tmp_path / "x.svg").read_text(encoding="utf-8") == drawn.svg
        with pytest.raises(cuteviz.Refusal, match="does not write"):
            drawn.save(tmp_path / "x.jpg")


def test_text_is_not_split_into_characters() -> None:
    assert cuteviz.audit(TRANSPOSE, block="32,8").sites[0].worst_ways == 32
    assert cuteviz.info("?:1", unknown="35").size == 35  # type: ignore[arg-type]
    assert cuteviz.show("(32,4):(4,1)", tile="16x8").svg.count("over 16x8") > 0
    assert cuteviz.convert("(32,4):(4,1)", "(32,4):(1,32)", tile="16x8").tile == [16, 8]


def test_a_report_follows_its_files_and_never_contradicts_its_result(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    def asked() -> list[Any]:
        tile = cuteviz.banks("A", files="tile.h", dtype="f32", read="columns")
        return [tile, cuteviz.show("A", files="tile.h"), cuteviz.audit("k.ptx", block=(32, 8))]

    Path("tile.h").write_text('#include "rows.h"\nusing A = Layout<Shape<Rows, _32>>;')
    Path("rows.h").write_text("using Rows = _32;")
    Path("k.ptx").write_text(TRANSPOSE.read_text())
    texts, moved, changed = list(map(str, asked())), asked(), asked()
    monkeypatch.chdir(tmp_path.parent)
    assert list(map(str, moved)) == texts

    (tmp_path / "rows.h").write_text("using Rows = _64;")
    (tmp_path / "k.ptx").write_text(TRANSPOSE.read_text().replace("ld.shared", "ld.global"))
    for result in changed:
        with pytest.raises(cuteviz.Refusal, match="has changed"):
            str(result)
        with pytest.raises(cuteviz.Refusal, match="has changed"):
            result.save(tmp_path / "x.svg")
