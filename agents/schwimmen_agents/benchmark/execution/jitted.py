"""What an algorithm needs whose jitted loop steps the environment from a JAX callback, where it is also scored."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

from schwimmen_agents.benchmark.execution.metered_env import BudgetSpent


@contextmanager
def awaiting_jax(algorithm: Any) -> Iterator[None]:
    """Within the block, setting an attribute of the algorithm waits until JAX has computed the value.

    A jitted call can return before it has run. If its weights were stored at once, scoring them from within that
    call would wait for ever, and a call that went past the budget would leave no weights at all.
    """
    if (jax := sys.modules.get("jax")) is None:
        yield
        return
    store: Any = type(algorithm).__setattr__

    def store_when_computed(owner: Any, name: str, value: Any) -> None:
        jax.block_until_ready(value)
        store(owner, name, value)

    logging.getLogger("jax._src.callback").addFilter(_is_a_fault)
    try:
        with mock.patch.object(type(algorithm), "__setattr__", store_when_computed):
            yield
        jax.effects_barrier()
    finally:
        jax._src.dispatch.runtime_tokens.clear()  # or the worker's next run would get this one's error


def _is_a_fault(record: logging.LogRecord) -> bool:
    """JAX logs the traceback of whatever ends a callback, a spent budget too."""
    return BudgetSpent not in (record.exc_info or ())
