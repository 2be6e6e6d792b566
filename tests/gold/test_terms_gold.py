"""`lexicon_from_file` on a real translation memory, whose short entries are known terms."""

import json

import pytest

from shiftalign import lexicon_from_file
from shiftalign.formats.bitext import Bitext

pytestmark = pytest.mark.slow

N_PAIRS = 120


def test_short_entries_are_found_as_terms_inside_the_longer_ones(public_data, labse, tmp_path):
    rows = Bitext(str(public_data / "localisation/wise.es.xlf.xz"), raw=True)
    pairs = sorted({row.texts for row in rows if all(row.texts) and row.source != row.target})
    short_entries = {
        (source.lower(), target.lower())
        for source, target in pairs
        if 2 <= len(source.split()) <= 3 and source.replace(" ", "").isalpha()
    }
    corpus, known_terms = [], set()
    for source, target in pairs:
        if 3 < len(source.split()) <= 15 and len(corpus) < N_PAIRS:
            terms = {
                term
                for term in short_entries
                if f" {term[0]} " in f" {source.lower()} " and term[1] in target.lower()
            }
            if terms:
                corpus.append(json.dumps({"source": source, "target": target}))
                known_terms |= terms
    (tmp_path / "corpus.jsonl").write_text("\n".join(corpus), "utf-8")

    entries = lexicon_from_file(tmp_path / "corpus.jsonl", phrases=4, aligner=labse)

    extracted = {
        (source.lower(), target.lower())
        for entry in entries
        for source in (entry.source, *entry.source_forms)
        for target in (entry.target, *entry.target_forms)
    }
    assert len(known_terms) == 53
    assert len(known_terms & extracted) >= 29  # It finds 31.
    assert len(entries) < 350  # It lists 235, so the recall does not come from listing everything.
