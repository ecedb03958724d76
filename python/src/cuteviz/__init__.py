"""See, de-conflict and verify NVIDIA CuTe layouts.

The functions take text, the CuTe DSL's live objects, and the layouts of pycute and tensor-layouts.

    assert cuteviz.banks(sA, write=g2s_copy, read=s2r_copy).ok
"""

from ._command import CuteVizWarning, Refusal
from ._questions import Options, audit, banks, convert, info, show, solve, verify
from ._results import Audited, Banks, Converted, Info, Picture, Solved, Verified
from ._text import text, via

__all__ = [
    "Audited",
    "Banks",
    "Converted",
    "CuteVizWarning",
    "Info",
    "Options",
    "Picture",
    "Refusal",
    "Solved",
    "Verified",
    "audit",
    "banks",
    "convert",
    "info",
    "show",
    "solve",
    "text",
    "verify",
    "via",
]
