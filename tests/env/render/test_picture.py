from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from PIL import Image

from recorded import FIXTURE, one_round, played, saved
from schwimmen_agents.cli import main
from schwimmen_env import KNOCK, PASS, InputError
from schwimmen_env.render import card_art
from schwimmen_env.render import picture as pictures
from schwimmen_env.render.card_art import card_image
from schwimmen_env.render.scene import record_scenes


def test_gymnasium_accepts_the_rendering():
    check_env(gymnasium.make("schwimmen_env:Schwimmen-v0", render_mode="rgb_array").unwrapped, skip_close_check=True)


def test_an_episode_gives_a_new_frame_for_each_step():
    env = gymnasium.make("schwimmen_env:Schwimmen-v0", num_players=2, render_mode="rgb_array_list")
    env.reset(seed=0)
    env.step(9)
    before, after = env.render()
    assert (before.shape, before.dtype) == ((640, 960, 3), np.uint8)
    assert (before != after).any()


def test_no_two_cards_look_alike():
    assert len({card_image(card).tobytes() for card in (None, *range(32))}) == 33


@pytest.mark.parametrize("seats", range(2, 10))
def test_every_card_in_play_lies_uncovered(seats):
    scene = next(record_scenes(played(seats=seats, episode="round")))[0]
    pixels = np.array(pictures.picture(scene)).tobytes()
    for card in [*scene.table, *(card for seat in scene.seats for card in seat.cards)]:
        rows = np.array(card_image(card).convert("RGB"))[10:80:7, 4:-4]
        assert all(row.tobytes() in pixels for row in rows)


def test_letters_beyond_ascii_are_drawn_and_without_matplotlib_the_rest_is(monkeypatch):
    def pictures_of(*names):
        games = (replace(one_round("AH", []), players=[name, "b"]) for name in names)
        return {pictures.picture(next(record_scenes(game))[0]).tobytes() for game in games}

    assert len(pictures_of("ü", "ö", "Ж", "Я")) == 4
    monkeypatch.setattr(card_art, "find_spec", lambda name: None)
    monkeypatch.setattr(pictures, "font", card_art.font.__wrapped__)
    assert len(pictures_of("aЖ", "bЖ")) == 2


def gif_frames(tmp_path, top, *flags):
    record = saved(tmp_path / "game.jsonl", one_round(top, [PASS, KNOCK, PASS]))
    assert main(["replay", str(record), "--gif", str(tmp_path / "game.gif"), *flags]) == 0
    with Image.open(tmp_path / "game.gif") as gif:
        return [np.array(gif.seek(index) or gif.convert("RGB"), int) for index in range(gif.n_frames)]


def test_a_gif_has_each_position_in_its_true_colours(tmp_path):
    scenes = [scene for scene, _, _ in record_scenes(one_round("AH KH 7C 7S 8D 9H", [PASS, KNOCK, PASS]))]
    for frame, scene in zip(gif_frames(tmp_path, "AH KH 7C 7S 8D 9H"), scenes, strict=True):
        assert np.abs(frame - np.array(pictures.picture(scene))).max() < 48


def test_a_seats_picture_does_not_depend_on_hidden_cards():
    def seen(top):
        return [pictures.picture(scene) for scene, _, _ in record_scenes(one_round(top, [PASS, KNOCK, PASS]), 0)]

    one, other = seen("AH KH 7C  7S 8D 9H  8C 9C TC"), seen("AH KH 7C  QD KD 9S  8C 9C TC")
    assert [a == b for a, b in zip(one, other, strict=True)] == [True, True, True, False]


def test_a_gif_of_one_round_and_the_limit(tmp_path, monkeypatch, capsys):
    record = played()
    assert pictures.write_gif(tmp_path / "a.gif", record, only_round=2) == sum(
        scene.round == 2 for scene, _, _ in record_scenes(record)
    )
    assert main(["replay", str(FIXTURE), "--gif", str(tmp_path / "a.gif"), "--round", "99"]) == 2
    assert "the round must be" in capsys.readouterr().err
    monkeypatch.setattr(pictures, "MAX_GIF_FRAMES", 5)
    with pytest.raises(InputError, match="pick one round"):
        pictures.write_gif(tmp_path / "b.gif", record)
