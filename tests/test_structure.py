"""The rules that keep the package's parts apart."""

import ast
import re
import subprocess
import sys
import tomllib
from collections import Counter
from itertools import chain
from pathlib import Path

import pytest
from conftest import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from shiftalign.methods.table import METHODS

SOURCE = ROOT / "src/shiftalign"


@pytest.fixture(scope="module")
def nodes():
    """Each with the path of its file."""
    trees = {
        path.relative_to(SOURCE).as_posix(): ast.parse(path.read_bytes())
        for path in SOURCE.rglob("*.py")
    }
    return [(path, node) for path, tree in trees.items() for node in ast.walk(tree)]


def test_imports_run_one_way():
    command = [Path(sys.executable).with_name("lint-imports"), "--no-cache"]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stdout


def test_only_the_table_and_its_own_file_know_a_methods_name(nodes):
    for path, node in nodes:
        if isinstance(node, ast.Constant) and node.value in METHODS:
            if (path, node.value) == ("training/data/labels.py", "counts"):
                continue  # The name of an array in the stored format of an unfinished run.
            module = METHODS[node.value].loader.partition(":")[0].replace(".", "/")
            assert path in ("methods/table.py", f"methods/{module}.py"), (path, node.value)


def test_nothing_private_is_imported_and_nothing_is_patched(nodes):
    """ruff's SLF001 catches private attributes."""
    for path, node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
            for part in ".".join(names).split("."):
                is_private = part.startswith("_") and not part.endswith("__")
                assert not is_private and part != "mock", (path, part)


def test_no_two_classes_share_a_name(nodes):
    names = Counter(node.name.lstrip("_") for _, node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_librarys_errors_name_arguments_and_not_flags(nodes):
    """A flag may stand in a whole command that a message quotes."""
    for path, node in nodes:
        if isinstance(node, ast.Raise) and not path.startswith("cli/"):
            parts = [part.value for part in ast.walk(node) if isinstance(part, ast.Constant)]
            message = re.sub(
                "'(shiftalign )?(train|tune|align) [^']*'", "", "".join(map(str, parts))
            )
            assert not re.search("--[a-z]", message), (path, message)


def test_the_light_install_differs_only_in_what_it_leaves_out():
    full, light = (
        tomllib.loads((ROOT / name).read_text())["project"]
        for name in ("pyproject.toml", "light/pyproject.toml")
    )
    heavy = (
        "torch",
        "transformers",
        "tensorboardX",
        "matplotlib",
        "numba",
        "anyascii",
        "simplemma",
        "backports.zstd",
    )
    assert light["dependencies"] == [k for k in full["dependencies"] if not k.startswith(heavy)]
    del full["optional-dependencies"]["dev"]
    for key in ("optional-dependencies", "requires-python", "scripts", "license"):
        assert light[key] == full[key]


def test_every_dependency_is_pinned():
    """Or a fresh machine lacks what was installed by hand on an old one."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    wanted = chain(project["dependencies"], *project["optional-dependencies"].values())
    pinned = (ROOT / "requirements.txt").read_text().splitlines()[1:]
    assert set(map(_package, wanted)) - set(map(_package, pinned)) == set()


def _package(requirement):
    return canonicalize_name(Requirement(requirement).name)
