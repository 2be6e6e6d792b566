"""`shiftalign translate`"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import tee
from typing import Any

import click

from shiftalign.cli import options
from shiftalign.cli.reporting import is_watched
from shiftalign.cli.rewriting import rewrite
from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.formats.files import count_lines, display_name, plain_suffix, started
from shiftalign.formats.json_lines import as_line
from shiftalign.formats.outputs import open_output
from shiftalign.formats.records import InputFile
from shiftalign.formats.sentences import read_sentences
from shiftalign.formats.table import LocalisationType, type_by_suffix
from shiftalign.jobs.translate.records import translation_record
from shiftalign.jobs.translate.result import Term, Translation
from shiftalign.methods.settings import parse_langs
from shiftalign.methods.table import GUIDING_METHODS
from shiftalign.reporting import LineReport, progress_bar
from shiftalign.text.languages import same_base

log = logger_for(__name__)


@click.command()
@click.argument("input_path", metavar="INPUT")
@options.encoding
@options.output_or_jsonl("text", "jsonl adds the terms and links. [text; jsonl for OUT.jsonl]")
@click.option("--model", required=True, metavar="NAME|DIR", help="A translation model.")
@click.option("--langs", metavar="SRC,TGT", help="The language to read and the one to write.")
@click.option(
    "--glossary", metavar="TERMS", help="TSV, CSV, xlsx or TBX; or JSONL with each line's terms."
)
@click.option("--glossary-encoding", default="utf-8", metavar="NAME", help="[utf-8]")
@options.columns
@click.option(
    "--method",
    type=click.Choice(GUIDING_METHODS),
    help="What finds each term's place. [the model's best]",
)
@click.option("--layer", metavar="N|all", help="The layer whose attention is read, from 1.")
@options.heads
@click.option("--beam", type=int, metavar="N", help="[the model's own, or else 5]")
@click.option(
    "--max-length", type=int, metavar="N", help="In pieces. [three times the source's, plus 10]"
)
@click.option("--fast", is_flag=True, help="int8 or half precision, in place of float32.")
@click.option("--strict", is_flag=True, help="Stop at a line that cannot be translated.")
@options.line_buffered
@options.hardware
def translate(
    input_path: str,
    encoding: str,
    output: str,
    format_name: str | None,
    model: str,
    glossary: str | None,
    strict: bool,
    line_buffered: bool,
    **choices: Any,
) -> None:
    """Translate each line, putting a glossary's terms in their places.

    INPUT has raw text, or is '-' for standard input. If it is named *.jsonl, each line is
    {"source": "...", "terms": {"term": "translation"}}. A PO or XLIFF file comes back with its
    missing targets filled in.
    """
    if file_type := type_by_suffix(LocalisationType, input_path):
        if format_name == "jsonl" or plain_suffix(glossary or "") == ".jsonl" or line_buffered:
            raise ShiftalignError(
                f"--format, --line-buffered and terms in JSONL are for lines, not {input_path}"
            )
        choices |= {"model": model, "glossary": glossary}
        _localisation(file_type, InputFile(input_path, encoding), output, strict, choices)
        return
    from shiftalign.jobs.translate.translator import Translator
    from shiftalign.pipeline.windows import WINDOW_PAIRS

    as_json = (format_name or plain_suffix(output)[1:]) == "jsonl"
    by_line = glossary if glossary and plain_suffix(glossary) == ".jsonl" else None
    lines = read_sentences(input_path, encoding, by_line, choices["glossary_encoding"])
    ahead, behind = tee(lines if input_path == "-" else started(lines))
    shown = is_watched(output)
    total = count_lines(input_path, encoding) if shown else None
    report = LineReport(display_name(input_path), "translated", strict=strict)
    tally: Counter[bool] = Counter()
    with open_output(
        output, [input_path, *filter(None, [glossary])], "jsonl" if as_json else "text"
    ) as file:
        shared = None if by_line else glossary
        translator = Translator(model, glossary=shared, links=as_json, **choices)
        items: Any = ((line.text, line.terms) for line in ahead)
        results = translator.translate_stream(items, window=1 if line_buffered else WINDOW_PAIRS)
        with progress_bar("Translating", shown=shown) as show:
            for number, (result, line) in enumerate(zip(results, behind, strict=True), 1):
                result = replace(result, error=line.error or result.error)
                tally.update(term.applied for term in result.terms)
                report.check(number, result.error, result.warnings)
                report.name_each(number, _missed(result.terms))
                file.write((as_line(translation_record(result)) if as_json else result.text) + "\n")
                if output == "-" or line_buffered:
                    file.flush()
                show(number, total)
        report.close()
    if glossary or tally:
        log.info("Terms: %d applied, %d missed.", tally[True], tally[False])


def _localisation(
    file_type: LocalisationType, file: InputFile, output: str, strict: bool, choices: dict[str, Any]
) -> None:
    from shiftalign.jobs.translate.localisation import translate_units
    from shiftalign.jobs.translate.translator import Translator, text_translator

    total, named = 0, None
    for unit in file_type.read(file, "und"):  # It is checked whole before a model is loaded.
        total, named = (
            total + 1,
            named or next((k.langs for k in unit.messages if not k.error), None),
        )
    source, target = (None if code == "und" else code for code in named or (None, None))
    langs = parse_langs(choices["langs"])
    if langs and target and not same_base(langs[1], target):
        raise ShiftalignError(f"{file.name} is to be in {target}, but --langs says {langs[1]}")
    if not langs and target:
        choices["langs"] = langs = source or "en", target
    tally: Counter[bool] = Counter()

    def missed(result: Translation) -> list[str]:
        tally.update(term.applied for term in result.terms)
        return list(_missed(result.terms))

    with open_output(
        output, [file.path, *filter(None, [choices["glossary"]])], file_type.name
    ) as out:
        translator = text_translator(Translator(links=False, **choices))
        if not (langs := langs or translator.langs):
            raise ShiftalignError(
                f"{file.name} does not name its target's language, so give --langs"
            )
        results = translate_units(file_type.read(file, langs[1]), translator, missed)
        with progress_bar("Translating", shown=is_watched(output)) as show:
            summary = rewrite(out, results, file.name, lambda n: show(n, total), strict=strict)
    log.info(summary.text("translated"))
    if choices["glossary"]:
        log.info("Terms: %d applied, %d missed.", tally[True], tally[False])


def _missed(terms: Sequence[Term]) -> Iterator[str]:
    for term in terms:
        if not term.applied:
            reason = "" if term.source_span else " (not in the sentence, or inside a longer term)"
            yield f"missed {term.source!r} → {term.target!r}{reason}"
