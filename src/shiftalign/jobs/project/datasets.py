"""Project the spans of a dataset that is written back in its own shape."""

from collections.abc import Callable, Iterable, Iterator
from itertools import tee

from shiftalign.formats.annotations.spans import MAX_SPANS
from shiftalign.formats.datasets.records import Found, Item, Stretch
from shiftalign.jobs.project.projector import Projector, project_items
from shiftalign.jobs.project.results import Projection


def project_stretches(
    projector: Projector,
    stretches: Iterable[Stretch],
    on_item: Callable[[Item, Projection, Found], None],
) -> Iterator[str]:
    """Each stretch as it is to be written."""
    ahead, behind = tee(stretches)
    items = map(_within_limit, (item for stretch in ahead for item in stretch.items))
    results = project_items(projector, items)
    for stretch in behind:
        found = []
        for item, result in zip(map(_within_limit, stretch.items), results, strict=False):
            placed = {own.source_span: own.target_span for own in result.placements}
            found.append([placed.get(span) for span in item.spans])
            on_item(item, result, found[-1])
        yield stretch.written(found)


def _within_limit(item: Item) -> Item:
    if len(set(item.spans)) <= MAX_SPANS:
        return item
    return item._replace(error=f"a text may have at most {MAX_SPANS:,} spans")
