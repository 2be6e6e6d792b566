"""Score `Projector.project_file` on a sample of real annotations that people made on both sides."""

import json
import lzma
import re

from babel.messages.pofile import read_po, write_po
from validators import conllu_errors

from shiftalign import Projector
from shiftalign.text.spans import chunks_from_labels

PO_CODE = re.compile(r"%(?:\(\w+\))?[sdr]|\{\w*\}|</?\w+[^<>]*>")


def test_slot_labels(labse, public_data, tmp_path):
    files = [tmp_path / "en.conll", tmp_path / "de.conll"]
    for file in files:
        sentences = (public_data / "projection/xsid" / file.name).read_text("utf-8").split("\n\n")
        file.write_text("\n\n".join(sentences[:160:2]), "utf-8")
    Projector(labse).project_file(*files, output=tmp_path / "out.conll")
    n_right = n_spans = 0
    for sentence in (tmp_path / "out.conll").read_text("utf-8").strip().split("\n\n"):
        rows = [line.split() for line in sentence.splitlines() if not line.startswith("# ")]
        gold, predicted = (
            set(chunks_from_labels([row[column] for row in rows])) for column in (-2, -1)
        )
        n_right += 2 * len(gold & predicted)
        n_spans += len(gold) + len(predicted)
    assert n_right / n_spans > 0.91


def test_parts_of_speech(labse, public_data, tmp_path):
    texts = {}
    for code in "en", "de":
        text = lzma.decompress((public_data / f"projection/pud.{code}.conllu.xz").read_bytes())
        texts[code] = "\n\n".join(text.decode().split("\n\n")[1:120:2]) + "\n\n"
    upos = re.compile(r"(?m)^(\d+\t[^\t]*\t[^\t]*\t)([^\t]*)")
    files = [tmp_path / f"{name}.conllu" for name in ("en", "de", "out")]
    files[0].write_bytes(texts["en"].encode())
    files[1].write_bytes(upos.sub(r"\1_", texts["de"]).encode())
    Projector(labse).project_file(*files[:2], output=files[2])
    output = files[2].read_bytes().decode()
    assert upos.sub(r"\1_", output).encode() == files[1].read_bytes()
    pairs = list(zip(upos.findall(output), upos.findall(texts["de"]), strict=True))
    assert sum(word == gold for word, gold in pairs) / len(pairs) > 0.87
    assert conllu_errors(files[2], level=2) == []


def test_inline_tags(labse, public_data, tmp_path):
    lines = {}
    for name in "en.tagged", "fr.plain", "fr.tagged":
        lines[name] = (public_data / "projection/xml" / name).read_text("utf-8").splitlines()[:80:2]
        (tmp_path / name).write_text("\n".join(lines[name]), "utf-8")
    files, output = (tmp_path / "en.tagged", tmp_path / "fr.plain"), tmp_path / "out"
    Projector(labse).project_file(*files, output=output, file_type="xml")
    pairs = zip(output.read_text("utf-8").splitlines(), lines["fr.tagged"], strict=True)
    assert sum(line == reference for line, reference in pairs) >= 38


def test_answers(labse, public_data, tmp_path):
    def answers(document):
        paragraphs = document["data"][0]["paragraphs"]
        return [question["answers"] for paragraph in paragraphs for question in paragraph["qas"]]

    files = [tmp_path / "xquad.en.json", tmp_path / "xquad.es.json"]
    for file in files:
        data = (public_data / f"projection/xquad/{file.name}.xz").read_bytes()
        gold = json.loads(lzma.decompress(data))
        gold["data"] = [{"paragraphs": gold["data"][0]["paragraphs"][:3]}]
        file.write_text(json.dumps(gold))
    Projector(labse).project_file(*files, output=tmp_path / "out.json")
    pairs = zip(
        answers(json.loads((tmp_path / "out.json").read_bytes())), answers(gold), strict=True
    )
    texts = [[[answer["text"] for answer in side] for side in pair] for pair in pairs]
    assert sum(projected == reference for projected, reference in texts) >= 42


def test_placeholders(labse, public_data, tmp_path):
    with (public_data / "localisation/django-admin.de.po").open("rb") as file:
        catalog, references = read_po(file), {}
    entries = [entry for entry in catalog if entry.id and not entry.pluralizable]
    for entry in [entry for entry in entries if PO_CODE.search(entry.string)][::2]:
        references[entry.id, entry.context] = entry.string
        entry.string = " ".join(PO_CODE.sub("", entry.string).split())
    with (tmp_path / "in.po").open("wb") as file:
        write_po(file, catalog)
    Projector(labse).project_file(tmp_path / "in.po", output=tmp_path / "out.po")
    with (tmp_path / "out.po").open("rb") as file:
        output = read_po(file)
    assert sum(output.get(*key).string == text for key, text in references.items()) >= 20
