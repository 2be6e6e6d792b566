"""Turn away a request before its body is parsed: too large, or sent by another site's page."""

from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shiftalign.web.schemas import MAX_BODY_BYTES, MAX_FILE_BYTES

_TOO_LARGE = "the request is over the limit of {:,} bytes"
_TAKE_FILES = ("/page/open", "/page/pair", "/page/tmx")


class Guard:
    """ASGI middleware."""

    def __init__(self, app: ASGIApp, hosts: Collection[str] | None) -> None:
        """Only `hosts` are answered, so a site cannot point its own name at a local server."""
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        n_bytes, limit = 0, MAX_FILE_BYTES if scope.get("path") in _TAKE_FILES else MAX_BODY_BYTES

        async def counted() -> Message:
            nonlocal n_bytes
            message = await receive()
            n_bytes += len(message.get("body", b""))
            if n_bytes > limit:
                raise HTTPException(413, _TOO_LARGE.format(limit))
            return message

        refusal = self._refusal(Headers(scope=scope), limit) if scope["type"] == "http" else None
        if refusal:
            status, reason = refusal
            await JSONResponse({"detail": reason}, status)(scope, receive, send)
        else:
            await self._app(scope, counted, send)

    def _refusal(self, headers: Headers, limit: int) -> tuple[int, str] | None:
        host = headers.get("host", "").lower()
        name = host if host.endswith("]") else host.rpartition(":")[0] or host
        if self._hosts is not None and name not in self._hosts:
            return 403, f"this server answers only as {', '.join(sorted(self._hosts))}"
        if headers.get("sec-fetch-site") == "cross-site" and "origin" in headers:
            return 403, "another site's page may not call this server"
        if float(headers.get("content-length", 0)) > limit:
            return 413, _TOO_LARGE.format(limit)
        return None
