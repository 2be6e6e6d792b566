"""SQuAD 1.1 and 2.0, as one document or as Hugging Face's flat records.

The output is the translation with its answers filled in. Questions are matched by their ids.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from shiftalign.errors import ShiftalignError
from shiftalign.formats.datasets.records import Found, Item, JsonFile, Span, Stretch
from shiftalign.formats.json_lines import Record, as_line
from shiftalign.text.offsets import other_units

_KEYS = ("answers", "plausible_answers")


class _Question(NamedTuple):
    record: Record
    context: str
    siblings: list[Any]
    """The list that holds it."""


class _Answer(NamedTuple):
    question: _Question
    """The translation's."""
    key: str
    given: Record


def fits(record: Any) -> bool:
    if not isinstance(record, dict):
        return False
    return isinstance(record.get("data"), list) or {"context", "question"} <= record.keys()


def read(source: JsonFile, target: JsonFile, *, drops_unplaced: bool = False) -> Iterator[Stretch]:
    known = {str(own.record["id"]): own for own in _questions(_values(source), source.name)}
    values = _values(target)
    questions = list(_questions(values, target.name))
    if not any(str(own.record["id"]) in known for own in questions):
        raise ShiftalignError(f"{source.name} and {target.name} have no question id in common")
    by_contexts: dict[tuple[str, str], list[tuple[Span, _Answer]]] = {}
    failed, answered = [], []
    for question in questions:
        name, own = f"question {question.record['id']}", known.get(str(question.record["id"]))
        question.record["answers"] = []
        try:
            if own is None:
                raise ShiftalignError(f"{source.name} has no such id")
            answers = list(_answers(own, question))
        except ShiftalignError as error:
            failed.append(Item(name, error=str(error)))
            answered.append(question)
            continue
        by_contexts.setdefault((own.context, question.context), []).extend(answers)
        answered += [question] * any(answer.key == "answers" for _, answer in answers)
    items = [
        Item("", first, [k for k, _ in own], second, [_name(k) for _, k in own], are_phrases=True)
        for (first, second), own in by_contexts.items()
    ]
    by_item = [[answer for _, answer in own] for own in by_contexts.values()]
    dropped = answered if drops_unplaced else []
    yield Stretch([*items, *failed], partial(_written, target, values, by_item, dropped))


def _name(answer: _Answer) -> str:
    return f"the answer to question {answer.question.record['id']}"


def _values(file: JsonFile) -> list[Any]:
    records = list(file)
    for place, _, error in records:
        if error:
            raise ShiftalignError(f"{file.name}, {place}: {error}")
    return [record.value for record in records]


def _questions(values: list[Any], name: str) -> Iterator[_Question]:
    def listed(holder: Any, key: str, place: str) -> list[Any]:
        if not isinstance(holder, dict) or not isinstance(holder.get(key), list):
            raise ShiftalignError(f"{name}{place}: SQuAD has a list of {key!r} here")
        return holder[key]

    seen = set()

    def checked(question: Any, holder: Record, siblings: list[Any], place: str) -> _Question:
        if not isinstance(question, dict) or "id" not in question:
            raise ShiftalignError(f"{name}{place}: a question needs an 'id'")
        if not isinstance(holder.get("context"), str):
            raise ShiftalignError(f"{name}{place}: a question needs a 'context', as a string")
        if str(question["id"]) in seen:
            raise ShiftalignError(
                f"{name}{place}: two questions have the id {question['id']!r:.40}"
            )
        seen.add(str(question["id"]))
        return _Question(question, holder["context"], siblings)

    is_document = len(values) == 1 and not (isinstance(values[0], dict) and "context" in values[0])
    articles = listed(values[0], "data", "") if is_document else values
    for i, article in enumerate(articles, 1):
        if not is_document or (isinstance(article, dict) and "context" in article):
            yield checked(article, article, articles, f", record {i}")
            continue
        for j, paragraph in enumerate(listed(article, "paragraphs", f", article {i}"), 1):
            place = f", article {i}, paragraph {j}"
            own = listed(paragraph, "qas", place)
            yield from (checked(question, paragraph, own, place) for question in own)


def _answers(source: _Question, target: _Question) -> Iterator[tuple[Span, _Answer]]:
    if "is_impossible" in source.record:
        target.record["is_impossible"] = source.record["is_impossible"]
    for key in filter(source.record.__contains__, _KEYS):
        given, target.record[key] = source.record[key], []
        if isinstance(given, dict) and all(isinstance(own, list) for own in given.values()):
            given = [
                dict(zip(given, row, strict=False)) for row in zip(*given.values(), strict=False)
            ]
        for answer in given if isinstance(given, list) else [given]:
            yield _span(answer, source.context), _Answer(target, key, answer)


def _span(answer: Any, context: str) -> Span:
    text, start = (
        answer.get(k) if isinstance(answer, dict) else None for k in ("text", "answer_start")
    )
    if not isinstance(text, str) or type(start) is not int or not text.strip():
        raise ShiftalignError("an answer needs its 'text' and its 'answer_start'")
    end = start + len(text)
    if start < 0 or context[start:end] != text:
        raise ShiftalignError(
            f"its answer is {text!r:.40}, but the context at {start} is {context[start:end]!r:.40}"
            + other_units(context, start, end)
        )
    return start, end


def _written(
    target: JsonFile,
    values: list[Any],
    answers: Sequence[Sequence[_Answer]],
    droppable: Sequence[_Question],
    found: Sequence[Found],
) -> str:
    for own, spans in zip(answers, found, strict=False):
        for (question, key, given), span in zip(own, spans, strict=True):
            if span:
                placed = {"text": question.context[slice(*span)], "answer_start": span[0]}
                ends = {"answer_end": span[1]} if "answer_end" in given else {}
                question.record[key].append(given | placed | ends)
    unplaced = [question for question in droppable if not question.record["answers"]]
    dropped = {id(question.record) for question in unplaced}
    for siblings in {id(question.siblings): question.siblings for question in unplaced}.values():
        siblings[:] = [record for record in siblings if id(record) not in dropped]
    for record, _, _ in _questions(values, target.name):
        for key in filter(record.__contains__, _KEYS) if "context" in record else ():
            record[key] = {k: [own[k] for own in record[key]] for k in ("text", "answer_start")}
    if target.is_lines:
        return "".join(as_line(value) + "\n" for value in values)
    return as_line(values if isinstance(target.document, list) else values[0]) + "\n"
