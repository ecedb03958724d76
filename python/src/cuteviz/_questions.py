"""One function for each question. Each turns its arguments into text at once."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar

from ._command import Command, CuteVizWarning, Refusal, flags
from ._results import Audited, Banks, Converted, Info, Picture, Result, Solved, Verified
from ._text import is_tracing, shared_text, text, traced_architecture, type_name

if TYPE_CHECKING:
    from typing_extensions import Unpack

PathName = str | os.PathLike[str]
_R = TypeVar("_R", bound=Result)

# The corner of a tile whose banks are drawn when no access is given.
_BANK_MAP = flags(show="bank", rows="..64", cols="..64", slices=0)


class Options(TypedDict, total=False):
    """The command's input flags."""

    dtype: object
    """The type of the elements: `"f16"`, `cutlass.Float16` or `torch.float16`."""
    arch: str | int
    """The GPU. Inside a trace it is by default the one that the DSL compiles for."""
    unknown: Sequence[int]
    """A value for each `?`, in order."""
    files: PathName | Sequence[PathName]
    scope: str
    define: Mapping[str, object]
    """Objects or text, by the names that an expression or a file uses."""
    pick: int


def _listed(given: Any) -> list[Any]:
    """Text is one item, and not its characters."""
    if isinstance(given, Iterable) and not isinstance(given, (str, bytes)):
        return list(given)
    return [] if given is None else [given]


def _joined(extents: object, separator: str) -> str | None:
    return None if extents is None else separator.join(map(str, _listed(extents)))


def _input(options: Options) -> tuple[str, ...]:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    dtype = options.get("dtype")
    return (
        *flags(
            dtype=None if dtype is None else type_name(dtype),
            arch=options.get("arch") or traced_architecture(),
            unknown=_listed(options.get("unknown")),
            file=[os.path.abspath(it) for it in _listed(options.get("files"))],
            pick=options.get("pick"),
            **{"in": options.get("scope")},
        ),
        *(f"-D{name}={text(value)}" for name, value in options.get("define", {}).items()),
    )


def _accesses(write: object, read: object) -> list[tuple[str, str]]:
    """Each side with an access, the writes first. A side is one access, or a list of them."""
    return [
        (side, text(access))
        for side, given in (("write", write), ("read", read))
        for access in (given if isinstance(given, (list, tuple)) else [given])
        if access is not None
    ]


def _command(
    name: str, subject: str, accesses: Iterable[tuple[str, str]], *words: tuple[str, ...]
) -> Command:
    sides = (f"--{side}={access}" for side, access in accesses)
    return Command(name, (*sides, *(word for some in words for word in some), "-"), subject)


def _warn(messages: Iterable[str], depth: int) -> None:
    for message in messages:
        warnings.warn(message, CuteVizWarning, stacklevel=depth + 2)


def _reported(result: _R) -> _R:
    _warn((warning.message for warning in result.warnings), depth=2)
    return result


def _window(indices: range | int | None) -> str | int | None:
    if isinstance(indices, range) and indices.step != 1:
        raise ValueError("a window takes every index between its ends, so its step must be 1")
    return f"{indices.start}..{indices.stop}" if isinstance(indices, range) else indices


def show(
    value: object,
    *,
    read: object = None,
    write: object = None,
    rows: range | int | None = None,
    cols: range | int | None = None,
    slices: range | int | None = None,
    cells: str | None = None,
    color_by: str | None = None,
    thread: int | None = None,
    highlight: object = None,
    tile: tuple[int, int] | str | None = None,
    before_after: bool = False,
    title: str | None = None,
    **options: Unpack[Options],
) -> Picture:
    """The picture of a layout, a tensor, a copy or an MMA; or with an access, of its banks.

    `cells` is what the cells say, such as `"bank"`. Inside a trace, where nothing would show the
    result, it is also displayed.
    """
    choices = flags(
        rows=_window(rows),
        cols=_window(cols),
        slices=_window(slices),
        show=cells,
        color_by=color_by,
        thread=thread,
        highlight=None if highlight is None else text(highlight),
        tile=_joined(tile, "x"),
        before_after=before_after,
        title=title,
    )
    given = (text(value), _accesses(write, read), choices, _input(options))
    drawing = _command("svg", *given)
    svg, messages = drawing.text_and_warnings()
    _warn(messages, depth=1)
    picture = Picture(svg, drawing, _command("print", *given))
    if is_tracing():
        picture.display()
    return picture


def info(value: object, **options: Unpack[Options]) -> Info:
    """The size, the injectivity, the widest vector and other facts."""
    given: tuple[str, list[tuple[str, str]], tuple[str, ...]] = (text(value), [], _input(options))
    return _reported(Info(_command("info", *given), lambda _: _command("svg", *given)))


def banks(
    tile: object,
    *,
    read: object = None,
    write: object = None,
    predicated: bool = False,
    **options: Unpack[Options],
) -> Banks:
    """The bank conflicts and the faults of a whole shared tile under its copies.

    An access is a tiled copy, a TMA atom, or text such as `"ldmatrix"`; a list gives several.
    """
    accesses = _accesses(write, read)
    given = (shared_text(tile), accesses, flags(predicated=predicated), _input(options))
    drawing = _command("svg", *given, () if accesses else _BANK_MAP)
    return _reported(Banks(_command("banks", *given), lambda _: drawing))


def solve(
    tile: object,
    *,
    read: object = None,
    write: object = None,
    predicated: bool = False,
    **options: Unpack[Options],
) -> Solved:
    """Layouts of the tile that suit all its accesses, best first, and the best as source."""
    accesses, words = _accesses(write, read), flags(predicated=predicated) + _input(options)

    def drawing(solved: Solved) -> Command:
        following = [
            (side, f"{access.rpartition(' via ')[0]} via {view}" if view else access)
            for (side, access), view in zip(accesses, solved.best.views, strict=True)
        ]
        typed = flags(dtype=solved.dtype if options.get("dtype") is None else None)
        return _command("svg", solved.best.layout, following, words, typed)

    return _reported(Solved(_command("solve", shared_text(tile), accesses, words), drawing))


def verify(
    tile: object,
    *,
    read: object = None,
    write: object = None,
    read_layout: object = None,
    predicated: bool = False,
    gpu: bool = False,
    **options: Unpack[Options],
) -> Verified:
    """Writes the tile and reads it back, simulated or on a GPU, and checks every element."""
    accesses = _accesses(write, read)
    given = (shared_text(tile), accesses, flags(predicated=predicated), _input(options))
    own = flags(read_layout=None if read_layout is None else text(read_layout), gpu=gpu)
    drawing = _command("svg", *given, () if accesses else _BANK_MAP)
    return _reported(Verified(_command("verify", *given, own), lambda _: drawing))


def convert(
    source: object,
    target: object,
    *,
    operand: str | None = None,
    transpose: bool = False,
    tile: tuple[int, int] | str | None = None,
    **options: Unpack[Options],
) -> Converted:
    """What it takes to turn one layout of registers into another.

    Give MMAs and copies themselves, since their live layouts do not tell their tiles. An MMA is its
    accumulator as the source, and as the target its A or the `operand` that is named.
    """
    own = flags(operand=operand, transpose=transpose, tile=_joined(tile, "x"))
    command = Command("convert", (*own, *_input(options), "--", "-", text(target)), text(source))

    def drawing(converted: Converted) -> Command:
        rows, *columns = converted.tile if len(converted.tile) > 1 else (1, *converted.tile)
        layouts = (converted.json[side]["layout"] for side in ("from", "to"))
        return Command("svg", (f"--tile={rows}x{math.prod(columns)}", "--", *layouts))

    return _reported(Converted(command, drawing))


def audit(
    program: object,
    *,
    kernel: str | None = None,
    block: int | Sequence[int] | str | None = None,
    grid: int | Sequence[int] | str | None = None,
    params: Mapping[int, int] | None = None,
    arch: str | int | None = None,
) -> Audited:
    """Every bank conflict of a compiled Triton or DSL kernel, of PTX text, or of a path."""
    words = flags(
        kernel=kernel,
        block=_joined(block, ","),
        grid=_joined(grid, ","),
        param=[f"{index}={value}" for index, value in (params or {}).items()],
        arch=arch,
    )
    source = _ptx_or_path(program)
    is_ptx = isinstance(source, str) and "\n" in source
    # An absolute path cannot be taken for a flag, nor for standard input.
    path, stdin = ("-", str(source)) if is_ptx else (os.path.abspath(source), None)
    drawing = Command("svg", (f"--audit={path}", *words), stdin)
    return _reported(Audited(Command("audit", (*words, path), stdin), lambda _: drawing))


def _ptx_or_path(program: Any) -> PathName:
    if isinstance(program, (str, os.PathLike)):
        return program
    if hasattr(program, "__ptx__"):
        ptx, remedy = program.__ptx__, 'pass options="--keep-ptx" to cute.compile'
    elif hasattr(program, "asm"):
        ptx, remedy = program.asm.get("ptx"), "compile it for an NVIDIA GPU"
    else:
        raise TypeError(
            f"cuteviz cannot audit a {type(program).__name__}: give what cute.compile or a Triton "
            "launch returns, PTX text, or a path"
        )
    if not ptx:
        raise Refusal(f"error: this kernel has kept no PTX\n  = help: {remedy}", "input")
    return str(ptx)
