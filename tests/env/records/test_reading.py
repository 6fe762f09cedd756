import json
import random
import tracemalloc
import warnings
from dataclasses import replace

import pytest

from recorded import FIXTURE, one_round, played, saved
from schwimmen_env import KNOCK, PASS, InputError
from schwimmen_env.records import CutOffWarning, RecordWriter, read_records, reading

CLEAN = FIXTURE.read_text()
LINES = CLEAN.splitlines()


def read(tmp_path, content):
    path = tmp_path / "games.jsonl"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_records(path))


def changed(**fields):
    """The fixture's heads-up round with other fields. `...` removes one."""
    return json.dumps({key: value for key, value in (json.loads(LINES[1]) | fields).items() if value is not ...})


def test_the_first_formats_fixture_opens():
    games = list(read_records(FIXTURE))
    seats_rounds_moves = [(len(game.players), len(game.decks), len(game.actions)) for game in games]
    assert seats_rounds_moves == [(3, 8, 66), (2, 1, 4), (4, 13, 74), (2, 1, 6), (9, 8, 85), (2, 1, 3)]
    assert [game.returns is None for game in games] == [False] * 5 + [True]
    assert games[1].options.rules.last_turn is False
    assert games[2].options.reward == "lives"
    assert games[5].players == ("person", "Jürgen")


@pytest.mark.parametrize(("seats", "rules"), [(2, "mini"), (3, "pagat"), (9, "french")])
def test_a_written_game_reads_back_the_same(tmp_path, seats, rules):
    game = played(seats=seats, rules=rules)
    [back] = read_records(saved(tmp_path / "game.jsonl", game))
    assert (back.options, back.dealer, list(back.players)) == (game.options, game.dealer, game.players)
    assert [list(deck) for deck in back.decks] == game.decks
    assert (list(back.actions), list(back.returns)) == (game.actions, game.returns)


AS_PEOPLE_SAVE = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "joined files with a BOM each": lambda text: "".join(f"\ufeff{line}\n" for line in text.splitlines()),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", " \n\t\n\n"),
    "no last line end": str.rstrip,
    "zeros after a crash": lambda text: text + "\0" * 50,
    "UTF-8": lambda text: text.replace("\\u00fc", "ü"),
    "UTF-16": lambda text: text.replace("\\u00fc", "ü").encode("utf-16"),
    "UTF-16, big-endian": lambda text: ("\ufeff" + text.replace("\\u00fc", "ü")).encode("utf-16-be"),
    "10h": lambda text: text.replace("TH", "10h").replace("AS", "a♠"),
    "capitals": lambda text: text.replace('"match"', '"Match"').replace('"dealer"', '"Dealer"'),
}


@pytest.mark.parametrize("variant", AS_PEOPLE_SAVE)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, variant):
    content = AS_PEOPLE_SAVE[variant](CLEAN)
    assert content != CLEAN
    assert read(tmp_path, content) == list(read_records(FIXTURE))


@pytest.mark.parametrize("name", ["Jürgen", "é", "Ærø\u2019s", "Žižek", "Мария", "lauf-ł", "lr\u00d72", "小明"])
def test_a_name_is_read_as_it_was_saved(tmp_path, name):
    line = LINES[5].replace("J\\u00fcrgen", name)
    for encoding in ("utf-8", "utf-16"):
        assert read(tmp_path, line.encode(encoding))[0].players[1] == name


@pytest.mark.parametrize("blanks", [0, 100_000])
def test_another_encoding_is_refused(tmp_path, blanks):
    with pytest.raises(InputError, match="save it as UTF-8"):
        read(tmp_path, (" " * blanks + CLEAN.replace("\\u00fc", "ü")).encode("cp1252"))


def test_rules_may_be_a_preset_and_a_deck_a_list(tmp_path):
    [game] = read(tmp_path, LINES[1])
    assert read(tmp_path, changed(rules="French", decks=[game.decks[0]], reward=...)) == [game]
    standard = changed(rules="Standard", actions=[], returns=...)
    assert read(tmp_path, standard) == read(tmp_path, changed(rules={}, actions=[], returns=None))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (changed(action=[1]), "unknown key 'action'. Did you mean 'actions'"),
        (changed(rules={"live": 2}), "unknown rule 'live'. Did you mean 'lives'"),
        (changed(rules="pyproject.toml"), "unknown rules preset"),
        (changed(format=2, moves=[]), "format version 2.*upgrade"),
        (changed(env="schwimmen-v1"), "unknown env"),
        (changed(dealer=..., decks=...), "lacks dealer, decks"),
        (changed(dealer=2), "dealer must be a whole number from 0 to 1"),
        (changed(players=["one"]), "players must be 2 to 9 names"),
        (changed(decks=["7C 8C XX"]), "the deck of round 1: 'XX' is not a card"),
        (changed(decks=["7C 8C"]), "must hold all 32 cards"),
        (changed(decks=[]), "decks is empty"),
        (changed(actions=[10, True]), "move 2 must be an action from 0 to 11"),
        (changed(actions=[10, 9]), r"move 2 \(round 1\).*do not allow swapping all"),
        (changed(actions=[10, 11, 10]), "over after move 2, but 3 are recorded"),
        (changed(actions=[10]), "stop before the episode's end"),
        (changed(returns=[0, 0]), "the moves give the returns"),
        (changed(returns=[float("nan"), 0]), "returns must be 2 numbers"),
        (LINES[1].replace('"dealer"', '"dealer":0,"dealer"'), "'dealer' is given twice"),
        (LINES[1][:-1] + ",}", "not a JSON record"),
        (LINES[1] + LINES[1][:30], "not a JSON record: Extra data"),
        ("[1, 2]", "not a Schwimmen record"),
        ("[" * 100_000, "nested too deeply"),
        (changed(episode="x" * 100_000), "unknown episode"),
    ],
    ids=lambda value: value[:40] if value[0] != "{" else "",
)
def test_a_fault_names_its_line_and_cause(tmp_path, line, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}") as refusal:
        read(tmp_path, f"{LINES[0]}\n\n{line}\n")
    assert len(str(refusal.value)) <= 700


def test_decks_and_rounds_must_agree():
    game = one_round("AH KH 7C 7S 8D 9H", [PASS, KNOCK, PASS])
    game.check()
    with pytest.raises(InputError, match="move 4 begins round 2, which has no deck"):
        replace(game, actions=[*game.actions, PASS]).check()
    with pytest.raises(InputError, match="2 decks, but the moves stop in round 1"):
        replace(game, decks=game.decks * 2).check()


def test_a_last_line_cut_anywhere_gives_the_games_before_it_and_a_warning(tmp_path):
    whole = read(tmp_path, LINES[1])
    for length in range(1, len(LINES[5])):
        with pytest.warns(CutOffWarning, match="cut off in line 2"):
            assert read(tmp_path, f"{LINES[1]}\n{LINES[5][:length]}" + "\n" * (length % 2)) == whole


@pytest.mark.parametrize("content", [f"{LINES[1][:99]}\n{LINES[1]}", LINES[1][:99]], ids=["first", "only"])
def test_any_other_cut_line_is_a_fault(tmp_path, content):
    with pytest.raises(InputError, match="line 1: the line stops short"):
        read(tmp_path, content)


def test_a_missing_empty_or_foreign_file_is_named(tmp_path):
    for path in (tmp_path / "none.jsonl", tmp_path):
        with pytest.raises(InputError, match="cannot read"):
            list(read_records(path))
    with pytest.raises(InputError, match="holds no game"):
        read(tmp_path, "\n")
    with pytest.raises(InputError, match="save it as UTF-8"):
        read(tmp_path, b"PK\x03\x04\xff\x81\x00")


def peak_memory(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_huge_line_or_file_is_refused_unread(tmp_path):
    path = tmp_path / "sparse.jsonl"
    for size, message in ((1 << 30, "line 1: over the limit"), (reading.MAX_FILE_BYTES + 1, "larger than the limit")):
        with path.open("wb") as stream:
            stream.truncate(size)

        def refused(message=message):
            with pytest.raises(InputError, match=message):
                next(read_records(path))

        assert peak_memory(refused) < 4 * reading.MAX_LINE_CHARACTERS


def test_memory_does_not_grow_with_the_number_of_games(tmp_path):
    game, path = played(episode="round"), tmp_path / "many.jsonl"

    def write_and_read(count):
        with RecordWriter(path) as writer:
            for _ in range(count):
                writer.write(game)
        assert sum(1 for _ in read_records(path)) == count

    assert peak_memory(lambda: write_and_read(1000)) < peak_memory(lambda: write_and_read(100)) + 100_000


def test_a_failed_writer_leaves_the_old_file(tmp_path):
    path = tmp_path / "games.jsonl"
    path.write_text(CLEAN)
    with pytest.raises(KeyboardInterrupt), RecordWriter(path) as writer:
        writer.write(played())
        raise KeyboardInterrupt
    assert path.read_text() == CLEAN
    assert list(tmp_path.iterdir()) == [path]
    for nowhere in (tmp_path, tmp_path / "no" / "games.jsonl"):
        with pytest.raises(InputError, match="cannot write"):
            saved(nowhere)


JUNK = [None, True, -1, 0, 3, 12, 10**400, 0.5, float("inf"), "", "7C", "\0", "\ud800", [], [[]], [None], {}, {"": {}}]


def with_junk(value, chance):
    """A JSON value with one part replaced, at any depth."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.2:
        return chance.choice(JUNK)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = with_junk(value[key], chance)
    return value


def with_noise(line, chance):
    data = bytearray(line.encode())
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(data))
        data[at : at + chance.randint(0, 4)] = chance.choice([chance.randbytes(2), b"", b"1", b'"', b"\n", b"-"])
    return bytes(data)


def test_a_damaged_file_gives_sound_games_or_a_short_error(tmp_path):
    chance, outcomes = random.Random(31), []
    for attempt in range(3000):
        line = chance.choice([LINES[1], LINES[3], LINES[5]])
        content = with_noise(line, chance) if attempt % 2 else json.dumps(with_junk(json.loads(line), chance))
        try:
            with warnings.catch_warnings(action="ignore", category=CutOffWarning):
                games = read(tmp_path, content)
        except InputError as error:
            assert len(str(error)) <= 700
            outcomes.append("refused")
        else:
            assert list(read_records(saved(tmp_path / "again.jsonl", *games))) == games
            outcomes.append("read")
    assert min(outcomes.count("read"), outcomes.count("refused")) > 30
