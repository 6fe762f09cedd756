"""A player that reads text and answers in text, such as a language model."""

import asyncio
import inspect
import re
import threading
import warnings
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from schwimmen_agents.players.external.prompt import default_prompt
from schwimmen_env.actions import PASS
from schwimmen_env.errors import InputError, whole_number
from schwimmen_env.players.protocol import checked_batch
from schwimmen_env.render.typed import typed_action
from schwimmen_env.state.view import View, decode
from schwimmen_env.support.arrays import Ints

MAX_WORKERS = 1024
MAX_RETRIES = 10

_KEPT_EXAMPLES = 20
_LONGEST_MOVE = 200
_LABEL = re.compile(r"^(?:my |final )*(?:answer|move|action)\s*:", re.IGNORECASE)
_DECORATION = re.compile(r"[*_`\"'“”.!#()\[\]]")
_LOOP_LOCK = threading.Lock()


@dataclass(frozen=True)
class AnswerCounts:
    """How well a text player's answers could be read."""

    decisions: int = 0
    unreadable: int = 0
    """Answers that named no legal move, repeated attempts included."""
    forced_passes: int = 0
    """Decisions without any readable answer, which were played as a pass."""

    def since(self, earlier: "AnswerCounts") -> "AnswerCounts":
        """What has been added to `earlier`."""
        return AnswerCounts(*(now - vars(earlier)[name] for name, now in vars(self).items()))

    def __str__(self) -> str:
        return (
            f"unreadable answers: {self.unreadable:,}; "
            f"decisions played as a pass for that: {self.forced_passes:,} of {self.decisions:,}"
        )


class Unreadable(NamedTuple):
    """An answer that named no legal move, and why."""

    prompt: str
    answer: str
    reason: str


class TextPlayer:
    """Plays by `ask`, a function from a prompt to an answer. It may be `async`.

    Up to `workers` games are asked at once, on threads. An answer's last line is read as the terminal reads a move. If
    that fails, the player is told why and asked again, `retries` times, and then passes. `prompt` makes the text from
    the seat's `View` and its legal actions.
    """

    def __init__(
        self,
        ask: Callable[[str], str | Awaitable[str | None] | None],
        name: str = "text",
        workers: int = 8,
        retries: int = 1,
        prompt: Callable[[View, tuple[int, ...]], str] = default_prompt,
    ) -> None:
        for role, function in (("ask", ask), ("prompt", prompt)):
            if not callable(function):
                raise InputError(f"{role} must be a function, not {function!r}")
        self.ask, self.name, self.prompt = ask, name, prompt
        self.workers = whole_number("workers", workers, 1, MAX_WORKERS)
        self.retries = whole_number("retries", retries, 0, MAX_RETRIES)
        self.counts = AnswerCounts()
        """Over all that it has played."""
        self.examples: list[Unreadable] = []
        """The first 20 unreadable answers."""

    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        """`(B,)` legal actions. An error in `ask` is raised, and the prompts that still wait are not sent."""
        rows, masks = checked_batch(observations, action_masks)
        views, legal = map(decode, rows), [tuple(np.flatnonzero(mask).tolist()) for mask in masks]
        if self.workers == 1:
            return np.array([self._note(*outcome) for outcome in map(self._decide, views, legal)], np.int64)
        failed = threading.Event()

        def decide(view: View, actions: tuple[int, ...]) -> tuple[int | None, list[Unreadable]]:
            try:
                return (PASS, []) if failed.is_set() else self._decide(view, actions)
            except BaseException:
                failed.set()  # the caller may still be waiting for an earlier, slower answer
                raise

        with ThreadPoolExecutor(self.workers) as pool:
            outcomes = list(pool.map(decide, views, legal))
        return np.array([self._note(*outcome) for outcome in outcomes], np.int64)

    def _decide(self, view: View, legal: tuple[int, ...]) -> tuple[int | None, list[Unreadable]]:
        prompt = first = self.prompt(view, legal)
        failures: list[Unreadable] = []
        for _ in range(1 + self.retries):
            answer = self._answer(prompt)
            try:
                return typed_action(move := _move_in(answer), view, legal), failures
            except InputError as error:
                failures.append(Unreadable(prompt, answer, str(error)))
                prompt = f"{first}\n\nYour answer ended in {move!r}, which could not be played: {error}"
        return None, failures

    def _answer(self, prompt: str) -> str:
        answer = self.ask(prompt)
        if inspect.isawaitable(answer):
            with _LOOP_LOCK:
                loop = _event_loop()
            answer = asyncio.run_coroutine_threadsafe(_awaited(answer), loop).result()
        if answer is not None and not isinstance(answer, str):
            raise InputError(f"ask must return the answer's text, not a {type(answer).__name__}")
        return answer or ""

    def _note(self, action: int | None, failures: list[Unreadable]) -> int:
        before = self.counts
        self.counts = AnswerCounts(
            before.decisions + 1, before.unreadable + len(failures), before.forced_passes + (action is None)
        )
        self.examples += failures[: _KEPT_EXAMPLES - len(self.examples)]
        if action is None and not before.forced_passes:
            warnings.warn(
                f"player {self.name!r} passes where its answer cannot be read. The first time: {failures[-1].reason}",
                stacklevel=2,
            )
        return PASS if action is None else action


def _move_in(answer: str) -> str:
    """The last line with words in it, without Markdown, quotes or a label such as `Answer:`."""
    lines = (_DECORATION.sub(" ", line[:_LONGEST_MOVE]).strip() for line in reversed(answer.splitlines()))
    return _LABEL.sub("", next(filter(None, lines), "")).strip()


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One for good, since an async client is bound to the loop in which it was first used."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _awaited(answer: Awaitable[str | None]) -> str | None:
    return await answer
