"""Draws cards, suits and small shapes with Pillow. Each is drawn large and shrunk, since Pillow does not smooth."""

import math
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from schwimmen_env.cards import SUITS
from schwimmen_env.render.moves import rank_label

CARD_WIDTH, CARD_HEIGHT = 66, 94
PAPER, INK, RED, GOLD = "#fffdf6", "#1d2430", "#c8202f", "#f0c55a"

_BACK, _BACK_LINES = "#27477f", "#5273ae"
_ZOOM = 4
_UNIT = 256
_CROWNS = {
    "J": [(0, 12), (0, 7), (11, 1), (22, 7), (22, 12)],
    "Q": [(2, 12), (0, 4), (7, 7), (11, 0), (15, 7), (22, 4), (20, 12)],
    "K": [(0, 12), (0, 0), (6, 6), (11, 0), (16, 6), (22, 0), (22, 12)],
}


@cache
def font(size: int, is_ascii: bool = True) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The typeface inside Pillow. It has little beyond ASCII, so other text gets matplotlib's, if that is installed."""
    package = None if is_ascii else find_spec("matplotlib")
    file = package and Path(package.origin or "").parent / "mpl-data/fonts/ttf/DejaVuSans.ttf"
    return ImageFont.truetype(file, size) if file and file.exists() else ImageFont.load_default(size)


@cache
def suit_mask(suit: int, size: int) -> Image.Image:
    """A suit's shape, to paste a colour through."""
    mask = Image.new("L", (_UNIT, _UNIT))
    draw = ImageDraw.Draw(mask)

    def fill(points: list[tuple[float, float]]) -> None:
        draw.polygon([(x * _UNIT, y * _UNIT) for x, y in points], fill=255)

    turn = [2 * math.pi * step / 96 for step in range(96)]
    if SUITS[suit] == "H":
        fill(_heart())
    elif SUITS[suit] == "D":
        fill([(0.5 + 0.42 * _pinched(math.cos(at)), 0.5 + 0.5 * _pinched(math.sin(at))) for at in turn])
    elif SUITS[suit] == "S":
        fill([(0.04 + 0.92 * x, 0.84 * (0.98 - y)) for x, y in _heart()])
    else:
        for x, y, radius in ((0.5, 0.24, 0.23), (0.24, 0.58, 0.23), (0.76, 0.58, 0.23), (0.5, 0.5, 0.14)):
            fill([(x + radius * math.cos(at), y + radius * math.sin(at)) for at in turn])
    if SUITS[suit] in "CS":
        fill([(0.47, 0.55), (0.53, 0.55), (0.56, 0.85), (0.67, 1), (0.33, 1), (0.44, 0.85)])
    return mask.resize((size, size), Image.Resampling.LANCZOS)


def _heart() -> list[tuple[float, float]]:
    """Two round lobes, and their tangents down to the tip."""
    arc = [math.radians(degrees) for degrees in range(-25, -223, -6)]
    left = [(0.26 + 0.26 * math.cos(at), 0.3 + 0.26 * math.sin(at)) for at in arc]
    return [*left, (0.5, 0.98), *((1 - x, y) for x, y in reversed(left))]


def _pinched(value: float) -> float:
    return math.copysign(abs(value) ** 2.3, value)


@lru_cache(maxsize=256)
def rounded(width: int, height: int, radius: int, fill: str, outline: str | None = None, line: int = 2) -> Image.Image:
    """A smooth rounded rectangle on nothing."""
    shape = Image.new("RGBA", (width * _ZOOM, height * _ZOOM))
    box = (0, 0, shape.width - 1, shape.height - 1)
    ImageDraw.Draw(shape).rounded_rectangle(box, radius * _ZOOM, fill, outline, line * _ZOOM)
    return shape.reduce(_ZOOM)


@cache
def card_image(card: int | None) -> Image.Image:
    """A card's face, or for `None` its back."""
    image = Image.new("RGBA", (CARD_WIDTH * _ZOOM, CARD_HEIGHT * _ZOOM))
    ImageDraw.Draw(image).rounded_rectangle((0, 0, image.width - 1, image.height - 1), 7 * _ZOOM, PAPER, "#c9c4b4", 3)
    if card is None:
        _draw_back(image)
    else:
        _draw_face(image, card)
    return image.reduce(_ZOOM)


def _draw_face(image: Image.Image, card: int) -> None:
    suit, rank = card // 8, rank_label(card)
    colour = RED if SUITS[suit] in "HD" else INK
    draw = ImageDraw.Draw(image)
    draw.text((7 * _ZOOM, 28 * _ZOOM), rank, colour, font(27 * _ZOOM), "ls", stroke_width=2)
    image.paste(colour, (45 * _ZOOM, 11 * _ZOOM), suit_mask(suit, 14 * _ZOOM))
    size, top = (30, 55) if rank in _CROWNS else (44, 40) if rank == "A" else (36, 45)
    image.paste(colour, ((CARD_WIDTH - size) * _ZOOM // 2, top * _ZOOM), suit_mask(suit, size * _ZOOM))
    if rank in _CROWNS:
        draw.polygon([((22 + x) * _ZOOM, (39 + y) * _ZOOM) for x, y in _CROWNS[rank]], "#d9a427")


def _draw_back(image: Image.Image) -> None:
    """Waves, for the swimmers."""
    margin = 4 * _ZOOM
    water = Image.new("RGB", (image.width - 2 * margin, image.height - 2 * margin), _BACK)
    for level in range(5 * _ZOOM, water.height, 9 * _ZOOM):
        wave = [(x, level + 2 * _ZOOM * math.sin(x / (3 * _ZOOM))) for x in range(0, water.width + _ZOOM, _ZOOM)]
        ImageDraw.Draw(water).line(wave, _BACK_LINES, 6, "curve")
    image.paste(water, (margin, margin), rounded(water.width, water.height, 4 * _ZOOM, "white"))
