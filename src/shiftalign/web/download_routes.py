"""The page's routes that make a file from the user's work. Each gives its content and notes."""

import base64
from collections.abc import Iterator
from pathlib import Path

from fastapi import FastAPI, Request, Response

from shiftalign.aligner import Aligner
from shiftalign.checks.named_languages import normalised_tag
from shiftalign.errors import ShiftalignError
from shiftalign.formats.editing.files import write_edited
from shiftalign.formats.editing.new_memory import MemoryUnit, write_memory
from shiftalign.formats.json_lines import Record
from shiftalign.formats.records import input_files
from shiftalign.formats.side_by_side.page import write_page
from shiftalign.formats.unwritable import Replacements, counting_in
from shiftalign.jobs.check.contexts import TextPair
from shiftalign.jobs.pair.beads import link_words
from shiftalign.jobs.project.documents.job import DocumentProjector
from shiftalign.links.alignment import Bead
from shiftalign.reporting import counted
from shiftalign.runtime.turns import Cores, while_awaited
from shiftalign.text.passages import DocumentSentence
from shiftalign.web.corpus import bitext_of_upload
from shiftalign.web.models import PageModels
from shiftalign.web.page_schemas import CorpusPairIn, EditsIn, SidesIn, WorkIn
from shiftalign.web.responses import answer_page
from shiftalign.web.uploads import (
    OUTPUT_PREFIX,
    UploadOptions,
    collect_warnings,
    parse_json,
    parse_options,
    saved_uploads,
)
from shiftalign.web.wording import as_sentence

_MAX_NOTES = 200  # A judgement: nobody reads a longer list.


def add_download_routes(app: FastAPI, models: PageModels, cores: Cores) -> None:
    """Add the routes that give a memory, a side-by-side page, a translation or an edited file."""

    @app.post("/page/tmx", include_in_schema=False)
    async def download_memory(body: WorkIn, request: Request) -> Response:
        """Write the pairs as TMX."""
        return await answer_page(request, cores, _memory, body)

    @app.post("/page/side-by-side", include_in_schema=False)
    async def download_page(body: WorkIn, request: Request) -> Response:
        """Write the pairs as a page in which linked words light up together."""
        return await answer_page(request, cores, _side_by_side, body, models.for_links)

    @app.post("/page/formatted", include_in_schema=False)
    async def download_translation(request: Request, options: str) -> Response:
        """Write an uploaded document with the translation that the user has paired with it."""
        upload, content = parse_options(options), await request.body()
        return await answer_page(request, cores, _formatted, upload, content, models.for_documents)

    @app.post("/page/edited", include_in_schema=False)
    async def download_edited(request: Request, options: str) -> Response:
        """Write an uploaded corpus with the user's edits."""
        upload, content = parse_options(options), await request.body()
        return await answer_page(request, cores, _edited, upload, content)


def _download(content: bytes, notes: list[str]) -> Record:
    """Return the answer that holds a file and the notes on it."""
    return {"content": base64.b64encode(content).decode(), "notes": list(map(as_sentence, notes))}


def _text_download(parts: Iterator[str], name: str, notes: list[str]) -> Record:
    """Return the answer for a file of text, with a note if it cannot hold some characters."""
    replacements = Replacements()
    with counting_in(replacements):
        content = "".join(parts).encode()
    with collect_warnings() as warnings:
        replacements.warn(name)
    return _download(content, notes + warnings)


def _text_pair(pair: SidesIn | CorpusPairIn) -> TextPair:
    """Return the two texts of either kind of pair, with any context."""
    return TextPair(pair.mended_pair().texts) if isinstance(pair, SidesIn) else pair.text_pair()


def _omission_notes(counts: dict[str, int]) -> list[str]:
    """Return a note for each kind of pair that a download lacks, given their numbers."""
    return [f"the file lacks {counted(n, 'pair')} {kind}" for kind, n in counts.items() if n]


def _memory(work: WorkIn) -> Record:
    """Return the TMX of the pairs that are kept and have two sides."""
    source, target = (normalised_tag(tag) if tag else None for tag in work.langs)
    if not source or not target or source == target:
        raise ShiftalignError("TMX needs two different languages. Give both in `langs`")
    units = []
    n_left_out = n_unreadable = n_one_sided = n_untranslated = 0
    for number, pair in enumerate(while_awaited(work.pairs), 1):
        text_pair = _text_pair(pair)
        context = text_pair.context
        if pair.left_out:
            n_left_out += 1
        elif not all(map(str.strip, text_pair.texts)):
            n_one_sided += 1
        elif context.error:
            n_unreadable += 1
        elif text_pair.texts[context.translated_side] == context.waiting_target:
            n_untranslated += 1
        else:
            is_tmx = context.memory_type == "tmx"
            units.append(MemoryUnit(number, *text_pair.segments(), is_tmx, context.has_plain_side))
    notes = _omission_notes(
        {
            "that you left out": n_left_out,
            "with an empty side": n_one_sided,
            "with no translation yet": n_untranslated,
            "that could not be read": n_unreadable,
        }
    )
    return _text_download(write_memory(units, (source, target)), "the TMX", notes)


def _side_by_side(work: WorkIn, aligner: Aligner) -> Record:
    """Return the side-by-side page of the pairs that are kept."""
    source, target = (normalised_tag(tag) if tag else None for tag in work.langs)
    kept = [pair for pair in work.pairs if not pair.left_out]
    mended = [pair.mended_pair() if isinstance(pair, SidesIn) else None for pair in kept]
    beads = []
    for pair, sentences, following in zip(kept, mended, [*mended[1:], None], strict=False):
        confidence = sentences.confidence if sentences else 1.0
        beads.append(Bead((), (), *_text_pair(pair).readable_texts(), confidence))
        if sentences and sentences.ends_passage(following):
            beads[-1].source_sentences = (DocumentSentence("", ends_passage=True),)
    link_words(beads, aligner.pipeline)
    page = write_page(beads, (source, target) if source and target else None)
    notes = _omission_notes({"that you left out": len(work.pairs) - len(kept)})
    return _text_download(page, "the page", notes)


def _formatted(options: UploadOptions, content: bytes, aligner: Aligner) -> Record:
    """Return an uploaded document with the user's translation in place of its text."""
    with saved_uploads(options, content, "text", "work", max_warnings=_MAX_NOTES) as (paths, notes):
        work = parse_json(WorkIn, Path(paths["work"]).read_bytes())
        pairs = [pair.mended_pair() for pair in work.pairs if isinstance(pair, SidesIn)]
        if len(pairs) < len(work.pairs):
            raise ShiftalignError("only the sentences of two documents can be formatted")
        language = normalised_tag(work.langs[1]) if work.langs[1] else None
        encoding = options.encoding_name.partition(",")[0]  # A second one is the translation's.
        (source,) = input_files([paths["text"]], encoding)
        output = _output_beside(source.path)
        DocumentProjector(aligner, str(output), language).project_mended(source, pairs)
        translated = output.read_bytes()
    if n_left_out := sum(pair.is_left_out for pair in pairs):
        notes.insert(
            0, f"the source of {counted(n_left_out, 'pair')} that you left out stays untranslated"
        )
    return _download(translated, notes)


def _edited(options: UploadOptions, content: bytes) -> Record:
    """Return an uploaded corpus with the user's edits."""
    with saved_uploads(options, content, "text", "work", max_warnings=_MAX_NOTES) as (paths, notes):
        edits = parse_json(EditsIn, Path(paths["work"]).read_bytes())
        output = _output_beside(paths["text"])
        write_edited(bitext_of_upload(paths, options), edits.by_index(), str(output))
        edited = output.read_bytes()
    return _download(edited, notes)


def _output_beside(path: str) -> Path:
    """Return the path for a new form of an uploaded file. Messages give it the same name."""
    return Path(path).with_name(OUTPUT_PREFIX + Path(path).name)
