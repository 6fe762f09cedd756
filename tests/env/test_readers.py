"""Cards as people type them, rules files as people save them, and a seeded fuzz of both readers."""

import json
from contextlib import suppress
from dataclasses import asdict
from random import Random

import pytest

from schwimmen_env import PRESETS, InputError, Rules, card_id, card_text, schwimmen_v0, score
from schwimmen_env.cards import card_ids
from schwimmen_env.rules import as_rules
from schwimmen_env.support.files import MAX_SETTINGS_BYTES

CLEAN = '# Großmutters Regeln\nlives = 2\nswimming = false\nties = "rank"\nranks = "9TJQKA"\n'
RULES = Rules(lives=2, swimming=False, ties="rank", ranks="9TJQKA")
SAVED = {
    "clean": CLEAN.encode(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "blank lines and indents": ("\n\n" + CLEAN.replace("\n", " \t\n\n  ")).encode(),
    "no last line end": CLEAN.strip().encode(),
    "capitals": CLEAN.replace("lives", "Lives").replace('"rank"', "'Rank'").encode(),
    "ranks spelt out": CLEAN.replace("9TJQKA", "a, k, q, j, 10, 9").encode(),
    "JSON": json.dumps(asdict(RULES)).encode(),
}


def read(tmp_path, data, name="rules.toml"):
    (tmp_path / name).write_bytes(data)
    return as_rules(str(tmp_path / name))


@pytest.mark.parametrize("spelling", ["TH", "th", "10H", "10h", " 10h\r\n", "10♥", "T♡", "10♥\ufe0f", 19])
def test_a_card_as_people_type_it(spelling):
    assert card_id(spelling) == 19


def test_a_hand_may_be_one_string():
    assert score("ah, 10h  7c") == 21


@pytest.mark.parametrize("name", ["Standard", "STANDARD", " standard\n"])
def test_a_preset_as_people_type_it(name):
    assert as_rules(name) == PRESETS["standard"]


@pytest.mark.parametrize("form", SAVED)
def test_a_rules_file_as_people_save_it(tmp_path, form):
    assert read(tmp_path, SAVED[form]) == RULES


@pytest.mark.parametrize("name", ["house rules.toml", "RULES.TOML", "rules.toml.txt", "rules"])
def test_a_rules_file_under_any_name_reaches_the_game(tmp_path, name):
    read(tmp_path, SAVED["clean"], name)
    assert schwimmen_v0.env(rules=tmp_path / name).options.rules == RULES


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("max_circuit = 3", "unknown rule 'max_circuit'. Did you mean 'max_circuits'"),
        ('knock = "after-move"', "Did you mean 'after_move'"),
        ("lives = 12", "lives must be a whole number from 1 to 9, not 12"),
        ('swimming = "no"', "swimming must be true or false"),
        ("lives = 2\nswimming = False", "not valid TOML.*line 2"),
        ("lives = 2\nlives = 3\n", "not valid TOML.*line 2"),
        ("lives = 2\nLives = 3", "given twice"),
        ('{"lives": 2, "lives": 3}', "'lives' is given twice"),
        ("lives = 0x" + "f" * 5000, "lives must be a whole number"),
        ("lives = " + "[" * 5000, "not valid TOML"),
        ("#" * (MAX_SETTINGS_BYTES + 1), "larger than the limit"),
    ],
    ids=lambda value: value[:24],
)
def test_a_mistake_in_a_rules_file_names_the_file_and_the_cause(tmp_path, content, message):
    with pytest.raises(InputError, match=f"rules.toml.*{message}"):
        read(tmp_path, content.encode())


@pytest.mark.parametrize("name", ["missing.toml", "a\0.toml", "x" * 5000, "", "."], ids=lambda name: repr(name[:12]))
def test_a_name_that_is_no_preset_and_no_file(name):
    with pytest.raises(InputError, match=r"cannot read|unknown rules preset|is not a path"):
        as_rules(name)


def test_fuzzed_cards_are_read_rightly_or_refused():
    random, accepted = Random(0), 0
    pieces = [*"789TJQKACSHDtahs10 ,\t♥♣\ufe0f\0ß\u017f\u0667-", "10", "AH", "7c"]
    for _ in range(20_000):
        typed = "".join(random.choices(pieces, k=random.randint(0, 5)))
        with suppress(InputError):
            cards = card_ids(typed)
            plain = typed.upper().replace("10", "T").translate(str.maketrans("♥♣", "HC", " ,\t\ufe0f"))
            assert "".join(map(card_text, cards)) == plain
            accepted += bool(cards)
    assert accepted > 300


def test_fuzzed_rules_files_give_sound_rules_or_are_refused(tmp_path):
    random, accepted = Random(0), 0
    pieces = [
        b"",
        b"\0",
        b"\xff\xfe",
        b"\n",
        b"=",
        b'"',
        b"[",
        b"{",
        b"-",
        b".",
        b"9",
        b"1e9",
        b"nan",
        b"true",
        b"null",
    ]
    for _ in range(1500):
        data = bytearray(random.choice(list(SAVED.values())))
        for _ in range(random.randint(1, 3)):
            at = random.randrange(len(data) + 1)
            data[at : at + random.choice([0, 1, 1, 4, 20])] = random.choice([*pieces, random.randbytes(1)])
        with suppress(InputError):
            rules = read(tmp_path, data)
            assert as_rules(asdict(rules)) == rules
            assert 1 <= rules.lives <= 9 and set(rules.deck) <= set(range(32))
            accepted += 1
    assert 100 < accepted < 1400
