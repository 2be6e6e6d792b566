"""The routes that only the page uses. They are not part of the public API."""

from importlib.resources import files

from fastapi import FastAPI, Request, Response

from shiftalign.aligner import Aligner
from shiftalign.errors import ShiftalignError
from shiftalign.formats.beads import write_tmx
from shiftalign.formats.json_lines import Record
from shiftalign.jobs.filter.judging import judge_pair_quietly
from shiftalign.jobs.pair.pairer import Pairer
from shiftalign.jobs.pair.reading import read_documents
from shiftalign.links.alignment import Bead
from shiftalign.methods.settings import parse_langs
from shiftalign.runtime.turns import Cores, while_awaited
from shiftalign.text.sentences import join_texts
from shiftalign.web import schemas
from shiftalign.web.corpus import read_corpus
from shiftalign.web.responses import error_response, json_response, run_while_connected
from shiftalign.web.uploads import UploadOptions, parse_options, saved_uploads, with_control_names

_MEDIA_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css"}
_ASSET_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def add_page_routes(app: FastAPI, aligner: Aligner, cores: Cores) -> None:
    """Add the routes that serve the page's files, and those that its scripts call."""
    assets = {file.name: file.read_bytes() for file in (files(__package__) / "page").iterdir()}
    pipeline = aligner.pipeline

    @app.get("/page/model", include_in_schema=False)
    def describe_model() -> Response:
        """Describe the model. Its identity tells the page if stored scores are the model's own."""
        name = str(pipeline)
        return json_response(
            {
                "name": name,
                "identity": [name, *pipeline.identity],
                "can_gloss": pipeline.linker_factory.can_gloss,
                "gloss": aligner.spec.settings.gloss,
            }
        )

    @app.get("/", include_in_schema=False)
    @app.get("/page/{name}", include_in_schema=False)
    async def get_asset(name: str = "index.html") -> Response:
        """Give the page's HTML, or one of its scripts or style sheets."""
        if name not in assets:
            return error_response("Not Found", 404)
        return Response(assets[name], 200, _ASSET_HEADERS, _MEDIA_TYPES[name.rpartition(".")[2]])

    @app.post("/page/open", include_in_schema=False)
    async def open_corpus(request: Request, options: str) -> Response:
        """Read an uploaded corpus, and give its pairs with any links that it has."""
        upload, content = parse_options(options), await request.body()
        return await run_while_connected(
            request, cores, lambda: json_response(read_corpus(upload, content, pipeline.segmenter))
        )

    @app.post("/page/pair", include_in_schema=False)
    async def open_documents(request: Request, options: str) -> Response:
        """Pair the sentences of two uploaded documents."""
        upload, content = parse_options(options), await request.body()
        return await run_while_connected(
            request, cores, lambda: json_response(_pair_documents(upload, content, aligner))
        )

    @app.post("/page/tmx", include_in_schema=False)
    async def export_tmx(body: schemas.MemoryIn, request: Request) -> Response:
        """Write the sentence pairs that the user has corrected as TMX."""
        return await run_while_connected(request, cores, lambda: _memory_response(body))

    @app.post("/page/check", include_in_schema=False)
    async def check_pair(body: schemas.CheckIn, request: Request) -> Response:
        """Give the reasons for which `filter` would reject one pair."""

        def judge() -> Response:
            """Run the filter's checks on the pair, and answer with those that it fails."""
            verdict = judge_pair_quietly(pipeline, body.source, body.target, body.langs)
            return json_response({"reasons": [str(reason) for reason in verdict.reasons]})

        return await run_while_connected(request, cores, judge)


def _memory_response(memory: schemas.MemoryIn) -> Response:
    """Answer with the page's sentence pairs as TMX, or with the reason why they cannot be."""
    beads = (
        Bead((), (), join_texts(bead.sides[0]), join_texts(bead.sides[1]), bead.confidence)
        for bead in while_awaited(memory.beads)
    )
    try:
        return json_response({"tmx": "".join(write_tmx(beads, parse_langs(memory.langs)))})
    except ShiftalignError as error:
        return error_response(with_control_names(str(error)))


def _pair_documents(options: UploadOptions, content: bytes, aligner: Aligner) -> Record:
    """Pair two uploaded documents, and return their beads, their languages and any warnings."""
    pairer = Pairer(aligner)
    with saved_uploads(options, content) as (paths, warnings):
        if paths.keys() != {"text", "translation"}:
            raise ShiftalignError("give a document and its translation")
        documents = read_documents(
            paths["text"],
            paths["translation"],
            langs=parse_langs(options.langs or None),
            lines=options.lines,
            encoding=options.encoding.strip() or "utf-8",
        )
        beads = pairer.pair_documents(*documents)
    records = []
    for bead in beads:
        sides = [
            [sentence.text for sentence in sentences if sentence.text]
            for sentences in (bead.source_sentences, bead.target_sentences)
        ]
        if any(sides):
            records.append({"sides": sides, "confidence": round(bead.confidence, 3)})
    langs = [document.find_language() for document in documents]
    return {"beads": records, "langs": langs, "warnings": warnings}
