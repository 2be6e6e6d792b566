"""Pictures of links."""

import struct
from xml.etree import ElementTree

import pytest
from conftest import T5_FLAGS

from shiftalign import Alignment, Link, Picture, ShiftalignError

WORDS = ("<script>&", "猫", "[red]\x1b"), ("שלום", "chat")
FIRST = Alignment(*WORDS, (Link(0, 0, 0.9), Link(1, 1, 1.0)))
SECOND = Alignment(*WORDS, (Link(1, 0, 1.0),))


def test_the_grid_holds_each_system_and_the_gold_as_text(tmp_path):
    Picture({"a": FIRST, "<b>": SECOND}, gold="1-1 0p0").save(tmp_path / "a.svg")
    root = ElementTree.parse(tmp_path / "a.svg").getroot()
    texts = [text.text for text in root.findall(".//{*}text")]
    assert {"<script>&", "猫", "a (AER 0.0)", "<b> (AER 100.0)", "gold"} <= set(texts)
    assert [len(panel.findall(".//{*}title")) for panel in root.findall("{*}g")] == [2, 1, 1]


def test_the_table_marks_wrong_links_and_cannot_drive_a_terminal():
    table = str(Picture(SECOND, gold="1-1"))
    assert "שלום\u2069 ✗" in table and "[red]\ufffd" in table and "\x1b" not in table


def test_results_show_themselves_in_a_notebook():
    assert FIRST._repr_html_().startswith("<svg") and "<script>" not in FIRST._repr_html_()
    assert Alignment((), (), error="empty")._repr_html_() is None


def test_what_cannot_be_drawn():
    for arguments, message in [
        ((FIRST, "3-0"), "outside"),
        (({"a": FIRST, "b": Alignment(("x",), ("y",))},), "same words"),
        ((Alignment(("x",) * 301, ("y",)),), "at most 300"),
    ]:
        with pytest.raises(ShiftalignError, match=message):
            Picture(*arguments)


@pytest.mark.slow
def test_command(cli, write, tmp_path):
    text = write("text", "a ||| b\nblack cat ||| chat noir\n")
    other = ["--line", "2", "--links", "old=" + write("links", "\n0-0 1-1\n")]
    rows = cli("show", text, *other, *T5_FLAGS).stdout.splitlines()
    assert rows[0].split() == ["source", "shiftalign", "old"]
    assert rows[2].split() == ["0", "black", "1", "noir", "0", "chat"]
    for name in "a.png", "a.svg", "a.html":
        cli("show", text, *other, "-o", tmp_path / name)
    width = int(ElementTree.parse(tmp_path / "a.svg").getroot().get("width"))
    assert struct.unpack(">4s12xI", (tmp_path / "a.png").read_bytes()[:20]) == (
        b"\x89PNG",
        2 * width,
    )
    assert (tmp_path / "a.svg").read_text() in (tmp_path / "a.html").read_text()
    assert "no pair 3" in cli("show", text, "--line", "3", status=1).stderr
