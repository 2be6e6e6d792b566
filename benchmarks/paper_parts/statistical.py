"""Get the links of the statistical aligners: those that were published, and those run here.

As in the paper, an aligner that is run here learns from the gold's text as well as from the corpus.
"""

import shutil
import tempfile
from pathlib import Path

from measure import run

from paper_parts.links import DIRECTIONS, MethodLinks
from paper_parts.study import Study, TextPair, write_lines, write_pairs
from shiftalign import Aligner

_PUBLISHED_FOLDERS = {"GIZA++": "giza", "fast_align": "fastalign"}


def published_links(study: Study) -> dict[str, MethodLinks]:
    """Return the test links of GIZA++ and fast_align from lilt/alignment-scripts, where known."""
    links = {}
    for title, name in _PUBLISHED_FOLDERS.items():
        folder = study.data / f"symmetrize/{name}.{study.pair}"
        if study.split == "test" and folder.is_dir():
            links[title] = MethodLinks(
                {direction: _read_lines(folder / direction) for direction in DIRECTIONS}
            )
    return links


def has_eflomal() -> bool:
    """Return True if eflomal's command is installed."""
    return shutil.which("eflomal-align") is not None


def eflomal_links(study: Study) -> MethodLinks:
    """Return eflomal's links for the gold pairs."""
    return MethodLinks(_run_eflomal(study)["gold"])


def eflomal_labels(study: Study) -> list[Path]:
    """Return the files of eflomal's forward and reverse links for the study's tuning text."""
    paths = []
    for direction, lines in _run_eflomal(study)["tuning"].items():
        paths.append(study.path(f"eflomal-{direction}", lines, ".links"))
        write_lines(paths[-1], lines)
    return paths


def _run_eflomal(study: Study) -> dict[str, dict[str, list[str]]]:
    """Return eflomal's links in each direction, for the "gold" and for the "tuning" pairs."""

    def align() -> dict[str, dict[str, list[str]]]:
        """Run eflomal on the text in lower case, and keep the links that the study needs."""
        pairs, n_gold = _learned_pairs(study), len(study.gold.pairs)
        with tempfile.TemporaryDirectory() as scratch:
            source, target, forward, reverse = (Path(scratch, name) for name in "stfr")
            for side, path in enumerate([source, target]):
                write_lines(path, (pair[side].lower() for pair in pairs))
            run("eflomal-align", "-s", source, "-t", target, "-f", forward, "-r", reverse)
            links = {"forward": _read_lines(forward), "reverse": _read_lines(reverse)}
        spans = {"gold": slice(n_gold), "tuning": slice(n_gold, n_gold + study.budget.tuning_pairs)}
        return {
            name: {direction: lines[span] for direction, lines in links.items()}
            for name, span in spans.items()
        }

    return study.cached("eflomal", [*_inputs(study), study.budget.tuning_pairs], align)


def counts_links(study: Study, *, fast: bool) -> MethodLinks:
    """Return the links of `counts`, which merges the directions itself. `fast` drops its head."""

    def align() -> list[str]:
        """Learn from all the text, and keep the links of the gold pairs."""
        aligner = Aligner(method="counts", fast=fast, threads=study.hardware["threads"])
        with tempfile.TemporaryDirectory() as scratch:
            text, links = Path(scratch, "pairs.txt"), Path(scratch, "links")
            write_pairs(text, _learned_pairs(study))
            aligner.align_file(text, output=links)
            return _read_lines(links)[: len(study.gold.pairs)]

    return MethodLinks({"merged": study.cached("counts", [*_inputs(study), fast], align)})


def _learned_pairs(study: Study) -> list[TextPair]:
    """Return the gold's pairs, followed by a sample of the corpus."""
    return study.gold.pairs + study.training_sample(study.budget.statistical_pairs)


def _inputs(study: Study) -> list[object]:
    """Return what decides the result of `_learned_pairs`."""
    return [study.gold.digest, study.corpus_digest, study.budget.statistical_pairs]


def _read_lines(path: Path) -> list[str]:
    """Return the lines of a file of links."""
    return path.read_text("utf-8").splitlines()
