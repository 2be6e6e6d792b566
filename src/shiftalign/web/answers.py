"""What every route answers with."""

from fastapi import Response

from shiftalign.formats.json_lines import as_line


def as_json(record: object, status: int = 200) -> Response:
    return Response(as_line(record), status, media_type="application/json")
