"""A write that fails ends alike in every command: one line that names the file, and no loss.

The failures are real: /dev/full, and a limit on the size of files, which cuts a write short.
"""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import invented
import pytest
from conftest import TINY

from shiftalign.formats import scratch
from shiftalign.formats.outputs import open_output, output_group
from shiftalign.formats.records import Row
from shiftalign.formats.write_errors import WriteError
from shiftalign.jobs.filter import duplicates

resource = pytest.importorskip("resource")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev/full")

FILTER = ["filter", "text", "--model", TINY, "--skip", "mismatch,missing,added,language"]
# The output's name goes after each of these.
COMMANDS = {
    "align": ["align", "text", "--model", TINY, "-o"],
    "filter": [*FILTER, "-o"],
    "filter's reasons": [*FILTER, "--reasons"],
    "filter's report": [*FILTER, "--report"],
    "pair": ["pair", "source", "target", "--lines", "--model", "encoder", "-o"],
    "lexicon": ["lexicon", "text", "--links", "links", "-o"],
    "symmetrize": ["symmetrize", "links", "links", "-o"],
    "remap": ["remap", "links", "text", "text", "-o"],
    "show": ["show", "text", "--links", "links", "--format", "text", "-o"],
    "translate": ["translate", "source", "--model", TINY, "-o"],
    "project": ["project", "source", "target", "--as", "xml", "--model", TINY, "-o"],
    "analyze": ["analyze", "layers", "text", "--model", TINY, "-o"],
    "atools": ["compat", "atools", "-c", "invert", "-i", "links", "-o"],
    "fast_align": ["compat", "fast_align", "-i", "text", "--model", TINY, "-p"],
    "awesome": ["compat", "awesome-align", "--data_file=text", "--model", TINY, "--output_file"],
    "eflomal": ["compat", "eflomal-align", "-i", "text", "--fast", "--overwrite", "-f"],
}
every_command = pytest.mark.parametrize(
    "command",
    [
        pytest.param(command, id=name, marks=[pytest.mark.slow] * (name in ("pair", "eflomal")))
        for name, command in COMMANDS.items()
    ],
)


@pytest.fixture(autouse=True)
def files(write, tmp_path, monkeypatch):
    pairs = invented.labelled(4)
    write("text", invented.bitext(4))
    write("source", "".join(f"{source}\n" for source, _, _ in pairs))
    write("target", "".join(f"{target}\n" for _, target, _ in pairs))
    write("links", "0-0 1-1\n" * 4)
    monkeypatch.chdir(tmp_path)


@contextmanager
def files_of_at_most(n_bytes):
    tempfile.gettempdir()  # It is found by writing to it.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (n_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@every_command
def test_a_full_disk_is_named_and_the_earlier_output_stays(command, cli, write, tiny_model):
    command = [tiny_model("bert") if part == "encoder" else part for part in command]
    error = cli(*command, "/dev/full", status=1).stderr.splitlines()[-1]
    assert error == "Error: cannot write /dev/full: No space left on device"
    write("out", "old")
    with files_of_at_most(5):
        error = cli(*command, "out", status=1).stderr.splitlines()[-1]
    assert error.startswith("Error: cannot write out") and "File too large" in error
    assert Path("out").read_text() == "old"


@pytest.mark.slow
@pytest.mark.parametrize(
    "command",
    [COMMANDS["align"][:-1], COMMANDS["symmetrize"][:-1], ["score", "links", "links"], ["--help"]],
    ids=lambda command: command[0],
)
def test_a_short_write_to_unbuffered_standard_output_is_an_error(command, cli):
    cli(*command)  # This fills the cache of models, which the limit would not allow.
    with Path("out").open("wb") as output, files_of_at_most(5):
        result = subprocess.run(
            [sys.executable, "-B", "-m", "shiftalign", *command],
            stdout=output,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            encoding="utf-8",
        )
    assert result.stderr.splitlines()[-1] == "Error: cannot write standard output: File too large"
    assert result.returncode == 1 and "Traceback" not in result.stderr


@pytest.mark.parametrize("full", ["-o", "--rejected", "--reasons", "--report"])
def test_one_full_output_is_blamed_and_no_other_is_replaced(full, cli, write):
    write("text", invented.bitext(2) * 2)
    flags = "-o", "--rejected", "--reasons", "--report"
    paths = {flag: "/dev/full" if flag == full else write(f"out{flag}", "old") for flag in flags}
    result = cli(*FILTER, *(part for item in paths.items() for part in item), status=1)
    assert result.stderr.endswith("cannot write /dev/full: No space left on device\n")
    assert [Path(f"out{flag}").read_text() for flag in flags if flag != full] == ["old"] * 3


@pytest.mark.parametrize(
    "command",
    [[*COMMANDS["lexicon"], "-", "--phrases", "2"], [*FILTER, "--reasons", "out.xlsx"]],
    ids=["lexicon", "filter"],
)
def test_a_full_temporary_folder_is_named(command, cli, write, monkeypatch):
    write("text", invented.bitext(4) * 2)
    write("links", "0-0\n" * 8)
    cli(*command)
    monkeypatch.setattr(scratch, "_IN_MEMORY_BYTES", 1)
    monkeypatch.setattr(scratch, "_CHUNK_ITEMS", 1)
    with files_of_at_most(5):
        error = cli(*command, status=1).stderr.splitlines()[-1]
    assert f"cannot write to the temporary folder {tempfile.gettempdir()}: " in error


def test_the_folder_of_the_pairs_seen_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(duplicates, "_CACHE_KILOBYTES", 1)
    monkeypatch.setenv("SQLITE_TMPDIR", str(tmp_path))
    finder = duplicates.DuplicateFinder("line")
    with pytest.raises(WriteError, match=f"temporary folder {tmp_path}"), files_of_at_most(5):
        for number in range(10_000):
            finder.check([(number, [Row(str(number), "a")])])


@pytest.mark.parametrize("name", ["out.gz", "out.bz2", "out.xz"])
def test_the_end_of_a_compressed_file_is_checked_too(name):
    with pytest.raises(WriteError, match=f"cannot write {name}"), files_of_at_most(12):  # noqa: SIM117
        with open_output(name, [], "text") as file:
            file.write("a few words\n")
    assert not Path(name).exists()


def test_files_that_are_overwritten_in_place_are_all_restored(write):
    paths = write("first", "old"), write("second", "old")
    with pytest.raises(WriteError, match="second"), files_of_at_most(8):  # noqa: SIM117
        with output_group(in_place=True) as group:
            group.open(paths[0], [], "text").write("it fits")
            group.open(paths[1], [], "text").write("it does not fit")
    assert [Path(path).read_text() for path in paths] == ["old", "old"]


def test_a_pipe_that_does_not_block_gets_everything():
    reader = subprocess.Popen(["wc", "-c"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    os.set_blocking(reader.stdin.fileno(), False)
    with open_output(f"/dev/fd/{reader.stdin.fileno()}", [], "text") as file:
        file.write("a" * 1_000_000)
    assert int(reader.communicate()[0]) == 1_000_000
