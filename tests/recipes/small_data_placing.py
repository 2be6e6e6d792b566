"""Write the few invented files that `recipes/placing.py` reads, for a small run."""

from pathlib import Path

import tiny
from babel.messages import Catalog
from babel.messages.mofile import write_mo

from recipes.gold import TRAINING_SETS


def write_catalogue(share: Path, language: str, messages) -> None:
    """Install a compiled catalogue of these (source, target) pairs, as GTK's."""
    catalogue = Catalog(locale=language, fuzzy=False)
    for source, target in messages:
        catalogue.add(source, target)
    path = share / f"locale/{language}/LC_MESSAGES/gtk30.mo"
    path.parent.mkdir(parents=True)
    with path.open("wb") as file:
        write_mo(file, catalogue)


def write_page(share: Path, language: str, paragraphs) -> None:
    """Install one page of a GNOME manual."""
    path = share / f"help/{language}/marked/a.page"
    path.parent.mkdir(parents=True)
    content = "".join(f"<p>{paragraph}</p>" for paragraph in paragraphs)
    path.write_text(f"<page xmlns='m'>{content}</page>", "utf-8")


def write_data(share: Path) -> None:
    """Write a page whose second words are marked, and messages whose second words are numbers."""

    def with_second_word(form, text):
        first, second, rest = text.split(" ", 2)
        return f"{first} {form.format(second)} {rest}"

    for name in TRAINING_SETS:  # Other steps read the text of every set.
        path = share / f"gold/train/{name}.txt"
        if not path.exists():
            lines = (f"{source} ||| {target}\n" for source, target in tiny.sentences(20, 0))
            path.write_text("".join(lines), "utf-8")
    pairs = tiny.sentences(70, 2)
    for language, texts in zip(("C", "de"), zip(*pairs, strict=True), strict=True):
        write_page(share, language, [with_second_word("<em>{}</em>", text) for text in texts])
    write_catalogue(
        share, "de", [[with_second_word("%d", text) for text in pair] for pair in pairs]
    )
