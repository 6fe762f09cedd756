"""Short labels that tell players apart, for a seat, a legend or a table's heading."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

_WORD = re.compile(r"[^/\\:_\-. ]+[/\\:_\-. ]*|[/\\:_\-. ]+")
_SEPARATORS = "/\\:_-. "
_SAYS_NOTHING = {"checkpoints", "safetensors", "zip", "onnx"}
_PADDING = re.compile(r"(?<=step-)0+(?=\d)")
_MAX_NAME = 400


def short_names(names: Iterable[str], limit: int = 20) -> dict[str, str]:
    """A label of at most `limit` printable characters for each name. Different names get different labels.

    A long name loses first the words that it shares with the others, so `runs/a/checkpoints/step-0064.safetensors`
    becomes `runs/a/…step-64`. The order of `names` does not matter.
    """
    words = {name: _words(name, limit) for name in sorted(set(names))}
    uses = Counter(word for parts in words.values() for word in {part.rstrip(_SEPARATORS) for part in parts})
    labels = {name: _shortened(parts, uses, limit) for name, parts in words.items()}
    counts, taken, numbers = Counter(labels.values()), set(labels.values()), Counter[str]()
    for name, label in labels.items():
        if counts[label] > 1 and label != name:
            while labels[name] in taken:
                numbers[label] += 1
                mark = f" #{numbers[label]}"
                labels[name] = label[: limit - len(mark)] + mark
            taken.add(labels[name])
    return labels


def seat_names(names: Sequence[str]) -> list[str]:
    """A label for each seat. A player that takes several gets their numbers."""
    labels = short_names(names)
    return [labels[name] if names.count(name) == 1 else f"{labels[name]} {seat}" for seat, name in enumerate(names)]


def _words(name: str, limit: int) -> list[str]:
    """Each with the separators that follow it."""
    text = "".join(letter if letter.isprintable() else "?" for letter in name[-_MAX_NAME:]).strip() or "player"
    return _WORD.findall(text if len(text) <= limit else _PADDING.sub("", text))


def _shortened(parts: list[str], uses: Counter[str], limit: int) -> str:
    words, kept = [part.rstrip(_SEPARATORS) for part in parts], list(parts)
    label = "".join(kept)
    for at in sorted(range(len(parts)), key=lambda at: (words[at] not in _SAYS_NOTHING, -uses[words[at]]))[:-1]:
        if len(label) <= limit:
            break
        kept[at] = "" if at == len(parts) - 1 and words[at] in _SAYS_NOTHING else "…"
        label = re.sub("…+", "…", "".join(kept)).rstrip(_SEPARATORS)
    return label if len(label) <= limit else f"{label[: limit // 2]}…{label[limit // 2 + 1 - limit :]}"
