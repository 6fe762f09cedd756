"""A player that reads text and answers in text, such as a language model."""

import asyncio
import inspect
import operator
import os
import re
import threading
import warnings
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from pydantic import NonNegativeFloat

from schwimmen_agents.players.external.prompt import default_prompt
from schwimmen_agents.settings import validated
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
_REASONING = re.compile(r"</?(?:think|thinking|thought|reasoning)>", re.IGNORECASE)
_MARKED = re.compile(r"<answer>(.*)</answer>|\\boxed\{(.*)\}", re.IGNORECASE)
_LATEX_SUITS = {r"\clubsuit": "♣", r"\spadesuit": "♠", r"\heartsuit": "♥", r"\diamondsuit": "♦"}
_DECORATION = re.compile(r"</?answer>|\\(?:text|math)[a-z]*|[*_`\"'“”.!#()\[\]{}$\\]", re.IGNORECASE)
_LABEL = re.compile(r"^(?:(?:my |your |final )*(?:answer|move|action)\s*:\s*|two cards to swap:?)+", re.IGNORECASE)
_BUGS = (TypeError, NameError, AttributeError, ImportError, InputError)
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
    the seat's `View` and its legal actions. If `ask` raises, it is called again after each of the `pauses`, in seconds.
    """

    def __init__(
        self,
        ask: Callable[[str], str | Awaitable[str | None] | None],
        name: str = "text",
        workers: int = 8,
        retries: int = 1,
        prompt: Callable[[View, tuple[int, ...]], str] = default_prompt,
        pauses: Sequence[float] = (1, 4, 16, 60),
    ) -> None:
        for role, function in (("ask", ask), ("prompt", prompt)):
            if not callable(function):
                raise InputError(f"{role} must be a function, not {function!r}")
        self.ask, self.name, self.prompt = ask, name, prompt
        self.workers = whole_number("workers", workers, 1, MAX_WORKERS)
        self.retries = whole_number("retries", retries, 0, MAX_RETRIES)
        self.pauses = validated(list[NonNegativeFloat], pauses, "pauses")
        self.counts = AnswerCounts()
        """Over all that it has played."""
        self.examples: list[Unreadable] = []
        """The first 20 unreadable answers."""

    def act(self, observations: ArrayLike, action_masks: ArrayLike) -> Ints:
        """`(B,)` legal actions. After Ctrl-C, or an error that lasts, no further prompt is sent."""
        rows, masks = checked_batch(observations, action_masks)
        stop = threading.Event()
        games = zip(map(decode, rows), (tuple(np.flatnonzero(mask).tolist()) for mask in masks), strict=True)
        if self.workers == 1:
            return np.array([self._note(*self._decide(*game, stop)) for game in games], np.int64)
        # A new thread has none of the caller's context variables, by which `ask` may choose its model.
        jobs = [partial(copy_context().run, self._decide, *game, stop) for game in games]
        with ThreadPoolExecutor(self.workers) as pool:
            try:
                return np.array([self._note(*outcome) for outcome in list(pool.map(operator.call, jobs))], np.int64)
            finally:
                stop.set()

    def _decide(self, view: View, legal: tuple[int, ...], stop: threading.Event) -> tuple[int | None, list[Unreadable]]:
        prompt = first = self.prompt(view, legal)
        failures: list[Unreadable] = []
        while len(failures) <= self.retries and not stop.is_set():
            answer = self._answer(prompt, stop)
            try:
                return typed_action(_move_in(answer), view, legal), failures
            except InputError as error:
                failures.append(Unreadable(prompt, answer, str(error)))
                prompt = f"{first}\n\nYour last answer could not be played: {error}"
        return None, failures

    def _answer(self, prompt: str, stop: threading.Event) -> str:
        for pause in [*self.pauses, None]:
            try:
                return _text(self.ask(prompt))
            except BaseException as error:
                if pause is None or isinstance(error, _BUGS) or not isinstance(error, Exception):
                    stop.set()  # the caller may still be waiting for an earlier, slower answer
                    raise
                warnings.warn(f"player {self.name!r} will ask again after {error!r}", stacklevel=2)
            if stop.wait(pause):
                break
        return ""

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
    """The last line with words in it, without reasoning, markup, quotes or a label such as `Answer:`."""
    tags = _REASONING.findall(answer)
    if tags and "/" not in tags[-1]:
        raise InputError("It was cut off before the reasoning ended.")
    lines = (_bare(line[-_LONGEST_MOVE:]) for line in reversed(_REASONING.split(answer)[-1].splitlines()))
    move = _LABEL.sub("", next(filter(None, lines), "")).strip()
    if len(move) == 1:  # the terminal takes K for a knock, but here it may be the beginning of a card
        raise InputError(f"{move!r} is not a move. Write it out.")
    return move


def _bare(line: str) -> str:
    if marked := _MARKED.search(line):
        line = marked[1] or marked[2] or ""
    for command, suit in _LATEX_SUITS.items():
        line = line.replace(command, suit)
    return " ".join(_DECORATION.sub(" ", line).split())


def _text(answer: str | Awaitable[str | None] | None) -> str:
    """What `ask` returned, once it is there."""
    if inspect.isawaitable(answer):
        with _LOOP_LOCK:
            loop = _event_loop(os.getpid())
        future = asyncio.run_coroutine_threadsafe(_awaited(answer), loop)
        try:
            answer = future.result()
        finally:
            future.cancel()
    if answer is not None and not isinstance(answer, str):
        raise InputError(f"ask must return the answer's text, not a {type(answer).__name__}")
    return answer or ""


@cache
def _event_loop(process: int) -> asyncio.AbstractEventLoop:
    """One for good, since an async client is bound to its first loop. A forked process lacks the loop's thread."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


async def _awaited(answer: Awaitable[str | None]) -> str | None:
    try:
        return await answer
    except RuntimeError as error:
        if re.search("different (event )?loop|inside a task", str(error)):
            raise InputError(
                "its async client belongs to another event loop, such as a notebook's, which stands still while the "
                "games run. Create the client inside ask, or use a client that is not async"
            ) from error
        raise
