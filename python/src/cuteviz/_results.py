"""The command's answers. Each field of its JSON is an attribute."""

from __future__ import annotations

import functools
import html
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from ._command import Command, Refusal


class Record:
    """A JSON object. The fields that are declared are those that most programs need."""

    _parts: ClassVar[dict[str, type[Record]]] = {}

    def __init__(self, fields: dict[str, Any]) -> None:
        self.json = fields
        for name, value in fields.items():
            vars(self)[name] = _converted(value, self._parts.get(name, Record))

    def __repr__(self) -> str:
        plain = (item for item in self.json.items() if not isinstance(item[1], (list, dict)))
        return f"{type(self).__name__}({', '.join(f'{key}={it!r}' for key, it in plain)})"


def _converted(value: Any, kind: type[Record]) -> Any:
    if isinstance(value, list):
        return [_converted(item, kind) for item in value]
    return kind(value) if isinstance(value, dict) else value


class Message(Record):
    """A fault or a warning."""

    kind: str
    message: str


class Cost(Record):
    conflicts: int
    wavefronts: int
    worst_ways: int


class Access(Cost):
    access: str
    instruction: str
    width: int
    threads: int
    notes: list[str]


class Solution(Cost):
    layout: str
    ok: bool
    kind: str
    bytes: int
    views: list[str | None]


class Source(Record):
    unit: str
    alignment: int | None
    layout: str
    cpp: str
    python: str


class Site(Record):
    number: int
    instruction: str
    verdict: str
    worst_ways: int | None
    conflicts: int | None
    wavefronts: int | None
    source: str | None


class Kernel(Record):
    _parts: ClassVar = {"sites": Site, "faults": Message}
    name: str
    sites: list[Site]
    faults: list[Message]


class Drawn:
    """What has a text for terminals and a picture for notebooks."""

    _describing: Command
    _drawing: Callable[[], Command]

    @functools.cached_property
    def text(self) -> str:
        """What the command prints. It is run again for this."""
        return self._again(self._describing)

    @functools.cached_property
    def svg(self) -> str:
        return self._again(self._drawing())

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the picture as the name says: .png, .pdf or .tex, and otherwise SVG."""
        drawing = self._drawing()
        words = (f"--output={Path(path).absolute()}", *drawing.words)
        self._again(Command(drawing.name, words, drawing.stdin))

    def _is_current(self) -> bool:
        raise NotImplementedError

    def _again(self, command: Command) -> str:
        # Only the command knows which files it reads, so it is asked the first question again.
        if not self._is_current():
            raise Refusal(
                "error: a file has changed since this result was made\n  = help: ask again", "file"
            )
        return command.text()

    def display(self) -> None:
        """Draws it now: in a notebook as a picture, and elsewhere as text."""
        ipython = sys.modules.get("IPython")
        if ipython is not None and hasattr(ipython.get_ipython(), "kernel"):
            sys.modules["IPython.display"].display(self)
        else:
            print(self)

    def __str__(self) -> str:
        return self.text.rstrip("\n")

    def _repr_svg_(self) -> str | None:
        # Some answers have no picture, as when nothing has lanes.
        try:
            return self.svg
        except Refusal:
            return None


class Picture(Drawn):
    def __init__(self, svg: str, drawing: Command, describing: Command) -> None:
        vars(self)["svg"] = svg
        self._describing, self._drawing = describing, lambda: drawing

    def _is_current(self) -> bool:
        return self._drawing().text() == self.svg

    def __repr__(self) -> str:
        return f"<Picture of {(self._describing.stdin or 'a file').splitlines()[0]}>"


def _repeatable(value: object) -> object:
    """Without what a card has timed."""
    if isinstance(value, dict):
        timed = ("measured_", "disagreements")
        return {name: _repeatable(it) for name, it in value.items() if not name.startswith(timed)}
    return list(map(_repeatable, value)) if isinstance(value, list) else value


class Result(Record, Drawn):
    _parts: ClassVar[dict[str, type[Record]]] = {"warnings": Message, "faults": Message}
    warnings: list[Message]

    def __init__(self, command: Command, drawing: Callable[[Any], Command]) -> None:
        super().__init__(command.json())
        self._describing, self._drawing = command, functools.partial(drawing, self)

    def _is_current(self) -> bool:
        return _repeatable(self._describing.json()) == _repeatable(self.json)

    def _summary(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        """One line, which pytest shows whole beside a failed assertion."""
        return f"<{type(self).__name__}: {self._summary()}>"

    def _repr_html_(self) -> str:
        warnings = "".join(f"<div>warning: {html.escape(it.message)}</div>" for it in self.warnings)
        return (
            f"<div><b>{html.escape(self._summary())}</b></div>{warnings}"
            f'<div style="overflow-x:auto">{self._repr_svg_() or ""}</div>'
            f"<details><summary>Report</summary><pre>{html.escape(self.text)}</pre></details>"
        )


class Verdict(Result):
    """True if it is ok, so that an assertion cannot pass for want of `.ok`."""

    ok: bool

    def __bool__(self) -> bool:
        return self.ok


def _ways(cost: Cost | Banks) -> str:
    if cost.wavefronts == 0:
        return "no lanes to conflict"
    if cost.conflicts == 0:
        return "conflict-free"
    ideal = cost.wavefronts - cost.conflicts
    return f"{cost.worst_ways}-way conflict, {cost.wavefronts} wavefronts where {ideal} would do"


def _after_faults(faults: list[Message], counted: str) -> str:
    return f"not ok: {faults[0].message}" if faults else counted


class Info(Result):
    layout: str
    size: int | None
    cosize: int | None
    injective: bool | None
    widest_vector: int | None

    def _summary(self) -> str:
        return self.layout


class Banks(Verdict):
    _parts: ClassVar = {**Result._parts, "accesses": Access}
    conflicts: int
    wavefronts: int
    worst_ways: int
    faults: list[Message]
    assumed_alignment: int | None
    accesses: list[Access]

    def _summary(self) -> str:
        worst = max(self.accesses, key=lambda it: it.conflicts, default=None)
        if worst is None:
            return _after_faults(self.faults, "no instruction moves single elements of this type")
        place = f"access {self.accesses.index(worst) + 1} of {len(self.accesses)}"
        culprit = f", most in {place} ({worst.instruction})" if worst.conflicts else ""
        return _after_faults(self.faults, ("ok, " if self.ok else "") + _ways(self) + culprit)


class Solved(Verdict):
    _parts: ClassVar = {**Result._parts, "solutions": Solution, "source": Source, "before": Cost}
    faults: list[Message]
    dtype: str
    before: Cost | None
    solutions: list[Solution]
    source: list[Source]

    @property
    def best(self) -> Solution:
        return self.solutions[0]

    def _summary(self) -> str:
        return _after_faults(self.faults, f"{_ways(self.best)} with {self.best.layout}")


class Verified(Verdict):
    backend: str
    device: str | None
    mismatches: int
    elements: int
    faults: list[Message]

    def _summary(self) -> str:
        where = f"on {self.device}" if self.device else "in a simulation on the CPU"
        counted = f"{self.mismatches} of {self.elements} elements are wrong {where}"
        return _after_faults(self.faults, f"{self.json['verdict']}: {counted}")


class Reordering(Record):
    operand: str
    order: list[int]
    free: bool


class Converted(Result):
    _parts: ClassVar = {**Result._parts, "k_permutation": Reordering}
    kind: str
    free: bool
    tile: list[int]
    permutation: list[int] | None
    sources: list[list[list[int]]]
    k_permutation: Reordering | None
    shared: Record | None

    def __bool__(self) -> bool:
        """True if it is free, so that an assertion cannot pass for want of `.free`."""
        return self.free

    def _summary(self) -> str:
        return self.kind + (", free" if self.free else "")


class Audited(Verdict):
    _parts: ClassVar = {**Result._parts, "kernels": Kernel}
    verdict: str
    kernels: list[Kernel]

    @property
    def sites(self) -> list[Site]:
        return [site for kernel in self.kernels for site in kernel.sites]

    def _summary(self) -> str:
        place = None if self.ok or not self.sites else self.sites[0].json["place"]
        return self.verdict + (f", first at {place['file']}:{place['line']}" if place else "")
