"""The one way to take a path, read a file and write one."""

import signal
import subprocess
import sys

import pytest

from schwimmen_env import InputError, Rules
from schwimmen_env.rules import as_rules
from schwimmen_env.support.files import check_outputs, locked_folder, read_settings, replacing, text_of, write_whole


def test_an_output_goes_through_a_link_and_keeps_its_mode(tmp_path):
    (real := tmp_path / "real.csv").write_text("old")
    real.chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(real)
    write_whole(link, "new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_a_killed_writer_leaves_the_old_file_and_a_draft_that_the_folders_next_writer_removes(tmp_path):
    (tmp_path / "a").write_text("old")
    code = """
import os, signal
from schwimmen_env.support.files import replacing
with replacing("a") as stream:
    stream.write(b"new")
    os.kill(os.getpid(), signal.SIGKILL)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -signal.SIGKILL
    with locked_folder(tmp_path):
        assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a": "old", ".lock": ""}


def test_a_failed_writer_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(tmp_path / "a") as stream:
        stream.write(b"new")
        raise KeyboardInterrupt
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("a", "old")]


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    write_whole("~/rules", "lives = 2")
    assert (tmp_path / "rules").exists() and as_rules("~/rules") == Rules(lives=2)


@pytest.mark.parametrize(
    ("outputs", "cause"),
    [
        (["./input"], "reads or writes that file already"),
        (["link"], "reads or writes that file already"),
        (["new", "new"], "reads or writes that file already"),
        (["."], "a folder"),
        (["missing/new"], "its folder is missing"),
        ([""], "not a path"),
    ],
)
def test_a_bad_output_is_refused(tmp_path, monkeypatch, outputs, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "input").touch()
    (tmp_path / "link").symlink_to("input")
    with pytest.raises(InputError, match=cause):
        check_outputs(outputs, ["input"])


@pytest.mark.parametrize("part", ["a", '"a,=b"', " 'a' "])
def test_a_long_dotted_key_is_refused_unparsed(tmp_path, part):
    (tmp_path / "rules.toml").write_text(".".join([part] * 2000) + " = 1")
    with pytest.raises(InputError, match="limit of 32 parts"):
        read_settings(tmp_path / "rules.toml")


def test_a_huge_bad_value_is_not_echoed_whole(tmp_path):
    (tmp_path / "rules.toml").write_text(f'ties = "{"x" * 900_000}"')
    with pytest.raises(InputError, match=r"unknown ties rule 'xxx.* \.\.\. .*Choose from: shared") as refusal:
        as_rules(tmp_path / "rules.toml")
    assert len(str(refusal.value)) <= 700


@pytest.mark.parametrize("text", ["", "a = 1", 'a = "üb"', 'init = "runs/aλ"', "lr\u00d72", "# Größe € „x“\n" * 3])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_read_as_it_was_saved(text, encoding):
    assert text_of(text.encode(encoding), "file") == text


def test_any_other_encoding_is_refused():
    with pytest.raises(InputError, match="cannot read file as text: save it as UTF-8"):
        text_of("# Größe".encode("cp1252"), "file")


def test_a_folder_has_one_writer(tmp_path):
    with locked_folder(tmp_path), pytest.raises(InputError, match="in use"), locked_folder(tmp_path):
        pass
