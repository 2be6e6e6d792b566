"""The routes."""

import threading
from collections.abc import Callable, Collection, Sequence
from importlib.resources import files
from itertools import accumulate
from typing import Any, TypeVar

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError

from shiftalign.errors import ShiftalignError
from shiftalign.formats.json_lines import Record, as_line
from shiftalign.formats.links.jsonl import alignment_record
from shiftalign.jobs.project.projector import Projector
from shiftalign.jobs.project.records import projection_record
from shiftalign.jobs.project.results import Projection
from shiftalign.pipeline.aligner import Aligner, pipeline_of
from shiftalign.text.words import MAX_CHARACTERS, MAX_WORDS
from shiftalign.version import __version__
from shiftalign.web import schemas
from shiftalign.web.guard import Guard
from shiftalign.web.uploads import read_upload

Handler = TypeVar("Handler", bound=Callable[..., Response])

_DESCRIPTION = (
    f"Word alignment. A request may have {schemas.MAX_BODY_BYTES:,} bytes, a batch "
    f"{schemas.MAX_BATCH_PAIRS} pairs, and a side {MAX_WORDS:,} words and {MAX_CHARACTERS:,} "
    "characters."
)
_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def make_app(aligner: Aligner, hosts: Collection[str] | None) -> FastAPI:
    # FastAPI's own documentation pages would load scripts from other sites.
    app = FastAPI(
        title="shiftalign",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,
        redoc_url=None,
    )
    app.add_middleware(Guard, hosts=hosts)
    app.add_exception_handler(ShiftalignError, lambda _, error: _json({"detail": str(error)}, 422))
    app.add_exception_handler(RequestValidationError, _invalid)
    _add_api(app, aligner)
    _add_page(app)
    return app


def _add_api(app: FastAPI, aligner: Aligner) -> None:
    projector = Projector(aligner)
    pipeline = pipeline_of(aligner)
    turn = threading.Semaphore(pipeline.engine.threads)  # More at once would only take memory.

    def route(path: str, answer: type) -> Callable[[Handler], Handler]:
        return app.post(path, response_model=answer, responses=schemas.PROBLEMS)

    def aligned(pairs: Sequence[schemas.PairIn], raw: bool, offsets: str) -> list[Record]:
        with turn:
            results = aligner.align_batch([(pair.source, pair.target) for pair in pairs], raw=raw)
        records = list(map(alignment_record, results))
        if not raw:
            return records
        for record, pair in zip(records, pairs, strict=True):
            for side in ("source", "target"):
                text = record[f"{side}_text"] = getattr(pair, side)
                if offsets == "utf-16":
                    record[f"{side}_offsets"] = _in_utf16(text, record[f"{side}_offsets"])
        return records

    @route("/align", schemas.AlignOut)
    def align(request: schemas.AlignIn) -> Response:
        """Align one pair."""
        return _whole(aligned([request], request.raw, request.offsets)[0])

    @route("/align/batch", schemas.BatchOut)
    def align_batch(request: schemas.BatchIn) -> Response:
        """Align several. One that cannot be aligned has an `error`, and harms no other."""
        return _json({"results": aligned(request.pairs, request.raw, request.offsets)})

    def projected(method: Any, *arguments: Any) -> Response:
        with turn:
            result: Projection = method(*arguments)
        return _whole(projection_record(result))

    @route("/project/labels", schemas.ProjectionOut)
    def project_labels(request: schemas.LabelsIn) -> Response:
        """Carry BIO labels to a tokenised translation."""
        return projected(projector.labels, request.source, request.labels, request.target)

    @route("/project/spans", schemas.ProjectionOut)
    def project_spans(request: schemas.SpansIn) -> Response:
        """Carry character spans to a raw translation."""
        spans = [span.model_dump() for span in request.spans]
        return projected(projector.spans, request.source, spans, request.target)

    @route("/project/markup", schemas.ProjectionOut)
    def project_markup(request: schemas.MarkupIn) -> Response:
        """Put a source's inline HTML or XLIFF tags into its plain translation."""
        return projected(projector.markup, request.source, request.target)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Answers once the model is loaded."""
        return {"version": __version__, "model": str(pipeline)}


def _add_page(app: FastAPI) -> None:
    """These routes serve the page alone, and are no part of the API."""
    assets = {file.name: file.read_bytes() for file in (files(__package__) / "page").iterdir()}

    @app.get("/", include_in_schema=False)
    @app.get("/page/{name}", include_in_schema=False)
    async def page(name: str = "index.html") -> Response:
        if name not in assets:
            return _json({"detail": "Not Found"}, 404)
        return Response(assets[name], 200, _PAGE_HEADERS, _TYPES[name.rpartition(".")[2]])

    @app.post("/page/open", include_in_schema=False)
    async def open_file(request: Request, name: str, raw: bool) -> Response:
        return _json(await run_in_threadpool(read_upload, name, await request.body(), raw=raw))


def _json(record: object, status: int = 200) -> Response:
    return Response(as_line(record), status, media_type="application/json")


def _whole(record: Record) -> Response:
    return _json({"detail": record["error"]}, 422) if "error" in record else _json(record)


def _invalid(request: Request, error: Any) -> Response:
    """One sentence, which does not echo the input."""
    problems = [
        f"{'.'.join(map(str, problem['loc'][1:])) or 'the body'}: {problem['msg']}"
        if problem["type"] != "json_invalid"
        else f"the body is not valid JSON: {problem['ctx']['error']}"
        for problem in error.errors()[:5]
    ]
    if "json" not in request.headers.get("content-type", ""):
        problems = ["send JSON, with the header Content-Type: application/json"]
    return _json({"detail": "; ".join(problems)[:1000]}, 422)


def _in_utf16(text: str, offsets: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    units = [0, *accumulate(2 if char > "\uffff" else 1 for char in text)]
    return [(units[start], units[end]) for start, end in offsets]
