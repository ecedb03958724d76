"""From live objects to the text that the command reads. No library is imported for it."""

from __future__ import annotations

import sys
from typing import Any

from ._command import Refusal


def text(value: object) -> str:
    """What `cute-viz` reads for a layout, a tensor, a copy, an MMA, a type, or a tuple of such.

    The DSL's objects live only as long as their trace. Call this there to keep one for later.
    """
    if isinstance(value, str):
        return value
    if value is None:
        return "_"
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, tuple):
        return "(" + ",".join(map(text, value)) + ("," if len(value) == 1 else "") + ")"
    libraries = _libraries(value)
    if "pycute" in libraries:
        return repr(value)
    if "tensor_layouts" in libraries:
        return str(value)
    if "cutlass" in libraries:
        return _of_dsl(value)
    raise TypeError(
        f"cuteviz cannot read a {type(value).__name__}: give text, or an object of the CuTe DSL, "
        "pycute or tensor-layouts"
    )


def shared_text(tile: Any) -> str:
    """The same for a tile of shared memory. A kernel's tensor says which memory it is in."""
    spelled = text(tile)
    is_live = "cutlass" in _libraries(tile) and spelled.startswith("tensor<ptr<")
    # A kernel's generic pointer may lead to shared memory, and the host's cannot.
    others = ("gmem", "rmem", "generic") if _is_argument(tile) else ("gmem", "rmem")
    if is_live and (space := tile.memspace.name) in others:
        raise Refusal(
            f"error: this tensor is in {space}, and only shared memory has banks\n"
            "  = help: give the shared tile, or this one's `.layout` to judge it as shared",
            "input",
        )
    return spelled


def via(access: object, layout: object) -> str:
    """An access that sees the tile's memory through another layout, such as a transposed view."""
    return f"{text(access)} via {text(layout)}"


def type_name(dtype: object) -> str:
    """The DSL's and NumPy's types are classes; PyTorch's and Triton's print their names."""
    return dtype.__name__ if isinstance(dtype, type) else str(dtype)


def _libraries(value: object) -> set[str]:
    return {part for kind in type(value).__mro__ for part in kind.__module__.split(".")}


def is_tracing() -> bool:
    """Whether the caller is inside `@cute.jit` or `@cute.kernel`."""
    ir = sys.modules.get("cutlass._mlir.ir")
    try:
        return ir is not None and ir.Context.current is not None
    except ValueError:
        return False


def traced_architecture() -> str | None:
    """The GPU that the current trace compiles for."""
    if not is_tracing():
        return None
    name: str = sys.modules["cutlass.cutlass_dsl"].CuTeDSL._get_dsl().get_arch_enum().name
    return name


def _of_dsl(value: Any) -> str:
    cute = sys.modules["cutlass.cute"]
    if isinstance(value, type):
        return type_name(value)
    if _is_argument(value):
        return _of_argument(value)
    # Printing an object whose trace has ended can crash the interpreter.
    if not is_tracing():
        raise Refusal(
            f"error: this {type(value).__name__} has outlived its trace\n"
            "  = help: call cuteviz inside the @cute.jit function, or keep cuteviz.text(x) there",
            "input",
        )
    if isinstance(value, cute.Atom):
        # Only the type names the instruction. In a kernel the thread is not known.
        thread = getattr(value, "thr_idx", None)
        return f"{value.type}.get_slice({thread})" if isinstance(thread, int) else str(value.type)
    if isinstance(value, cute.Swizzle):
        return str(value.type)
    if isinstance(value, cute.Tensor) and not isinstance(
        value.iterator, (cute.Pointer, tuple, int)
    ):
        # A fragment of descriptors prints the operation that made it.
        return str(value.layout)
    maker = getattr(getattr(value, "value", None), "owner", None)
    if isinstance(value, cute.ComposedLayout) and getattr(maker, "name", "") == "cute.get_layout":
        # A swizzle that a tensor has in its layout acts on elements, which `Sw` says.
        return str(value).replace("S<", "Sw<")
    return str(value)


def _is_argument(value: object) -> bool:
    """Whether it is a tensor from `from_dlpack`, or a fake one."""
    is_of_host = type(value).__module__ == "cutlass.cute.runtime"
    return is_of_host and isinstance(value, sys.modules["cutlass.cute"].Tensor)


def _of_argument(tensor: Any) -> str:
    layout = f"{_of_sizes(tensor.shape)}:{_of_sizes(tensor.stride)}"
    alignment = getattr(tensor, "_assumed_align", None)
    promise = f", align<{alignment}>" if alignment else ""
    pointer = f"ptr<{type_name(tensor.element_type)}, {tensor.memspace.name}{promise}>"
    return f"tensor<{pointer} o {layout}>"


def _of_sizes(sizes: object) -> str:
    if isinstance(sizes, tuple):
        return "(" + ",".join(map(_of_sizes, sizes)) + ")"
    return str(sizes)
