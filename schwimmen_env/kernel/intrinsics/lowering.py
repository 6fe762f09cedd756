"""Gives a plain Python function a compiled form in LLVM's terms, for the few things that Numba cannot express."""

import inspect
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable


def compiled_form(function: Callable[..., Any], returns: Any, *takes: Any) -> Callable[[Any], Any]:
    """Register the decorated LLVM emitter for `function`. Integers arrive as int64, and rows as byte pointers."""

    def typer(*given: Any) -> Any:
        fits = all(
            isinstance(type_, kind) and getattr(type_, "layout", "C") == "C"
            for type_, kind in zip(given, takes, strict=True)
        )
        return returns if fits else None

    typer.pysig = inspect.signature(function)  # type: ignore[attr-defined]

    def register(emit: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            arguments = [
                builder.bitcast(context.make_array(type_)(context, builder, value).data, ir.IntType(8).as_pointer())
                if isinstance(type_, types.Array)
                else context.cast(builder, value, type_, types.int64)
                for type_, value in zip(signature.args, values, strict=True)
            ]
            result = emit(builder, *arguments)
            return context.get_dummy_value() if returns is types.none else result

        type_callable(function)(lambda context: typer)
        lower_builtin(function, *takes)(lower)
        return emit

    return register
