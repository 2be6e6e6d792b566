"""The files that `filter` writes. The checks that need a real model are off."""

import csv
import gzip
import json
import pickle
import tarfile
from pathlib import Path

import invented
import openpyxl
import pytest
from conftest import ROOT, TINY
from hypothesis import given, settings, strategies as st
from lxml import etree, html

from shiftalign import Aligner, Filter, ShiftalignError
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.xlsx.new import workbook_bytes
from shiftalign.jobs.filter import judging
from shiftalign.runtime.worker_processes import WorkerProcesses

FLAGS = "--model", TINY, "--skip", "mismatch,missing,added,language"
GOOD, BAD = ("a %s", "b %s"), ("c %s", "d")


@pytest.fixture
def split(cli, write, tmp_path):
    """Gives the bytes of the kept file and of the rejected one."""

    def run(name, content, *flags):
        outputs = [tmp_path / f"{part}-{name}" for part in ("kept", "rejected")]
        cli(
            "filter",
            write(name, content),
            *FLAGS,
            "-o",
            outputs[0],
            "--rejected",
            outputs[1],
            *flags,
        )
        return [path.read_bytes() for path in outputs]

    return run


@pytest.mark.parametrize(
    ("name", "header", "good", "bad"),
    [
        ("a.txt", b"", b"a  %s|||b %s \r\n", b"c %s ||| d\n\nno bars\n\xff ||| x\n"),
        ("a.txt", b"", b"a ||| b\n", b"a" * 300_000 + b" ||| b\n"),
        ("a.tsv", b"id\tsource\ttarget\n", b'1\t"a\n%s"\tb %s\n', b"2\tc %s\td\n"),
        ("a.csv", b"\xef\xbb\xbfTitle\r\nen;fr\r\n", b'"a; %s";b %s\r\n', b"c %s;d\r\n"),
        ("a.jsonl", b"", b'{"target":["b"], "source":"\\u00e9", "n":1.0}\n', b"[3]\n"),
    ],
    ids=["text", "long", "tsv", "csv", "jsonl"],
)
def test_records_come_out_unchanged_under_their_header(name, header, good, bad, split):
    assert split(name, header + good + bad + good) == [header + good, header + bad + good]
    assert split(name, header + bad + good) == [header + good, header + bad]


def test_the_encoding_is_kept(split):
    kept, rejected = "é ||| à\n".encode("latin-1"), "é %s ||| ç\n".encode("latin-1")
    assert split("a.txt", kept + rejected, "--encoding", "latin-1") == [kept, rejected]


def test_kept_and_rejected_add_up_to_any_input(split):
    @settings(max_examples=15)
    @given(st.lists(st.text("ab1 |%s\r\u2028", max_size=8), max_size=6))
    def check(sides):
        lines = [f"{text}\n".encode() for text in ["a ||| b", *(f"{k} ||| b" for k in sides)]]
        kept, rejected = split("a.txt", b"".join(lines))
        assert sorted((kept + rejected).split(b"\n")) == sorted(b"".join(lines).split(b"\n"))

    check()


def test_tmx_keeps_its_header_its_properties_and_its_codes(split):
    unit = (
        '<tu tuid="{}"><prop type="x">y</prop><tuv xml:lang="en"><seg>a <ph>&lt;i></ph></seg></tuv>'
        '<tuv xml:lang="fr"><seg>b {}</seg></tuv></tu>'
    )
    units = [unit.format(1, ""), unit.format(2, "<ph>&lt;i></ph>")]
    whole = '<tmx version="1.4"><header srclang="en"><note>n</note></header><body>{}</body></tmx>'
    for written, own in zip(split("a.tmx", whole.format("".join(units))), units[::-1], strict=True):
        assert etree.tostring(etree.fromstring(written)) == etree.tostring(
            etree.fromstring(whole.format(own))
        )


def test_an_xliff_unit_stays_whole(split):
    segment = "<segment><source>{}</source><target>{}</target></segment>".format
    units = [segment(*GOOD) + segment(*BAD), "<notes/>", segment(*GOOD) + segment("e", "f")]
    text = "".join(f'<unit id="{k}">{own}</unit>' for k, own in enumerate(units))
    kept, rejected = map(etree.fromstring, split("a.xlf", f"<xliff><file>{text}</file></xliff>"))
    assert [(unit.get("id"), len(unit)) for unit in kept.iter("unit")] == [("1", 1), ("2", 2)]
    assert [(unit.get("id"), len(unit)) for unit in rejected.iter("unit")] == [("0", 2), ("1", 1)]


def test_a_workbook_keeps_its_columns(split, tmp_path):
    rows = [["Note", "English", "French"], ["=1", *BAD], ["n", *GOOD]]
    split("a.xlsx", workbook_bytes(rows))
    for name, own in ("kept", rows[2]), ("rejected", rows[1]):
        sheet = openpyxl.load_workbook(tmp_path / f"{name}-a.xlsx").active
        assert list(map(list, sheet.values)) == [rows[0], own]


def test_two_files_go_to_two_files_or_to_one(cli, write, tmp_path):
    paths = write("a.en", "c %s\r\na ||| %s\r\n"), write("a.de.gz", gzip.compress(b"d\nb %s"))
    rejected = "--rejected", tmp_path / "x", "--rejected", tmp_path / "y"
    cli("filter", *paths, *FLAGS, "-o", tmp_path / "kept", *rejected)
    written = [(tmp_path / name).read_bytes() for name in ("kept.en", "kept.de", "x", "y")]
    assert written == [b"a ||| %s\r\n", b"b %s", b"c %s\r\n", b"d\n"]
    assert cli("filter", *paths, *FLAGS).stdout == "a ||| %s\tb %s\n"
    cli("filter", *paths, *FLAGS, "-o", tmp_path / "kept.tmx")
    assert [row.texts for row in Bitext(str(tmp_path / "kept.tmx"), raw=True)] == [
        ("a ||| %s", "b %s")
    ]


def test_standard_input_and_an_empty_file(cli, split):
    assert cli("filter", "-", *FLAGS, stdin="a ||| b\nc %s ||| d\n").stdout == "a ||| b\n"
    assert split("a.txt", "") == [b"", b""]


def test_the_reasons_and_the_report_keep_text_as_text(cli, write, tmp_path):
    source = "=cmd <script>alert()</script> 15"
    path = write("<i>.txt", f"a ||| b\n{source} ||| 50\na ||| b\n")
    cli("filter", path, *FLAGS, "--reasons", tmp_path / "a.csv", "--report", tmp_path / "a.html")
    first, second = csv.DictReader((tmp_path / "a.csv").read_text().splitlines())
    assert (first["line"], first["source"]) == ("2", "'" + source)
    assert first["checks"] == "numbers placeholders" and second["reasons"] == "duplicate of line 1"
    page = html.parse(tmp_path / "a.html").getroot()
    assert not page.xpath("//script | //i") and source in page.text_content()
    assert [mark.text for mark in page.iter("mark")] == ["15", "50"]
    assert "Rejected266.7%" in page.text_content() and page.xpath("//svg/rect")
    cli("filter", path, *FLAGS, "--reasons", tmp_path / "a.jsonl")
    record = json.loads((tmp_path / "a.jsonl").read_text().splitlines()[0])
    assert record["reasons"][0]["target_spans"] == [[0, 2]]
    cli("filter", path, *FLAGS, "--reasons", tmp_path / "a.xlsx")
    line, *_, score = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active.values)[1]
    assert (line, score) == (2, record["score"])


def test_what_is_refused_leaves_no_file(cli, write, tmp_path):
    path, out = write("a.txt", "a ||| b\n"), tmp_path / "out"
    for arguments, message in [
        ((path, "-o", path), "also an input"),
        ((path, "-o", out, "--report", path), "also an input"),
        ((path, "-o", out, "--rejected", out), "two outputs"),
        ((path, "-o", out, "-o", tmp_path / "b"), "is given once"),
        ((path, "--resume"), "needs a file"),
        ((path, "--cutoff", "added"), "a check and a number"),
        ((path, "-o", tmp_path / "a.tmx"), "give --langs"),
    ]:
        assert message in cli("filter", *arguments, *FLAGS, status=1).stderr
    assert [own.name for own in tmp_path.iterdir()] == ["a.txt"]
    assert "no '|||'" in cli("filter", write("b", "one side\n"), *FLAGS, status=1).stderr


TEXT = invented.bitext(700) + "no bars\n" + invented.bitext(900)


def outputs(folder, name):
    flags = "-o", "--rejected", "--reasons", "--report"
    return [part for flag in flags for part in (flag, folder / f"{name}{flag}.gz")]


def assert_same_outputs(folder, first, second):
    for own, other in zip(*(outputs(folder, name)[1::2] for name in (first, second)), strict=True):
        assert own.read_bytes() == other.read_bytes() != b""


@pytest.mark.slow
def test_a_resumed_run_judges_only_the_rest_and_gives_the_same_bytes(
    cli, write, tmp_path, monkeypatch
):
    command = "filter", write("text", TEXT), *FLAGS
    cli(*command, *outputs(tmp_path, "whole"))
    usual, sizes = judging.RowJudge.verdicts, []

    def interrupted(judge, session, rows):
        sizes.append(len(rows))
        if len(sizes) == 3:
            raise KeyboardInterrupt
        return usual(judge, session, rows)

    monkeypatch.setattr(judging.RowJudge, "verdicts", interrupted)
    command = *command, *outputs(tmp_path, "cut")
    cli(*command, status=130)
    assert not (tmp_path / "cut-o.gz").exists()
    assert "--cutoff" in cli(*command, "--resume", "--skip", "copy", status=1).stderr
    cli(*command)
    assert sum(sizes[3:]) == TEXT.count("\n") - 1024
    assert_same_outputs(tmp_path, "whole", "cut")
    assert len(list(tmp_path.iterdir())) == 9


def test_an_unfinished_run_of_format_1_goes_on(cli, tmp_path):
    with tarfile.open(ROOT / "tests/fixtures/filter-resume-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    command = "filter", tmp_path / "text", *FLAGS
    assert "after line 512" in cli(*command, "-o", tmp_path / "kept", "--resume").stderr
    assert (tmp_path / "kept").read_text() == cli(*command).stdout


@pytest.mark.slow
def test_ray_gives_the_same_bytes(cli, write, tmp_path):
    command = "filter", write("text", TEXT), "--method", "counts", "--fast"
    cli(*command, *outputs(tmp_path, "here"))
    cli(*command, *outputs(tmp_path, "ray"), "--ray", "local", "--workers", "1")
    assert_same_outputs(tmp_path, "here", "ray")


@pytest.mark.slow
def test_other_processes_give_the_same_bytes(cli, write, tmp_path, monkeypatch):
    command = "filter", write("text", TEXT), "--method", "counts", "--fast"
    cli(*command, *outputs(tmp_path, "here"), "--threads", "1")
    were_answered = []

    def call_there(processes, function, *arguments):  # This waits until a process is ready.
        reply = processes._ask(
            processes._free.get(timeout=300), pickle.dumps((function, arguments))
        )
        were_answered.append(reply is not None)
        return pickle.loads(reply)

    monkeypatch.setattr(WorkerProcesses, "call", call_there)
    monkeypatch.setattr(judging, "_ROWS_BEFORE_EACH_PROCESS", [10])
    cli(*command, *outputs(tmp_path, "there"), "--threads", "2")
    assert_same_outputs(tmp_path, "here", "there")
    assert were_answered and all(were_answered)


def test_filter_file_does_from_python_what_the_command_does(cli, write, tmp_path, capsys):
    path, stages = Path(write("a.txt", "a ||| b\nc %s ||| d\na ||| b\n")), []
    cli("filter", path, *FLAGS, *outputs(tmp_path, "command"))
    names = "output", "rejected", "reasons", "report"
    files = dict(zip(names, outputs(tmp_path, "python")[1::2], strict=True))
    pair_filter = Filter(Aligner(TINY), skip=FLAGS[-1])
    summary = pair_filter.filter_file(path, **files, progress=lambda *stage: stages.append(stage))
    assert summary == (1, 2, {"placeholders": 1, "duplicate": 1}, {})
    assert str(summary) == "Kept 1 of 3 pairs. Rejected 2: 1 placeholders differ, 1 duplicate."
    assert stages[-1] == ("Filtering", 3, 3) and not capsys.readouterr().out
    assert_same_outputs(tmp_path, "command", "python")
    verdicts = pair_filter.check_batch(
        line.split(" ||| ") for line in path.read_text().splitlines()
    )
    assert [verdict.keep for verdict in verdicts] == [True, False, False]


def test_filter_file_names_arguments_and_refuses_before_a_model_loads(write, tmp_path):
    path, pair_filter = write("a.txt", "a ||| b\n"), Filter(Aligner("no/such-model", lazy=True))
    for arguments, message in [
        ({"resume": True}, "`resume` needs a file to go on with, as `output`"),
        ({"output": [tmp_path / "b", tmp_path / "c"]}, "`output` is given once"),
        ({"output": 3}, "`output` is the path of a file"),
        ({"report": path}, "also an input"),
    ]:
        with pytest.raises(ShiftalignError, match=message):
            pair_filter.filter_file(path, **arguments)


def test_the_help_offers_only_options_that_matter(cli):
    for command in "filter", "pair":
        text = cli(command, "--help").stdout
        assert "--model" in text and "--samples" not in text and "--symmetrize" not in text
