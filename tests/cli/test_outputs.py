"""Every command's output: where it goes, and what it must never destroy."""

import os
import shlex
import subprocess
import sys

import invented
import pytest
from conftest import TINY
from filelock import FileLock

COMMANDS = {
    "align": ["align", "text", "--model", TINY],
    "lexicon": ["lexicon", "text", "--links", "links"],
    "symmetrize": ["symmetrize", "links", "links"],
    "remap": ["remap", "links", "text", "text"],
    "show": ["show", "text", "--links", "links", "--format", "text"],
    "translate": ["translate", "plain", "--model", TINY],
    "project": ["project", "plain", "plain", "--as", "xml", "--model", TINY],
    "analyze": ["analyze", "layers", "text", "--model", TINY],
    "atools": ["compat", "atools", "-c", "invert", "-i", "links"],
}
every_command = pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /dev and /proc")


@pytest.fixture(autouse=True)
def files(write, tmp_path, monkeypatch):
    write("text", invented.bitext(2))
    write("links", "0-0\n1-1\n")
    write("plain", "baba .\n")
    monkeypatch.chdir(tmp_path)


def shell(script):
    command = f'shiftalign() {{ {shlex.quote(sys.executable)} -m shiftalign "$@"; }}; {script}'
    return subprocess.run(["bash", "-c", command], capture_output=True, encoding="utf-8")


@every_command
def test_a_name_that_promises_another_format_is_refused(command, cli, tmp_path):
    for name in ("out.tmx", "out.XLF.gz", "out.docx"):
        assert "promises" in cli(*command, "-o", name, status=1).stderr
    assert not list(tmp_path.glob("out*"))


@every_command
def test_a_second_writer_is_kept_out(command, cli, write, tmp_path):
    write("out.partial", "the first run's")
    with FileLock(tmp_path / "out.partial.lock"):
        assert "another run is writing out" in cli(*command, "-o", "out", status=1).stderr
    assert (tmp_path / "out.partial").read_text() == "the first run's"


@every_command
def test_an_input_is_kept_under_any_name(command, cli, tmp_path):
    given = next(name for name in command if name in ("text", "links", "plain"))
    os.link(given, "other")
    assert "also an input" in cli(*command, "-o", "other", status=1).stderr


@on_linux
@every_command
def test_an_open_descriptor_is_written_in_place(command, cli, tmp_path):
    with (tmp_path / "log").open("wb", buffering=0) as log:
        log.write(b"before\n")
        (tmp_path / "alias").symlink_to(f"/dev/fd/{log.fileno()}")
        cli(*command, "-o", "alias")
        log.write(b"after\n")
    assert (tmp_path / "log").read_text() == f"before\n{cli(*command).stdout}after\n"


@on_linux
@pytest.mark.slow
@pytest.mark.parametrize("name", ["/dev/stdout", "/proc/self/fd/1", "log"])
def test_standard_output_by_name(name, write, tmp_path):
    write("log", "earlier\n")
    shell(f"{{ shiftalign symmetrize links links -o {name}; echo later; }} >> log")
    assert (tmp_path / "log").read_text() == "earlier\n0-0\n1-1\nlater\n"


@on_linux
@pytest.mark.slow
@pytest.mark.parametrize(
    "script",
    [
        f"shiftalign align - --model {TINY} -o text < text",
        "shiftalign lexicon /dev/stdin --links links -o text < text",
        "shiftalign lexicon text --links links >> text",
    ],
)
def test_an_input_that_the_shell_opened_is_kept(script, tmp_path):
    result = shell(script)
    assert result.returncode == 1 and "also an input" in result.stderr
    assert (tmp_path / "text").read_text() == invented.bitext(2)


@on_linux
@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments", ["score links links", "--help", "--version", "align -h", "symmetrize links links"]
)
def test_a_full_device_is_one_line(arguments):
    result = shell(f"shiftalign {arguments} > /dev/full")
    assert (result.returncode, result.stderr) == (
        1,
        "Error: cannot write standard output: No space left on device\n",
    )


@pytest.mark.parametrize("command", ["align", "lexicon"])
def test_a_run_that_aligns_nothing_fails_and_replaces_nothing(command, cli, write, tmp_path):
    result = cli(
        command, write("bad", "a\nb\n"), "--model", TINY, "-o", write("out", "old"), status=1
    )
    assert "no line of" in result.stderr and (tmp_path / "out").read_text() == "old"


@on_linux
def test_a_private_output_stays_private(cli, write, tmp_path):
    write("out", "old")
    (tmp_path / "out").chmod(0o600)
    cli(*COMMANDS["symmetrize"], "-o", "out")
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o600


@on_linux
def test_messages_hold_no_control_characters(cli, write, caplog):
    glossary = write("e.csv", "source,target (\x1b]0;hi\a),target\ndesk,x,y\n")
    tmx = write("a.tmx", '<tmx><tu><tuv xml:lang="&#x9b;31mfr"/></tu></tmx>')
    named = write("a\x1b[2J\nb", "no bars\n" + invented.bitext(1))
    for arguments, shown in [
        ([*COMMANDS["translate"], "--glossary", glossary], r"\x1b]0;hi\x07"),
        (["align", tmx], r"\x9b31mfr"),
        (["align", named, "--model", TINY], r"a\x1b[2J\nb, line 1"),
        (["score", "a", "b", "\x1b[2J"], r"\x1b[2J"),
    ]:
        errors = cli(*arguments, status=None).stderr
        assert shown in errors and errors.replace("\n", "").isprintable()
    assert "\x1b" not in caplog.text
