"""The page's routes that give the findings of `check`, and that take a glossary for them."""

import hashlib
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from fastapi import FastAPI, HTTPException, Request, Response

from shiftalign.checks.glossary import GlossaryCheck
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.glossary import read_glossary
from shiftalign.formats.json_lines import Record
from shiftalign.jobs.check.contexts import TextPair
from shiftalign.jobs.check.reviewing import (
    Review,
    Reviewer,
    ShownFinding,
    StoredLinks,
    find_inconsistencies,
)
from shiftalign.runtime.turns import AbandonedError, Cores
from shiftalign.text.spans import utf16_offsets
from shiftalign.text.terms import Glossary
from shiftalign.web.models import PageModels
from shiftalign.web.page_schemas import CompareIn, ReviewIn, TextsIn
from shiftalign.web.responses import answer_page
from shiftalign.web.uploads import UploadOptions, parse_options, saved_uploads
from shiftalign.web.wording import with_control_names

log = logger_for(__name__)

_MAX_GLOSSARIES = 8  # A judgement, which bounds memory. The page uploads a forgotten one again.


class _Glossaries:
    """Keeps the glossaries that were used last, by their digests.

    Attributes:
        check_for: It takes a glossary and two languages, and gives their check, which is kept too.
    """

    def __init__(self) -> None:
        self._by_digest: dict[str, Glossary] = {}
        self._lock = threading.Lock()
        self.check_for = lru_cache(_MAX_GLOSSARIES)(GlossaryCheck)

    def add(self, digest: str, glossary: Glossary) -> None:
        """Keep a glossary, and forget the one that has been unused longest if there are many."""
        with self._lock:
            self._by_digest.pop(digest, None)
            self._by_digest[digest] = glossary
            if len(self._by_digest) > _MAX_GLOSSARIES:
                del self._by_digest[next(iter(self._by_digest))]

    def get(self, digest: str | None) -> Glossary | None:
        """Return the glossary with a digest, or None for None. Refuse the request if it is gone."""
        if digest is None:
            return None
        if (glossary := self._by_digest.get(digest)) is None:
            raise HTTPException(409, "the server no longer has this glossary")
        self.add(digest, glossary)
        return glossary


def add_review_routes(app: FastAPI, models: PageModels, cores: Cores) -> None:
    """Add the routes that review a few pairs, compare all of them, and read a glossary."""
    glossaries = _Glossaries()

    @app.post("/page/review", include_in_schema=False)
    async def review(body: ReviewIn, request: Request) -> Response:
        """Give the findings and the risk of each of a few pairs."""
        glossary, langs = glossaries.get(body.glossary), body.known_langs

        def review_all() -> Record:
            """Load the model if need be, and review the pairs."""
            find_term_errors = glossaries.check_for(glossary, langs) if glossary else None
            reviewer = Reviewer(models.for_review.pipeline, langs, find_term_errors)
            return {"results": _review(reviewer, body.pairs)}

        return await answer_page(request, cores, review_all)

    @app.post("/page/compare", include_in_schema=False)
    async def compare(body: CompareIn, request: Request) -> Response:
        """Give the findings of consistency among all the pairs of a file."""
        has_glossary = glossaries.get(body.glossary) is not None
        segmenter = models.for_review.spec.segmenter
        return await answer_page(request, cores, _compare, body, segmenter, has_glossary)

    @app.post("/page/glossary", include_in_schema=False)
    async def add_glossary(request: Request, options: str) -> Response:
        """Read an uploaded glossary, and give the digest by which later requests name it."""
        upload, content = parse_options(options), await request.body()
        return await answer_page(request, cores, _read_glossary, upload, content, glossaries)


def _review(reviewer: Reviewer, pairs: Sequence[TextsIn]) -> list[Record]:
    """Return the record of each pair's review. If one pair fails, the others are tried alone."""
    try:
        text_pairs = [pair.text_pair() for pair in pairs]
        return list(map(_review_record, reviewer.review(text_pairs), text_pairs))
    except AbandonedError:
        raise
    except Exception as error:
        if len(pairs) > 1:
            return [record for pair in pairs for record in _review(reviewer, [pair])]
        if isinstance(error, ShiftalignError):
            return [{"risk": 0, "findings": [], "error": with_control_names(str(error))}]
        log.exception("a pair could not be checked")
        return [{"risk": 0, "findings": [], "error": "the checks failed on this pair"}]


def _review_record(review: Review, pair: TextPair) -> Record:
    """Return one pair's review as JSON, without the fields that are empty."""
    findings = [_finding_record(finding, pair.texts) for finding in review.findings]
    optional = {"not_checked": review.not_checked, "usage": review.links}
    return {"risk": round(review.risk, 6), "findings": findings} | {
        name: value for name, value in optional.items() if value is not None
    }


def _finding_record(shown: ShownFinding, texts: Sequence[str]) -> Record:
    """Return a finding as JSON, with spans that count the UTF-16 units of the pair's texts."""
    record = shown.finding._asdict()
    for name, text in zip(("source_spans", "target_spans"), texts, strict=True):
        units = utf16_offsets(text) if record[name] else []
        record[name] = [(units[start], units[end]) for start, end in record[name]]
    return record | {"accepting": shown.accepting}


def _compare(body: CompareIn, segmenter: str, has_glossary: bool) -> Record:
    """Return the findings of consistency, each after the index of its pair."""

    def reviewed_pairs() -> Iterator[tuple[int, TextPair, StoredLinks]]:
        """Yield the pairs that have links. Review has reported any whose context is damaged."""
        for index, pair in enumerate(body.pairs):
            if pair.usage is not None:
                with suppress(ShiftalignError):
                    yield index, pair.text_pair(), pair.usage

    findings = find_inconsistencies(
        reviewed_pairs(), body.known_langs, segmenter, has_glossary=has_glossary
    )
    texts = [(pair.source, pair.target) for pair in body.pairs]
    return {
        "findings": [(index, _finding_record(shown, texts[index])) for index, shown in findings]
    }


def _read_glossary(options: UploadOptions, content: bytes, glossaries: _Glossaries) -> Record:
    """Read and keep an uploaded glossary, and return its digest, its size and any warnings."""
    source, _, target = (tag.strip() for tag in options.langs.partition(","))
    langs = (source, target) if source and target else None
    with saved_uploads(options, content, "glossary", absent=["columns"]) as (paths, warnings):
        glossary = read_glossary(paths["glossary"], langs, options.encoding_name)
    settings = Path(paths["glossary"]).name, source, target, options.encoding_name
    digest = hashlib.sha256(ascii(settings).encode() + content).hexdigest()
    glossaries.add(digest, glossary)
    return {"digest": digest, "n_terms": len(glossary.entries), "warnings": warnings}
