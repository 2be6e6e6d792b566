"""Find which words of a sentence and its translation correspond, and do the jobs that rest on that.

The names in `__all__` are the public API. Each is imported at its first use, so that a program
which needs no model starts at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from shiftalign.errors import ShiftalignError as ShiftalignError
from shiftalign.version import __version__ as __version__

if TYPE_CHECKING:
    from shiftalign.aligner import Aligner as Aligner
    from shiftalign.checks.finding import Finding as Finding
    from shiftalign.formats.rewriting import RewriteSummary as RewriteSummary
    from shiftalign.jobs.analyze.analyses import (
        analyze_layers as analyze_layers,
        analyze_probe as analyze_probe,
    )
    from shiftalign.jobs.analyze.report import AnalysisReport as AnalysisReport
    from shiftalign.jobs.check.results import (
        CheckResult as CheckResult,
        CheckSummary as CheckSummary,
        Location as Location,
    )
    from shiftalign.jobs.filter.filter import Filter as Filter
    from shiftalign.jobs.filter.report import FilterSummary as FilterSummary
    from shiftalign.jobs.filter.verdicts import Reason as Reason, Verdict as Verdict
    from shiftalign.jobs.links.merging import symmetrize as symmetrize
    from shiftalign.jobs.links.remapping import remap as remap
    from shiftalign.jobs.links.scoring import Score as Score, score as score
    from shiftalign.jobs.pair.pairer import Pairer as Pairer
    from shiftalign.jobs.pictures.picture import Picture as Picture
    from shiftalign.jobs.pictures.showing import show as show
    from shiftalign.jobs.project.projector import Projector as Projector
    from shiftalign.jobs.project.results import (
        DocumentSummary as DocumentSummary,
        Placement as Placement,
        Projection as Projection,
        ProjectionSummary as ProjectionSummary,
    )
    from shiftalign.jobs.terms.files import (
        lexicon_from_file as lexicon_from_file,
        look_up_in_file as look_up_in_file,
    )
    from shiftalign.jobs.terms.lexicon import LexiconEntry as LexiconEntry, lexicon as lexicon
    from shiftalign.jobs.terms.lookup import Rendering as Rendering, look_up as look_up
    from shiftalign.jobs.terms.term_list import (
        TermEntry as TermEntry,
        extract_terms as extract_terms,
    )
    from shiftalign.jobs.translate.result import (
        Term as Term,
        Translation as Translation,
        TranslationSummary as TranslationSummary,
    )
    from shiftalign.jobs.translate.translator import Translator as Translator
    from shiftalign.links.alignment import Alignment as Alignment, Bead as Bead, Link as Link
    from shiftalign.links.groups import Group as Group
    from shiftalign.links.result_columns import to_columns as to_columns
    from shiftalign.pipeline.align_file import AlignSummary as AlignSummary
    from shiftalign.training.calls import (
        TrainingSummary as TrainingSummary,
        train as train,
        tune as tune,
    )
    from shiftalign.web.server import serve as serve
    from shiftalign.workflows import (
        Checker as Checker,
        analyze_curve as analyze_curve,
        project_document as project_document,
    )

_MODULE_OF_NAME = {
    "Aligner": "aligner",
    "Alignment": "links.alignment",
    "AlignSummary": "pipeline.align_file",
    "AnalysisReport": "jobs.analyze.report",
    "Bead": "links.alignment",
    "Checker": "workflows",
    "CheckResult": "jobs.check.results",
    "CheckSummary": "jobs.check.results",
    "DocumentSummary": "jobs.project.results",
    "Filter": "jobs.filter.filter",
    "FilterSummary": "jobs.filter.report",
    "Finding": "checks.finding",
    "Group": "links.groups",
    "LexiconEntry": "jobs.terms.lexicon",
    "Link": "links.alignment",
    "Location": "jobs.check.results",
    "Pairer": "jobs.pair.pairer",
    "Picture": "jobs.pictures.picture",
    "Placement": "jobs.project.results",
    "Projection": "jobs.project.results",
    "ProjectionSummary": "jobs.project.results",
    "Projector": "jobs.project.projector",
    "Reason": "jobs.filter.verdicts",
    "Rendering": "jobs.terms.lookup",
    "RewriteSummary": "formats.rewriting",
    "Score": "jobs.links.scoring",
    "Term": "jobs.translate.result",
    "TrainingSummary": "training.calls",
    "TermEntry": "jobs.terms.term_list",
    "Translation": "jobs.translate.result",
    "TranslationSummary": "jobs.translate.result",
    "Translator": "jobs.translate.translator",
    "Verdict": "jobs.filter.verdicts",
    "analyze_curve": "workflows",
    "analyze_layers": "jobs.analyze.analyses",
    "analyze_probe": "jobs.analyze.analyses",
    "extract_terms": "jobs.terms.term_list",
    "lexicon": "jobs.terms.lexicon",
    "lexicon_from_file": "jobs.terms.files",
    "look_up": "jobs.terms.lookup",
    "look_up_in_file": "jobs.terms.files",
    "project_document": "workflows",
    "remap": "jobs.links.remapping",
    "score": "jobs.links.scoring",
    "serve": "web.server",
    "show": "jobs.pictures.showing",
    "symmetrize": "jobs.links.merging",
    "to_columns": "links.result_columns",
    "train": "training.calls",
    "tune": "training.calls",
}

__all__ = ["ShiftalignError", "__version__", *_MODULE_OF_NAME]


def __getattr__(name: str) -> object:
    """Import a public name from its module, the first time that it is used."""
    if name not in _MODULE_OF_NAME:
        raise AttributeError(f"module 'shiftalign' has no attribute {name!r}")
    return getattr(import_module(f"shiftalign.{_MODULE_OF_NAME[name]}"), name)


def __dir__() -> list[str]:
    """List the public names, so that an editor can complete those not yet imported."""
    return __all__
