"""The manual's examples give what it says they give."""

import doctest
import re
import shlex

import pytest
from conftest import ROOT

from shiftalign.cli.main import main

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TEXTS = {page.name: page.read_text(encoding="utf-8") for page in PAGES}
COMMANDS = re.findall(
    r"```console\n\$ (?:\./run )?shiftalign (.*)\n([^`]*)```", "".join(TEXTS.values())
)


@pytest.mark.parametrize(("command", "output"), COMMANDS, ids=[command for command, _ in COMMANDS])
def test_commands(command, output, cli, monkeypatch):
    monkeypatch.chdir(ROOT)
    assert cli(*shlex.split(command)).stdout == output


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
