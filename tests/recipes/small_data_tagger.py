"""The invented files that the tagger's recipe reads when it is run small."""

import json
import lzma

import tiny
from babel.messages import Catalog
from babel.messages.mofile import write_mo

from recipes.tagger.real_errors import MLQE_PAIRS

WORDNET = {
    "data.adj": """  1 A line of the licence.
00000001 00 a 02 large 0 big(a) 0 002 ! 00000002 a 0101 & 00000003 s 0000 | above average
00000002 00 a 01 small 0 001 ! 00000001 a 0101 | below average
00000003 00 s 01 huge 0 001 & 00000001 a 0000 | very large
""",
    "index.adj": """big a 1 0 1 0 00000001
huge a 1 1 & 1 0 00000003
large a 1 2 ! & 1 0 00000001
small a 1 1 ! 1 0 00000002
""",
    "data.verb": """00000001 00 v 01 rise 0 001 ! 00000002 v 0101 01 + 01 00 | go up
00000002 00 v 01 fall 0 001 ! 00000001 v 0101 01 + 01 00 | go down
""",
    "index.verb": "fall v 1 1 ! 1 0 00000002\nrise v 1 1 ! 1 0 00000001\n",
    "verb.exc": "fell fall\nrose rise\n",
    **dict.fromkeys(["data.noun", "index.noun", "data.adv", "index.adv"], ""),
}


def write_wordnet(folder):
    folder.mkdir(parents=True)
    for name, content in WORDNET.items():
        (folder / name).write_text(content)


def write_data(data):
    """Write WordNet, one of GTK's catalogues, and translations with scores and marked errors."""
    write_wordnet(data / "wordnet")
    pairs = tiny.sentences(8, seed=9)
    catalogue = Catalog(locale="de")
    for source, target in pairs:
        catalogue.add(source, target)
    (data / "locale/de/LC_MESSAGES").mkdir(parents=True, exist_ok=True)
    with (data / "locale/de/LC_MESSAGES/gtk30-properties.mo").open("wb") as file:
        write_mo(file, catalogue)
    omission = {"category": "Accuracy/Omission", "severity": "Major", "rater": "1"}
    labels = {"quality": 0.5, "source_bad": [0], "target_bad": [], "n_raters": 1}
    labels["errors"] = [omission | {"side": "source", "start": 0, "end": 2}]
    (data / "review/train").mkdir(parents=True)
    for name in *(f"mlqe.{pair}" for pair in MLQE_PAIRS), "mqm-news.zh-en", "mqm-news.en-de":
        records = [
            {"langs": ["en", "de"], "source": source, "target": target, "post_edit": target}
            for source, target in pairs
        ]
        lines = "".join(json.dumps(record | labels) + "\n" for record in records)
        (data / f"review/train/{name}.jsonl.xz").write_bytes(lzma.compress(lines.encode()))
