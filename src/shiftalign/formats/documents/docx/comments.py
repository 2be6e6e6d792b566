"""Add comments to the paragraphs of a Word document."""

from collections.abc import Sequence

from shiftalign.formats.documents.archives import Element
from shiftalign.formats.documents.docx.elements import attribute, find, make_element, text_run
from shiftalign.formats.documents.docx.package import Package

_AUTHOR = "shiftalign"


class CommentWriter:
    """Adds comments to a document, after those that it already has."""

    def __init__(self, package: Package) -> None:
        self._package = package
        self._root: Element | None = None
        self._last_id = 0

    def add(self, paragraph: Element, remarks: Sequence[str]) -> None:
        """Add one comment on a whole paragraph, with a line for each remark."""
        if self._root is None:
            self._root = self._package.open_related("comments")
            ids = [attribute(comment, "id") for comment in self._root.iterchildren("{*}comment")]
            self._last_id = max((int(text) for text in ids if text.isdecimal()), default=0)
        self._last_id += 1
        comment_id = str(self._last_id)
        comment = make_element(paragraph, "comment", id=comment_id, author=_AUTHOR)
        for remark in remarks:
            comment.append(make_element(paragraph, "p"))
            comment[-1].append(text_run(paragraph, remark))
        self._root.append(comment)
        start = make_element(paragraph, "commentRangeStart", id=comment_id)
        paragraph.insert(0 if find(paragraph, "pPr") is None else 1, start)
        paragraph.append(make_element(paragraph, "commentRangeEnd", id=comment_id))
        paragraph.append(make_element(paragraph, "r"))
        paragraph[-1].append(make_element(paragraph, "commentReference", id=comment_id))
