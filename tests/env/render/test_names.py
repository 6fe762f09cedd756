import random

from schwimmen_env.render.names import seat_names, short_names


def test_names_are_made_short_and_harmless_and_only_one_player_in_several_seats_is_numbered():
    names = ["greedy", "\x1b[2J", "greedy", "runs/a-long-name/checkpoints/best", ""]
    assert seat_names(names) == ["greedy 0", "?[2J", "greedy 2", "…a-long-name/…best", "player"]


def test_checkpoints_keep_what_tells_them_apart_in_any_seat():
    names = [f"/home/ann/runs/{run}/checkpoints/step-000000065536.safetensors" for run in ("ppo-wide", "ppo-deep")]
    assert seat_names(names) == seat_names(names[::-1])[::-1] == ["…wide/…step-65536", "…deep/…step-65536"]


def test_different_names_never_share_a_label():
    chance = random.Random(0)
    for _ in range(300):
        names = {
            "".join(chance.choices(["a", "x" * 15, "/", " #1", "…", "\0", "?"], k=chance.randrange(7)))
            for _ in range(12)
        }
        labels = set(short_names(names, limit=12).values())
        assert len(labels) == len(names) and max(map(len, labels)) <= 12
