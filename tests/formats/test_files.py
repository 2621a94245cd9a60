"""Reading and writing users' files."""

import os
import re

import pytest

from cubist_env import CubistError
from cubist_env.checks import printable, suggest
from cubist_env.formats import files


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_text_reads_alike_however_it_was_saved(tmp_path, encoding, newline):
    (tmp_path / "a").write_bytes(f"Léger{newline}Gris{newline}".encode(encoding))
    assert files.read_text(tmp_path / "a", 100) == "Léger\nGris\n"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-32"])
def test_a_file_in_another_encoding_is_refused_with_the_remedy(encoding):
    with pytest.raises(CubistError, match="^here, line 1: not UTF-8 text; save it as UTF-8"):
        files.decode_text("{}".encode(encoding), "here")


def test_a_bad_byte_after_a_mark_is_placed_on_its_line():
    with pytest.raises(CubistError, match="^here, line 3: not UTF-8 text"):
        files.decode_text("a\nb\n".encode("utf-8-sig") + b"\xe9.", "here")


def test_an_unreadable_file_is_refused_by_name(tmp_path):
    (tmp_path / "long").write_text("x" * 11)
    (tmp_path / "latin").write_bytes("a\nLéger".encode("cp1252"))
    assert files.read_text(tmp_path / "long", 11) == "x" * 11
    for name, cause in [("long", "limit of 10 bytes"), ("latin", "line 2"), ("gone", "No such")]:
        with pytest.raises(CubistError, match=f"{name}.*{cause}"):
            files.read_text(tmp_path / name, 10)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[" * 100_000, "nested too deeply"),
        ('{"a": 1, "a": 2}', "the key 'a' appears twice"),
        ("[NaN]", "'NaN' is not a finite number"),
        ("[-1e999]", "'-1e999' is not a finite number"),
        ("9" * 5000, "a number is too long"),
        ('{\n"a" 1}', "line 2, column 5"),
    ],
    ids=["deep", "twice", "nan", "infinite", "long", "syntax"],
)
def test_bad_json_is_refused_with_its_cause(text, cause):
    with pytest.raises(CubistError, match=f"^here: .*{re.escape(cause)}"):
        files.parse_json(text, "here")


def test_brackets_in_a_string_are_not_nesting():
    assert files.parse_json('["\\"' + "[" * 99 + '"]', "here") == ['"' + "[" * 99]


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path, monkeypatch):
    path = tmp_path / "new folder" / "file"
    files.write_atomic(path, "old")

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space.*file"):
        files.write_atomic(path, b"new")
    assert [(file.name, file.read_text()) for file in path.parent.iterdir()] == [("file", "old")]


def test_text_cannot_steer_a_terminal():
    assert printable("é\x1b[2J\n\u202e") == "é\\x1b[2J\\n\\u202e"


def test_only_a_near_miss_gets_a_suggestion():
    assert suggest("PLANER", ["greedy", "planner"]) == "; did you mean 'planner'?"
    assert suggest("zzz", ["greedy", "planner"]) == ""


def test_a_file_that_another_program_holds_is_kept_and_named(tmp_path, monkeypatch):
    path = tmp_path / "curve.csv"
    path.write_text("old")
    replace = os.replace

    def as_on_windows(draft, target):
        if not reader.closed:
            raise PermissionError(13, "Access is denied")
        replace(draft, target)

    if os.name != "nt":
        monkeypatch.setattr(os, "replace", as_on_windows)
    with path.open() as reader:
        with pytest.raises(PermissionError, match="open in another program.*curve.csv"):
            files.write_atomic(path, "new")
        assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
            (path.name, "old")
        ]
    files.write_atomic(path, "new")
    assert path.read_text() == "new"


def test_what_is_no_path_is_refused_and_no_open_file_is_closed(tmp_path):
    with open(tmp_path / "other", "w+b") as other:
        for wrong in (None, other.fileno()):
            with pytest.raises(CubistError, match="PathLike"):
                files.read_text(wrong, 100)
        assert os.fstat(other.fileno()).st_size == 0
