"""Build the table of each language's commonest words: `python -m recipes.word_frequencies OUT`.

It needs `pip install wordfreq==3.1.1`. That package takes 60 MB, so shiftalign ships only the words
that are common enough to be everyday words.
"""

import math
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path

import click

from shiftalign.terminology.frequencies import MIN_LISTED_ZIPF
from shiftalign.text.languages import base_language

NOTICE = """\
These word frequencies are an excerpt of wordfreq 3.1.1, by Robyn Speer
(https://github.com/rspeer/wordfreq), under CC BY-SA 4.0:
https://creativecommons.org/licenses/by-sa/4.0/

wordfreq draws on Google Books Ngrams (http://books.google.com/ngrams), the Leeds Internet Corpus,
Wikipedia, ParaCrawl, OpenSubtitles, Twitter, and the SUBTLEX word lists of Marc Brysbaert et al.,
which are freely available data.
"""

_CODES_BY_WORDFREQ_CODE = {"sh": ("bs", "hr", "sr"), "nb": ("nb", "no")}


def write_table(frequencies_by_language: Mapping[str, Mapping[str, float]], path: Path) -> None:
    """Write a zip file with a text for each language, given each word's share of all words.

    Each line of a text has a Zipf frequency, and then the words that have it.
    """
    texts = {"NOTICE": NOTICE}
    for language, frequencies in frequencies_by_language.items():
        words_by_zipf = defaultdict(list)
        for word, frequency in sorted(frequencies.items()):
            zipf = round(math.log10(frequency) + 9, 1)
            if zipf >= MIN_LISTED_ZIPF and any(map(str.isalpha, word)):
                words_by_zipf[zipf].append(word)
        lines = [f"{zipf} {' '.join(words)}\n" for zipf, words in sorted(words_by_zipf.items())]
        for code in _CODES_BY_WORDFREQ_CODE.get(language, [language]):
            texts[base_language(code)] = "".join(lines)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in sorted(texts.items()):
            # A ZipInfo has a fixed date, so the same words always give the same bytes.
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED, compresslevel=9)


@click.command()
@click.argument("output", type=click.Path(dir_okay=False, path_type=Path))
def main(output: Path) -> None:
    """Write the table to OUTPUT, which ships as weights/word_frequencies.zip."""
    import wordfreq

    languages = wordfreq.available_languages("small")
    write_table({code: wordfreq.get_frequency_dict(code, "small") for code in languages}, output)


if __name__ == "__main__":
    main()
