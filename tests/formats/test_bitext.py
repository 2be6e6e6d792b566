import bz2
import gzip
import lzma
import tracemalloc

import pytest
from hypothesis import given, strategies as st

from shiftalign import ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.text.words import MAX_CHARACTERS, split

CLEAN = 'the "red" car ||| la voiture rouge\ncafé ||| un café\n'
WORDS = [(("the", '"red"', "car"), ("la", "voiture", "rouge")), (("café",), ("un", "café"))]


def read(*arguments):
    return [row.error or (split(row.source), split(row.target)) for row in Bitext(*arguments)]


@pytest.mark.parametrize(
    ("name", "content", "encoding"),
    [
        ("a.txt", CLEAN, "utf-8"),
        ("a.txt", CLEAN.rstrip(), "utf-8"),
        ("a.txt", "\ufeff" + CLEAN.replace("\n", "\r\n"), "utf-8"),
        ("a.txt", CLEAN.replace(" ||| ", "|||"), "utf-8"),
        ("a.txt", CLEAN.replace(" ", "  ").replace("\n", " \n"), "utf-8"),
        ("a.txt", CLEAN.replace(" ||| ", "\t|||\t"), "utf-8"),
        ("a.txt", CLEAN.replace(" ||| ", "\t"), "utf-8"),
        ("a.tsv", '"the ""red"" car"\tla voiture rouge\t\t\r\ncafé\tun café\t\t\r\n', "utf-8"),
        ("a.txt", CLEAN.encode("cp1252"), "cp1252"),
        ("a.txt", CLEAN.encode("utf-16"), "utf-16"),
        ("a.txt.gz", gzip.compress(CLEAN.encode(), mtime=0), "utf-8"),
        ("a.txt.bz2", bz2.compress(CLEAN.encode()), "utf-8"),
        ("a.txt.XZ", lzma.compress(CLEAN.encode()), "utf-8"),
    ],
)
def test_files_as_people_save_them(name, content, encoding, write):
    assert read(write(name, content), None, encoding) == WORDS


def test_only_ascii_space_and_tab_split_words_and_only_lf_splits_lines(write):
    line = "a\u00a0b\u2028c\x0bd\re\x85 f ||| x\ty\n"
    assert read(write("a", line * 2)) == [(("a\u00a0b\u2028c\x0bd\re\x85", "f"), ("x", "y"))] * 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b"", "empty"),
        (b"no separator", "no '|||' or tab"),
        (b"a ||| b ||| x y", "more than one"),
        (b"a |||| x", "more than one"),
        (b"1\ta\tx", "3 tab-separated columns"),
        (b"caf\xe9 ||| x", "`encoding='cp1252'`"),
        (b"a" * (3 * MAX_CHARACTERS) + b" ||| x", "too long"),
        (b"a" * (MAX_CHARACTERS - 5) + b" ||| x", "too long"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_line_harms_no_other(line, message, write):
    before, bad, after = read(write("a", b"a ||| x\n" + line + b"\nb ||| y\n"))
    assert (before, after) == ((("a",), ("x",)), (("b",), ("y",)))
    assert message in bad


def test_a_spreadsheets_quotes_are_undone_and_tokenised_ones_are_kept(write):
    assert read(write("a.tsv", '"yes , sir"\t" oui "\n')) == [
        (("yes", ",", "sir"), ('"', "oui", '"'))
    ]
    assert read(write("a.tsv", '" a ""b"" "\tx\n')) == [(("a", '"b"'), ("x",))]


def test_bars_are_text_in_two_files_and_in_tsv(write):
    expected = (("a", "|||", "b"), ("x",))
    assert read(write("s", "a ||| b\n"), write("t", "x\n")) == [expected]
    assert read(write("a.tsv", "a ||| b\tx\n")) == [expected]
    assert read(write("a.txt", "c\ty\na ||| b\tx\n"))[1] == expected


@pytest.mark.parametrize("sizes", [(2, 5), (5, 2)])
def test_unequal_files_give_both_counts(sizes, write):
    bitext = Bitext(write("s", "a\n" * sizes[0]), write("t", "x\n" * sizes[1]))
    for use in (list, Bitext.count):
        with pytest.raises(ShiftalignError, match=r"s has {} lines but .*t has {}".format(*sizes)):
            use(bitext)


@pytest.mark.parametrize(
    ("name", "content", "encoding", "message"),
    [
        ("a", CLEAN.encode("utf-16"), "utf-8", "encoding='utf-16'"),
        ("a", CLEAN.replace("\n", "\r"), "utf-8", "CR alone"),
        ("a", CLEAN, "klingon", "not a text encoding"),
        ("a", CLEAN, "utf-16", "not utf-16 text"),
        ("a.gz", gzip.compress(CLEAN.encode())[:-9], "utf-8", "cannot read"),
        ("a.xz", lzma.compress(CLEAN.encode())[:-20], "utf-8", "cannot read"),
    ],
)
def test_an_unreadable_file_is_named_with_the_cause(name, content, encoding, message, write):
    with pytest.raises(ShiftalignError, match=message):
        read(write(name, content), None, encoding)


def test_a_joint_file_given_as_one_side_is_noticed(write, caplog):
    read(write("s", "a ||| x\n"), write("t", "0-0\n"))
    assert "give it alone" in caplog.text


def test_a_huge_line_is_never_held_whole(write):
    path = write("a.gz", gzip.compress(b"a" * 50_000_000 + b"\nb ||| y\n", 1))
    tracemalloc.start()
    rows = read(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert "too long" in rows[0]
    assert rows[1] == (("b",), ("y",))
    assert peak < 5_000_000


@given(st.lists(st.binary().map(lambda line: line.replace(b"\n", b"|||"))))
def test_any_bytes_give_one_row_a_line(tmp_path_factory, lines):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    lines = lines + [b"a ||| x"] * 10 * len(lines)  # With fewer, it would be in another encoding.
    path.write_bytes(b"".join(line + b"\n" for line in [b"a ||| x", *lines]))
    assert len(read(str(path))) == len(lines) + 1
