"""A scene as a picture, and a record as a GIF. Needs no display and no installed font."""

import io
import re
from collections.abc import Iterable
from functools import cache
from itertools import islice

from PIL import Image, ImageDraw, ImageOps

from schwimmen_env.cards import SUIT_SYMBOLS
from schwimmen_env.errors import InputError
from schwimmen_env.records import Record
from schwimmen_env.render.card_art import CARD_HEIGHT, CARD_WIDTH, GOLD, INK, RED, card_image, font, rounded, suit_mask
from schwimmen_env.render.scene import Scene, SeatScene, open_scene, record_scenes
from schwimmen_env.support.arrays import Ints
from schwimmen_env.support.files import FilePath, write_whole

WIDTH, HEIGHT = 960, 640
MAX_GIF_FRAMES = 1000

_ROOM, _FELT_MIDDLE, _FELT_EDGE, _RIM = "#10171b", "#238060", "#0f4a39", "#5b3d26"
_PLATE, _LIGHT, _DIM, _WATER = "#0c2b23", "#f4f1e6", "#b5d3c5", "#2f7fc4"
_FELT_HEIGHT = HEIGHT - 48
_TOP, _MIDDLE, _BOTTOM = 30, 222, 410
_GAP = 6
_SEAT_WIDTH = 3 * CARD_WIDTH + 2 * _GAP
_MOVE_MILLISECONDS, _SHOWDOWN_MILLISECONDS = 1200, 3500


def picture(scene: Scene) -> Image.Image:
    """An RGB image of WIDTH by HEIGHT. The viewer, or else seat 0, sits at the bottom."""
    image = _empty_table().copy()
    _draw_middle(image, scene)
    for offset, (x, y) in enumerate(_places(len(scene.seats))):
        seat = ((scene.viewer or 0) + offset) % len(scene.seats)
        _draw_seat(image, scene, seat, x - _SEAT_WIDTH // 2, y)
    _write(image, 24, HEIGHT - 25, f"Round {scene.round}", 18, GOLD, "l")
    _write(image, WIDTH // 2, HEIGHT - 25, " ".join(scene.verdict or scene.news), 18, _LIGHT, max_width=WIDTH - 240)
    return image


def png(game: Ints) -> bytes:
    """What a notebook shows of a game: all cards open, and in few colours, since the notebook's file stores it."""
    image, file = picture(open_scene(game)), io.BytesIO()
    image.quantize(palette=_palette(image), dither=Image.Dither.NONE).save(file, "PNG")
    return file.getvalue()


def write_gif(path: FilePath, record: Record, viewer: int | None = None, only_round: int | None = None) -> int:
    """Save a game, or one round of it (from 1), with a frame for each position. Returns their number."""
    scenes = [scene for scene, _, _ in islice(record_scenes(record, viewer, only_round), MAX_GIF_FRAMES + 1)]
    if len(scenes) > MAX_GIF_FRAMES:
        raise InputError(f"a GIF holds up to {MAX_GIF_FRAMES:,} positions, and this game has more: pick one round")
    # One palette for all frames lets the file hold only what changes.
    palette = _palette(picture(scenes[-1]))
    gif = io.BytesIO()
    frames = (picture(scene).quantize(palette=palette, dither=Image.Dither.NONE) for scene in scenes)
    durations = [_SHOWDOWN_MILLISECONDS if scene.verdict else _MOVE_MILLISECONDS for scene in scenes]
    next(frames).save(gif, "GIF", save_all=True, append_images=frames, duration=durations, loop=0)
    write_whole(path, gif.getvalue())
    return len(scenes)


def _palette(sample: Image.Image) -> Image.Image:
    """The colours of a frame, and those that other frames may need."""
    sheet = Image.new("RGB", (WIDTH, HEIGHT + CARD_HEIGHT), _PLATE)
    sheet.paste(sample)
    cards = map(card_image, (None, 6, 14, 22, 30))
    swatches = (rounded(CARD_WIDTH, CARD_HEIGHT, 30, colour) for colour in (GOLD, RED, _WATER, _LIGHT, _DIM))
    for slot, sprite in enumerate((*cards, *swatches)):
        _stamp(sheet, sprite, slot * CARD_WIDTH, HEIGHT)
    # The felt gets shades of its own, or it would show rings. One entry stays free for "unchanged".
    parts = (sheet.quantize(215, Image.Quantize.MAXCOVERAGE, kmeans=2), _empty_table().quantize(40))
    palette = Image.new("P", (1, 1))
    palette.putpalette([value for part in parts for value in part.getpalette() or ()])
    return palette


@cache
def _empty_table() -> Image.Image:
    image = Image.new("RGB", (WIDTH, HEIGHT), _ROOM)
    _stamp(image, rounded(WIDTH - 8, _FELT_HEIGHT - 4, 52, _RIM), 4, 4)
    size = (WIDTH - 26, _FELT_HEIGHT - 22)
    felt = ImageOps.colorize(Image.radial_gradient("L").resize(size), _FELT_MIDDLE, _FELT_EDGE)
    image.paste(felt, (13, 13), rounded(*size, 44, "white"))
    return image


def _places(num_players: int) -> list[tuple[int, int]]:
    """The top centre of each seat, clockwise from the bottom."""
    left = [(222, _BOTTOM), (140, _MIDDLE)][2 - (num_players >= 4) - (num_players >= 7) :]
    across = num_players - 1 - 2 * len(left)
    spacing = 222 if across == 4 else 290
    top = [(WIDTH // 2 + spacing * (2 * slot + 1 - across) // 2, _TOP) for slot in range(across)]
    return [(WIDTH // 2, _BOTTOM), *left, *top, *((WIDTH - x, y) for x, y in reversed(left))]


def _draw_middle(image: Image.Image, scene: Scene) -> None:
    left, top = WIDTH // 2 - _SEAT_WIDTH // 2, _MIDDLE + 22
    _stamp(image, rounded(_SEAT_WIDTH + 24, CARD_HEIGHT + 24, 16, "#00000026", "#ffffff40", 1), left - 12, top - 12)
    _draw_cards(image, scene.table, left, top, scene.last_move.laid if scene.last_move else [])
    label = "middle" if scene.phase == "dealers_choice" else "table"
    _write(image, WIDTH // 2, top + CARD_HEIGHT + 25, label, 14, _DIM)
    stock = left - CARD_WIDTH - 36
    for layer in range((scene.stock + 7) // 8):
        _stamp(image, card_image(None), stock - 2 * layer, top - 2 * layer)
    _write(image, stock + CARD_WIDTH // 2, top + CARD_HEIGHT + 25, f"stock {scene.stock}", 14, _DIM)


def _draw_cards(image: Image.Image, cards: Iterable[int | None], left: int, top: int, marked: list[int]) -> None:
    for slot, card in enumerate(cards):
        x = left + slot * (CARD_WIDTH + _GAP)
        if card in marked:
            _stamp(image, rounded(CARD_WIDTH + 6, CARD_HEIGHT + 6, 10, GOLD), x - 3, top - 3)
        else:
            _stamp(image, rounded(CARD_WIDTH + 2, CARD_HEIGHT + 2, 8, "#00000048"), x - 1, top + 1)
        _stamp(image, card_image(card), x, top)


def _draw_seat(image: Image.Image, scene: Scene, index: int, left: int, top: int) -> None:
    seat = scene.seats[index]
    _draw_cards(image, seat.cards, left, top, scene.last_move.took if scene.last_move else [])
    top += CARD_HEIGHT + 8
    outline = RED if seat.loses else GOLD if index == scene.to_move or seat.wins else None
    _stamp(image, rounded(_SEAT_WIDTH, 56, 12, _PLATE, outline), left, top)
    _write(image, left + 12, top + 17, seat.name, 17, _LIGHT if seat.in_play else _DIM, "l", max_width=_SEAT_WIDTH - 70)
    if seat.score is not None:
        _write(image, left + _SEAT_WIDTH - 12, top + 17, f"{seat.score:g}", 21, GOLD, "r")
    if seat.is_dealer:
        _stamp(image, rounded(22, 22, 11, _LIGHT, INK, 1), left - 10, top - 12)
        _write(image, left + 1, top - 1, "D", 13, INK)
    used = _draw_tokens(image, seat, left + 12, top + 40) if scene.is_match else 0
    note = "wins" if seat.wins else "loses" if seat.loses else "knocked" if seat.knocked else seat.last_move
    colour = "#ff9d94" if seat.loses else GOLD if seat.knocked or seat.wins else _DIM
    _write(image, left + _SEAT_WIDTH - 12, top + 40, note, 14, colour, "r", max_width=_SEAT_WIDTH - 30 - used)


def _draw_tokens(image: Image.Image, seat: SeatScene, left: int, y: int) -> int:
    """Returns the width that they take."""
    if not seat.tokens:
        _stamp(image, rounded(76, 19, 9, _WATER if seat.in_play else "#3c4a47"), left, y - 10)
        _write(image, left + 38, y - 1, "swimming" if seat.in_play else "out", 13, _LIGHT)
        return 76
    pitch = min(18, 72 // seat.tokens)
    for token in range(seat.tokens):
        _stamp(image, rounded(15, 15, 7, GOLD, "#a87d1c"), left + pitch * token, y - 8)
    return pitch * seat.tokens


def _stamp(image: Image.Image, sprite: Image.Image, x: int, y: int) -> None:
    image.paste(sprite, (x, y), sprite)


def _write(
    image: Image.Image, x: int, y: int, text: str, size: int, colour: str, align: str = "m", max_width: int = WIDTH
) -> None:
    """One line with our own suit symbols, shrunk to fit `max_width`. `align` is `l`, `m` or `r`."""
    pieces = [piece for piece in re.split(f"([{SUIT_SYMBOLS}])", text) if piece]
    face = font(size, all(piece.isascii() or piece in SUIT_SYMBOLS for piece in pieces))
    widths = [0.85 * size if piece in SUIT_SYMBOLS else face.getlength(piece) for piece in pieces]
    if sum(widths) > max_width:
        smaller = (text, size - 1) if size > 11 else (text[:-5] + "...", size)
        return _write(image, x, y, *smaller, colour, align, max_width)
    at = x - sum(widths) * "lmr".index(align) / 2
    for piece, width in zip(pieces, widths, strict=True):
        if piece in SUIT_SYMBOLS:
            mask = suit_mask(SUIT_SYMBOLS.index(piece), round(0.75 * size))
            image.paste("#ff8078" if piece in "♥♦" else colour, (round(at + 1), y - mask.height // 2), mask)
        else:
            ImageDraw.Draw(image).text((round(at), y), piece, colour, face, "lm")
        at += width
    return None
