"""The page's routes that open a corpus or two documents, find words, and link them."""

from collections.abc import Iterator, Sequence

from fastapi import FastAPI, Request, Response

from shiftalign.aligner import Aligner
from shiftalign.checks.named_languages import language_problems, name_of_tag, normalised_tag
from shiftalign.errors import ShiftalignError
from shiftalign.formats.documents.scripts import is_right_to_left
from shiftalign.formats.json_lines import Record, error_and_warning_fields
from shiftalign.formats.table import formatted_type
from shiftalign.jobs.check.contexts import TextPair
from shiftalign.jobs.check.documents import both_mark_code
from shiftalign.jobs.pair.inputs import Inputs
from shiftalign.jobs.pair.pairer import Pairer
from shiftalign.links.alignment import Bead
from shiftalign.links.pairs import RawPair
from shiftalign.runtime.turns import Cores, while_awaited
from shiftalign.text.mended import Origin
from shiftalign.text.passages import DocumentSentence, Passage
from shiftalign.text.sentences import join_texts
from shiftalign.text.words import Pair, split, why_unalignable
from shiftalign.web.corpus import read_corpus
from shiftalign.web.models import PageModels
from shiftalign.web.page_schemas import LanguagesIn, LinksIn, TextsIn, WordsIn
from shiftalign.web.responses import answer_page
from shiftalign.web.uploads import UploadOptions, parse_options, saved_uploads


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
        return await answer_page(request, cores, _pair, upload, content, models.for_documents)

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


def _pair(options: UploadOptions, content: bytes, aligner: Aligner) -> Record:
    """Pair two uploaded documents, and return their pairs, their languages and any warnings."""
    with saved_uploads(options, content, "text", "translation") as (paths, warnings):
        documents = Inputs(
            paths["text"],
            paths["translation"],
            langs=options.langs or None,
            lines=options.lines,
            encoding=options.encoding_name,
        ).documents
        source, target = (document for side in documents for document in side.values())
        beads = Pairer(aligner).pair_documents(source, target)
    beads = [bead for bead in beads if bead.source_text or bead.target_text]
    sources = _describe_side([bead.source_sentences for bead in beads], source.passages)
    targets = _describe_side([bead.target_sentences for bead in beads], target.passages)
    adds_backticks = both_mark_code(beads)
    return {
        "pairs": [
            _describe_bead(bead, sides, adds_backticks)
            for bead, *sides in zip(beads, sources, targets, strict=True)
        ],
        "langs": [source.find_language(), target.find_language()],
        "warnings": warnings,
        "formatted": formatted_type(paths["text"]) is not None,
        "translation_formatted": formatted_type(paths["translation"]) is not None,
    }


def _describe_side(
    groups: Sequence[Sequence[DocumentSentence]], passages: Sequence[Passage]
) -> Iterator[list[Record]]:
    """Yield the records of one document's sentences in each pair. A blank line has none."""
    previous_text = ""
    for group in groups:
        records = []
        for sentence in (sentence for sentence in group if sentence.text):
            joint = join_texts([previous_text[-1:], sentence.text[0]])[1:-1]
            origin = str(Origin.of(sentence, passages))
            records.append({"text": sentence.text, "joint": joint, "origins": [origin]})
            previous_text = sentence.text
        yield records


def _describe_bead(bead: Bead, sides: Sequence[list[Record]], adds_backticks: bool) -> Record:
    """Return the record of one pair of two documents, given the records of its sentences."""
    record: Record = {"sides": sides, "confidence": round(bead.confidence, 3)}
    context = TextPair.of_bead(bead, adds_backticks).context.record()
    return record | {"context": context} if context else record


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
    """Return the tags, names and directions of two typed languages, and any problems with them."""
    source, target = (normalised_tag(tag) if tag and tag.strip() else None for tag in body.langs)
    langs = source, target
    return {
        "langs": langs,
        "names": [tag and name_of_tag(tag) for tag in langs],
        "directions": [tag and ("rtl" if is_right_to_left(tag) else "ltr") for tag in langs],
        "problems": language_problems(langs, ((pair.source, pair.target) for pair in body.pairs)),
    }
