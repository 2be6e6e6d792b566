"""Place the codes of many segments at once: first their placeholders, and then their tags."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from shiftalign.backbones.encoder import Encoder
from shiftalign.errors import ShiftalignError
from shiftalign.jobs.project.branches import pieces
from shiftalign.jobs.project.gaps import blanks_of, chosen_gaps, try_gaps
from shiftalign.jobs.project.parts import Part
from shiftalign.jobs.project.results import Placement
from shiftalign.jobs.project.spacing import Style, spaced
from shiftalign.jobs.project.tags import Placed, TagJob
from shiftalign.links.alignment import Alignment, Link
from shiftalign.text.codes import Coded, Inline, Insertion, Role, in_source_order, is_nested, woven
from shiftalign.text.words import Pair


class Linker(NamedTuple):
    """The model, as codes need it."""

    align: Callable[[Sequence[Pair]], Iterable[Alignment]]
    """With weak links too."""
    segmenter: str = "icu"
    reader: Callable[[], Encoder | None] = lambda: None
    """Gives the encoder that tries gaps. It is called only if there are any to try."""


@dataclass
class Request:
    """A source with codes and its bare translation. `place_codes` fills in the rest."""

    source: Coded
    target: str
    style: Style
    insertions: list[Insertion] = field(default_factory=list)
    """In order. There are none if the codes could not be read."""
    placed: list[Placed] = field(default_factory=list)
    error: str | None = None
    warnings: list[str] = field(default_factory=list)
    is_out_of_order: bool = False
    """Whether the translation wants another order of placeholders that have no names."""

    def placements(self) -> tuple[Placement, ...]:
        source, target = _offsets(self.source), _offsets(woven(self.target, self.insertions))
        return tuple(
            Placement(
                tag.opening.markup,
                (source[tag.opening], source[tag.closing or tag.opening]),
                (target[tag.opening], target[tag.closing or tag.opening]),
                placed.confidence,
                placed.guessed,
            )
            for placed in self.placed
            for tag in [placed.tag]
        )

    def guesses(self, *roles: Role) -> list[str]:
        """Of the codes with these roles, or else of all."""
        codes = [placed.tag.opening for placed in self.placed if placed.guessed]
        codes = [code for code in codes if not roles or code.role in roles]
        found = [f"the place of {code.markup!r:.60} is a guess" for code in codes]
        return found + [OUT_OF_ORDER] * self.is_out_of_order


OUT_OF_ORDER = "its placeholders have no names or numbers, and the translation wants another order"


class _Task(NamedTuple):
    request: Request
    part: Part
    offsets: Sequence[int]


def place_codes(requests: Sequence[Request], linker: Linker) -> None:
    tasks = [task for request in requests for task in _tasks(request, linker.segmenter)]
    wanted = [task.part.words if task.part.placeholders else None for task in tasks]
    blanks = [
        blanks_of(task.part, links, is_french=task.request.style.is_french) if pair else []
        for task, pair, links in zip(tasks, wanted, _links(tasks, wanted, linker), strict=True)
    ]
    if any(blanks) and (encoder := linker.reader()):
        try_gaps(
            [(task.part, own) for task, own in zip(tasks, blanks, strict=True) if own], encoder
        )
    jobs = [TagJob(task.part, chosen_gaps(own)) for task, own in zip(tasks, blanks, strict=True)]
    found = _links(tasks, [job.pair for job in jobs], linker)
    for (request, part, offsets), job, links in zip(tasks, jobs, found, strict=True):
        placed, edges = job.finish(links)
        ordered = in_source_order([code for _, code in edges], part.codes)
        request.is_out_of_order |= ordered != [code for _, code in edges]
        edges = [(gap, code) for (gap, _), code in zip(edges, ordered, strict=True)]
        request.placed += placed
        request.insertions += [(offsets[k], atom) for k, atom in spaced(part, edges, request.style)]
    for request in requests:
        request.insertions.sort(key=lambda insertion: insertion[0])
        if is_nested(request.source) and not is_nested([atom for _, atom in request.insertions]):
            request.insertions, request.placed = [], []
            request.error = "a pair of codes starts in one branch of a plural and ends in another"


def _tasks(request: Request, segmenter: str) -> list[_Task]:
    try:
        return [
            _Task(request, Part(piece.source, piece.target, segmenter), piece.offsets)
            for piece in pieces(request.source, request.target)
        ]
    except ShiftalignError as error:
        request.error = str(error)
        return []


def _links(
    tasks: Sequence[_Task], pairs: Sequence[Pair | None], linker: Linker
) -> list[Sequence[Link]]:
    """A target that is nothing but its placeholders needs none."""
    pairs = [pair if pair and pair.target else None for pair in pairs]
    alignments, found = iter(linker.align([pair for pair in pairs if pair])), []
    for task, pair in zip(tasks, pairs, strict=True):
        alignment, request = next(alignments) if pair else Alignment((), ()), task.request
        request.error = request.error or alignment.error
        request.warnings += [k for k in alignment.warnings if k not in request.warnings]
        found.append(alignment.links)
    return list(found)


def _offsets(coded: Coded) -> dict[Inline, int]:
    """In its bare text."""
    places = [(k, atom) for k, atom in enumerate(coded) if isinstance(atom, Inline)]
    return {code: k - n_codes for n_codes, (k, code) in enumerate(places)}
