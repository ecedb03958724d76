"""Runs the `cute-viz` command: with no shell, and with each value joined to its flag."""

from __future__ import annotations

import functools
import json
import shutil
import subprocess
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

_NAMES = ("cute-viz", "cute-viz.exe")
_ANSWERED, _REFUSED = (0, 1), (2, 3)


class Refusal(Exception):
    """The input is wrong, or does not decide the answer. `str()` gives the whole diagnostic."""

    def __init__(self, diagnostic: str, kind: str | None = None) -> None:
        super().__init__(diagnostic)
        self.kind = kind
        """As in the command's JSON, such as `misaligned`. A picture's refusal has none."""


class CuteVizWarning(UserWarning):
    """The answer stands, but rests on something that you may not mean."""


@functools.cache
def executable() -> Path:
    """The command that was installed with this package, or else the one on the path."""
    try:
        installed = metadata.files("cuteviz") or []
    except metadata.PackageNotFoundError:
        installed = []
    own = [Path(str(file.locate())) for file in installed if file.name in _NAMES]
    found = next((path for path in own if path.is_file()), None) or shutil.which(_NAMES[0])
    if found is None:
        raise FileNotFoundError("the command cute-viz is missing: install cuteviz from its wheel")
    return Path(found)


def flags(**values: object) -> tuple[str, ...]:
    """`--name=value` for each value or item of a list; `--name` for True; nothing for None."""
    words = []
    for name, given in values.items():
        flag = "--" + name.replace("_", "-")
        for value in given if isinstance(given, list) else [given]:
            if value is not None and value is not False:
                words.append(flag if value is True else f"{flag}={value}")
    return tuple(words)


@dataclass(frozen=True)
class Command:
    """All of it is text, so it can be run after the objects that it came from are gone."""

    name: str
    words: tuple[str, ...]
    stdin: str | None = None
    """The expression or the PTX."""

    def text(self) -> str:
        return self.text_and_warnings()[0]

    def text_and_warnings(self) -> tuple[str, list[str]]:
        done = self._run()
        if done.returncode in _REFUSED:
            raise Refusal(done.stderr.strip())
        lines = done.stderr.splitlines()
        return done.stdout, [it.removeprefix("warning: ") for it in lines if it[:8] == "warning:"]

    def json(self) -> dict[str, Any]:
        done = self._run("--json")
        answer: dict[str, Any] = json.loads(done.stdout)
        if done.returncode in _REFUSED:
            raise Refusal(done.stderr.strip(), answer["error"]["kind"])
        return answer

    def _run(self, *more: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [executable(), self.name, "--color=never", *more, *self.words],
            input=self.stdin or "",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if done.returncode not in _ANSWERED + _REFUSED:
            raise RuntimeError(f"cute-viz ended with status {done.returncode}\n{done.stderr}")
        return done
