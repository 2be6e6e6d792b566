"""Two documents that the page opens, paired by sentence; and its corrected pairs as TMX."""

from shiftalign.errors import ShiftalignError
from shiftalign.formats.beads import write_tmx
from shiftalign.formats.json_lines import Record
from shiftalign.formats.records import InputFile
from shiftalign.jobs.pair.pairer import encoder_of, pair_texts
from shiftalign.jobs.pair.reading import language_of, text_of_file
from shiftalign.links.beads import Bead
from shiftalign.methods.settings import parse_langs
from shiftalign.pipeline.aligner import Aligner
from shiftalign.text.sentences import joined
from shiftalign.web.schemas import MemoryIn
from shiftalign.web.uploads import Options, saved


def pair_documents(options: Options, content: bytes, aligner: Aligner) -> Record:
    encoder_of(aligner)
    codes = parse_langs(options.langs or None) or (None, None)
    encodings = ((options.encoding.strip() or "utf-8").split(",", 1) * 2)[:2]
    with saved(options, content) as (paths, warnings):
        if paths.keys() != {"text", "translation"}:
            raise ShiftalignError("give a document and its translation")
        files = map(InputFile, (paths["text"], paths["translation"]), encodings)
        texts = [
            text_of_file(k, code, lines=options.lines) for k, code in zip(files, codes, strict=True)
        ]
        beads = pair_texts(texts[0], texts[1], aligner, None)
    rows = [
        {
            "sides": [
                [text.segments[k].text for k in numbers if text.segments[k].text]
                for text, numbers in zip(texts, (bead.source, bead.target), strict=True)
            ],
            "confidence": round(bead.confidence, 3),
        }
        for bead in beads
        if bead.source_text or bead.target_text
    ]
    langs = [code or language_of(text) for code, text in zip(codes, texts, strict=True)]
    return {"beads": rows, "langs": langs, "warnings": warnings}


def as_tmx(memory: MemoryIn) -> str:
    langs = parse_langs(memory.langs)
    beads = (
        Bead((), (), joined(k.sides[0]), joined(k.sides[1]), k.confidence) for k in memory.beads
    )
    return "".join(write_tmx(beads, langs))
