"""The manual's examples give what it says they give."""

import doctest
import os
import re
import shlex
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest
from conftest import ROOT

from scripts.api_reference import reference
from shiftalign.cli.main import main

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
TEXTS = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
TUTORIAL = TEXTS["tutorial.md"]
COMMANDS = re.findall(
    r"```console\n\$ (?:\./run (?:--light )?)?shiftalign (.*)\n([^`]*)```",
    "".join(text for text in TEXTS.values() if text != TUTORIAL),
)


@pytest.mark.slow
def test_the_tutorial(tmp_path):
    """In a shell, in order. '...' in what a command prints stands for anything."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shell = {"cwd": tmp_path, "env": os.environ | {"PATH": path}, "encoding": "utf-8"}
    steps = re.findall(r"^\$ (.*)\n((?:[^$`].*\n)*)", TUTORIAL, re.MULTILINE)
    assert len(steps) == TUTORIAL.count("\n$ ") > 8
    for command, shown in steps:
        if command == "shiftalign serve":
            assert_the_page_has_what_the_tutorial_names(shell)
            continue
        result = subprocess.run(command, shell=True, capture_output=True, **shell)
        assert result.returncode == 0, result.stderr
        assert doctest.OutputChecker().check_output(shown, result.stdout, doctest.ELLIPSIS), (
            result.stdout
        )
    assert "paiement" in (tmp_path / "pair.svg").read_text(encoding="utf-8")


def assert_the_page_has_what_the_tutorial_names(shell):
    command = ["shiftalign", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, **shell) as server:
        try:
            notice = next(line for line in server.stderr if "Serving on" in line)
            connection = HTTPConnection(re.search("//(127.*)/", notice)[1])
            connection.request("GET", "/")
            page = connection.getresponse().read().decode()
            connection.close()
        finally:
            server.terminate()
    buttons = re.findall(r"\*\*(.+?)\*\*", TUTORIAL)
    assert buttons and all(button in page for button in buttons)


@pytest.mark.slow
@pytest.mark.parametrize(("command", "output"), COMMANDS, ids=[command for command, _ in COMMANDS])
def test_commands(command, output, cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    status = 3 if command.startswith("check ") else 0
    assert cli(*shlex.split(command), status=status).stdout == output


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, text in TEXTS.items() if ">>> " in text])
def test_python(name):
    examples = doctest.DocTestParser().get_doctest(TEXTS[name], {}, name, name, 0)
    assert doctest.DocTestRunner().run(examples).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=TEXTS)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", TEXTS[page.name]):
        text = (page.parent / path if path else page).read_text("utf-8", errors="replace")
        headings = [re.sub(r"[^\w -]", "", line).strip() for line in re.findall("^#.*", text, re.M)]
        assert not anchor or anchor in [line.lower().replace(" ", "-") for line in headings]


def test_every_flag_is_in_the_manual():
    manual = "".join(TEXTS.values())
    commands = list(main.commands.values())
    for command in commands:
        commands += getattr(command, "commands", {}).values()
        for parameter in command.params:
            flags = [*parameter.opts, *parameter.secondary_opts]
            assert parameter.param_type_name == "argument" or any(flag in manual for flag in flags)


def test_the_api_reference_is_current():
    assert TEXTS["api.md"] == reference(), "run scripts/api_reference.py"
