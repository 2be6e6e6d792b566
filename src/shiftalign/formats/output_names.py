"""Refuse an output whose name promises another format than the one that it would hold."""

from shiftalign.errors import ShiftalignError
from shiftalign.formats.files import plain_suffix

_CONTENT_BY_SUFFIX = {
    ".jsonl": ("jsonl", "json"),
    ".ndjson": ("jsonl", "json"),
    ".json": ("json", "jsonl"),
    ".xml": ("xml", "tbx", "svg"),
    ".html": ("html", "xml"),
    ".htm": ("html", "xml"),
    **{f".{name}": (name,) for name in ("csv", "tmx", "tbx", "xlsx", "svg", "png", "pdf")},
    ".conll": ("conll", "conllu"),
    ".conllu": ("conllu",),
    **dict.fromkeys([".docx", ".docm"], ("docx",)),
    ".epub": ("epub",),
    **dict.fromkeys([".parquet", ".parq", ".pq"], ("parquet",)),
    **dict.fromkeys([".arrow", ".feather", ".ipc"], ("arrow", "feather")),
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mxliff", ".mqxliff"], ("xliff",)),
    **dict.fromkeys([".po", ".pot"], ("po",)),
    **dict.fromkeys(
        ".srt .vtt .xls .ods .doc .odt .rtf .jpg "  # noqa: SIM905
        ".jpeg .gif .npy .npz .pkl .yaml .yml .zip .tar .tgz .7z".split(),
        (),
    ),
}
"""The formats that a file with each suffix may hold. A file with any other may hold anything."""


def check_name(path: str, content: str) -> None:
    """Raise an error if the path's suffix promises another format than `content`."""
    suffix = plain_suffix(path)
    if content not in _CONTENT_BY_SUFFIX.get(suffix, [content]):
        raise ShiftalignError(
            f"the name {path} promises {suffix[1:].upper()}, but the output would be {content}. "
            "Give it another name, or choose another format"
        )
