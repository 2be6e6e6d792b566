"""Create the web application, with the routes of the JSON API."""

from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import asynccontextmanager
from functools import partial
from typing import Any, TypeVar

from anyio import to_thread
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect

from shiftalign.aligner import Aligner
from shiftalign.errors import ShiftalignError
from shiftalign.formats.json_lines import Record
from shiftalign.formats.links.jsonl import alignment_record
from shiftalign.jobs.project.projector import Projector
from shiftalign.jobs.project.results import Projection, projection_record
from shiftalign.runtime.turns import Cores
from shiftalign.text.segmenter import find_word_offsets
from shiftalign.text.spans import utf16_offsets
from shiftalign.text.words import MAX_CHARACTERS, MAX_WORDS, split
from shiftalign.version import __version__
from shiftalign.web import schemas
from shiftalign.web.guard import RequestGuard
from shiftalign.web.page_routes import add_page_routes
from shiftalign.web.responses import (
    abandoned_response,
    error_response,
    json_response,
    run_while_connected,
)

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Response]])

_DESCRIPTION = (
    f"Word alignment. A request may have {schemas.MAX_BODY_BYTES:,} bytes, a batch "
    f"{schemas.MAX_BATCH_PAIRS} pairs, and a side {MAX_WORDS:,} words and {MAX_CHARACTERS:,} "
    "characters."
)
# These are judgements.
_MAX_REQUEST_THREADS = 256
_MAX_PROBLEMS_NAMED = 5
_MAX_DETAIL_CHARACTERS = 1000


def create_app(aligner: Aligner, allowed_hosts: Collection[str] | None) -> FastAPI:
    """Create the application. It answers only to `allowed_hosts`, or to any name for None."""
    app = FastAPI(
        title="shiftalign",
        version=__version__,
        description=_DESCRIPTION,
        # FastAPI's own documentation pages would load scripts from other sites.
        docs_url=None,
        redoc_url=None,
        lifespan=_raise_thread_limit,
    )
    app.add_middleware(RequestGuard, allowed_hosts=allowed_hosts)
    app.add_exception_handler(ShiftalignError, lambda _, error: error_response(str(error)))
    app.add_exception_handler(RequestValidationError, _explain_invalid_request)
    app.add_exception_handler(ClientDisconnect, lambda *_: abandoned_response())
    cores = Cores(aligner.pipeline.engine.threads)
    _add_api_routes(app, aligner, cores)
    add_page_routes(app, aligner, cores)
    return app


@asynccontextmanager
async def _raise_thread_limit(app: FastAPI) -> AsyncIterator[None]:
    """Allow many request threads while the server runs, so that a small request can always queue.

    Most of those threads only wait for their turn on a core.
    """
    to_thread.current_default_thread_limiter().total_tokens = _MAX_REQUEST_THREADS
    yield


def _add_api_routes(app: FastAPI, aligner: Aligner, cores: Cores) -> None:
    """Add the routes that align and project, and the health check."""
    projector = Projector(aligner)

    def post_route(path: str, response_model: type) -> Callable[[Handler], Handler]:
        """Return the decorator of a POST route, with its answers described for OpenAPI."""
        return app.post(path, response_model=response_model, responses=schemas.ERROR_RESPONSES)

    @post_route("/align", schemas.AlignOut)
    async def align(body: schemas.AlignIn, request: Request) -> Response:
        """Align one pair."""
        return await run_while_connected(
            request,
            cores,
            lambda: _record_or_error(_align_pairs(aligner, [body], body)[0]),
        )

    @post_route("/align/batch", schemas.BatchOut)
    async def align_batch(body: schemas.BatchIn, request: Request) -> Response:
        """Align several pairs. One that cannot be aligned has an `error`, and harms no other."""
        return await run_while_connected(
            request,
            cores,
            lambda: json_response({"results": _align_pairs(aligner, body.pairs, body)}),
        )

    async def project(
        request: Request, method: Callable[..., Projection], *arguments: Any
    ) -> Response:
        """Call one of the projector's methods for a request, and answer with its result."""
        return await run_while_connected(
            request, cores, lambda: _record_or_error(projection_record(method(*arguments)))
        )

    @post_route("/project/labels", schemas.ProjectionOut)
    async def project_labels(body: schemas.LabelsIn, request: Request) -> Response:
        """Carry BIO labels, or plain ones such as parts of speech, to a tokenised translation."""
        labels = partial(projector.labels, scheme=body.scheme)
        return await project(request, labels, body.source, body.labels, body.target)

    @post_route("/project/spans", schemas.ProjectionOut)
    async def project_spans(body: schemas.SpansIn, request: Request) -> Response:
        """Carry character spans to a raw translation."""
        spans = [span.model_dump() for span in body.spans]
        return await project(request, projector.spans, body.source, spans, body.target)

    @post_route("/project/markup", schemas.ProjectionOut)
    async def project_markup(body: schemas.MarkupIn, request: Request) -> Response:
        """Put a source's inline HTML or XLIFF tags into its plain translation."""
        return await project(request, projector.markup, body.source, body.target)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Give the version and the model. The server answers only once the model is loaded."""
        return {"version": __version__, "model": str(aligner.pipeline)}


def _align_pairs(
    aligner: Aligner, pairs: Sequence[schemas.PairIn], options: schemas.AlignIn | schemas.BatchIn
) -> list[Record]:
    """Align a request's pairs, and return a JSON record for each.

    The record of raw text also has that text, and offsets in the unit that the request chose.
    """
    if options.threshold is not None and options.threshold < schemas.LOW_THRESHOLD:
        _check_possible_links(pairs, options.raw, aligner.spec.segmenter)
    alignments = aligner.align_batch(
        [(pair.source, pair.target) for pair in pairs],
        raw=options.raw,
        gloss=options.gloss,
        threshold=options.threshold,
    )
    records = list(map(alignment_record, alignments))
    if not options.raw:
        return records
    for record, pair in zip(records, pairs, strict=True):
        for side in ("source", "target"):
            text = record[f"{side}_text"] = getattr(pair, side)
            if options.offsets == "utf-16":
                _convert_to_utf16(record, side, text)
    return records


def _check_possible_links(pairs: Sequence[schemas.PairIn], raw: bool, segmenter: str) -> None:
    """Raise an error if linking every word to every other would make the answer too large."""

    def count_words(side: str | list[str]) -> int:
        """Count the words of one side of a pair."""
        if raw and isinstance(side, str):
            return len(find_word_offsets(side, segmenter))
        return len(split(side))

    n_possible = sum(count_words(pair.source) * count_words(pair.target) for pair in pairs)
    if n_possible > schemas.MAX_POSSIBLE_LINKS:
        raise ShiftalignError(
            f"with a `threshold` under {schemas.LOW_THRESHOLD}, a request may have "
            f"{schemas.MAX_POSSIBLE_LINKS:,} possible links, and this has {n_possible:,}. Send "
            "less text, or raise the threshold"
        )


def _convert_to_utf16(record: Record, side: str, text: str) -> None:
    """Make the offsets of one side's words and groups count UTF-16 units, not code points."""
    units = utf16_offsets(text)

    def converted(spans: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
        """Return spans of the text with both ends counted in UTF-16 units."""
        return [(units[start], units[end]) for start, end in spans]

    record[f"{side}_offsets"] = converted(record[f"{side}_offsets"])
    for group in record["groups"]:
        group[f"{side}_spans"] = converted(group[f"{side}_spans"])


def _record_or_error(record: Record) -> Response:
    """Answer with a record, or refuse the request if the record has an `error`."""
    return error_response(record["error"]) if "error" in record else json_response(record)


def _explain_invalid_request(request: Request, error: Any) -> Response:
    """Refuse a request that does not fit its schema, in one sentence that does not echo it."""
    if "json" not in request.headers.get("content-type", ""):
        return error_response("send JSON, with the header Content-Type: application/json")
    explanations = []
    for problem in error.errors()[:_MAX_PROBLEMS_NAMED]:
        if problem["type"] == "json_invalid":
            explanations.append(f"the body is not valid JSON: {problem['ctx']['error']}")
        else:
            field_path = ".".join(map(str, problem["loc"][1:]))
            explanations.append(f"{field_path or 'the body'}: {problem['msg']}")
    return error_response("; ".join(explanations)[:_MAX_DETAIL_CHARACTERS])
