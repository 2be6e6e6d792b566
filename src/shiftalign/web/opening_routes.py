"""The page's routes that open a corpus or two documents, find words, and link them."""

from fastapi import FastAPI, Request, Response

from shiftalign.aligner import Aligner
from shiftalign.checks.named_languages import language_problems, name_of_tag, normalised_tag
from shiftalign.errors import ShiftalignError
from shiftalign.formats.json_lines import Record, error_and_warning_fields
from shiftalign.links.pairs import RawPair
from shiftalign.runtime.turns import Cores, while_awaited
from shiftalign.text.words import Pair, split, why_unalignable
from shiftalign.web.corpus import read_corpus
from shiftalign.web.documents import pair_uploads
from shiftalign.web.models import PageModels
from shiftalign.web.page_schemas import LanguagesIn, LinksIn, TextsIn, WordsIn
from shiftalign.web.responses import answer_page
from shiftalign.web.uploads import parse_options


def add_opening_routes(app: FastAPI, models: PageModels, cores: Cores) -> None:
    """Add the routes that give the page its pairs, with their languages, words and links."""
    segmenter = models.for_links.spec.segmenter

    @app.post("/page/open", include_in_schema=False)
    async def open_corpus(request: Request, options: str) -> Response:
        """Read an uploaded corpus, and give its pairs with any links that it has."""
        upload, content = parse_options(options), await request.body()
        return await answer_page(request, cores, read_corpus, upload, content, segmenter)

    @app.post("/page/pair", include_in_schema=False)
    async def open_documents(request: Request, options: str) -> Response:
        """Pair the sentences of two uploaded documents."""
        upload, content = parse_options(options), await request.body()
        return await answer_page(
            request, cores, pair_uploads, upload, content, models.for_documents
        )

    @app.post("/page/words", include_in_schema=False)
    async def find_words(body: WordsIn, request: Request) -> Response:
        """Give the words of some pairs, as opening their file would."""

        def find() -> Record:
            """Split each pair in turn."""
            pairs = while_awaited(body.pairs)
            return {"pairs": [_words_of(pair, body.raw, segmenter) for pair in pairs]}

        return await answer_page(request, cores, find)

    @app.post("/page/align", include_in_schema=False)
    async def link_words(body: LinksIn, request: Request) -> Response:
        """Link the words of some pairs."""
        return await answer_page(request, cores, _link, body, models.for_links)

    @app.post("/page/languages", include_in_schema=False)
    async def read_languages(body: LanguagesIn, request: Request) -> Response:
        """Describe two typed languages, and say if the text is not in them."""
        return await answer_page(request, cores, _describe_languages, body)


def _words_of(pair: TextsIn, raw: bool, segmenter: str) -> Record:
    """Return the words of a pair without its tokens, or else the reason why it cannot be linked."""
    try:
        source, target = pair.text_pair().readable_texts()
    except ShiftalignError as error:
        return {"source": [], "target": [], "error": str(error)}
    words = (
        RawPair.of(source, target, segmenter).words if raw else Pair(split(source), split(target))
    )
    problem = why_unalignable(words)
    return {"source": [], "target": [], "error": problem} if problem else words._asdict()


def _link(body: LinksIn, aligner: Aligner) -> Record:
    """Return the links and the score of each pair. Review, and not this, compares its numbers."""
    if body.gloss and not aligner.pipeline.linker_factory.can_gloss:
        raise ShiftalignError("this server's model has no links for `gloss`")
    pairs = [Pair(tuple(pair.source), tuple(pair.target)) for pair in body.pairs]
    results = [
        {
            "links": [[i, j, round(probability, 4)] for i, j, probability in alignment.links],
            "score": round(alignment.score, 4),
        }
        | error_and_warning_fields(alignment.error, alignment.warnings)
        for alignment in aligner.pipeline.session(gloss=body.gloss).align_words(pairs)
    ]
    return {"results": results}


def _describe_languages(body: LanguagesIn) -> Record:
    """Return the tags and the names of two typed languages, and any problems with them."""
    source, target = (normalised_tag(tag) if tag and tag.strip() else None for tag in body.langs)
    langs = source, target
    return {
        "langs": langs,
        "names": [tag and name_of_tag(tag) for tag in langs],
        "problems": language_problems(langs, ((pair.source, pair.target) for pair in body.pairs)),
    }
