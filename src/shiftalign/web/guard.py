"""Refuse a request before its body is parsed, if it is too large or comes from another site."""

from collections.abc import Collection

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shiftalign.web.schemas import MAX_BODY_BYTES, MAX_FILE_BYTES

_TOO_LARGE = "the request is over the limit of {:,} bytes"
_WHOLE_FILE_ROUTES = frozenset(
    f"/page/{name}"
    for names in (
        ("open", "pair", "words", "languages"),
        ("review", "compare", "glossary"),
        ("tmx", "side-by-side", "formatted", "edited"),
    )
    for name in names
)


class RequestGuard:
    """ASGI middleware that checks a request's host, origin and size."""

    def __init__(self, app: ASGIApp, allowed_hosts: Collection[str] | None) -> None:
        """Wrap an app. Listing the hosts stops a site from pointing its own name at the server."""
        self._app, self._allowed_hosts = app, allowed_hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Refuse a request by its headers, or pass it on and count its body as that arrives."""
        max_bytes = MAX_FILE_BYTES if scope.get("path") in _WHOLE_FILE_ROUTES else MAX_BODY_BYTES
        n_bytes = 0

        async def receive_within_limit() -> Message:
            """Receive the next part of the body, and raise an error once there is too much."""
            nonlocal n_bytes
            message = await receive()
            n_bytes += len(message.get("body", b""))
            if n_bytes > max_bytes:
                raise HTTPException(413, _TOO_LARGE.format(max_bytes))
            return message

        is_http = scope["type"] == "http"
        if is_http and (refusal := self._check_headers(Headers(scope=scope), max_bytes)):
            status, reason = refusal
            await JSONResponse({"detail": reason}, status)(scope, receive, send)
        else:
            await self._app(scope, receive_within_limit, send)

    def _check_headers(self, headers: Headers, max_bytes: int) -> tuple[int, str] | None:
        """Return the HTTP status and the reason with which to refuse a request, or else None."""
        host = headers.get("host", "").lower()
        if not host.endswith("]"):  # The colons of a bare IPv6 address are not before a port.
            host = host.rpartition(":")[0] or host
        if self._allowed_hosts is not None and host not in self._allowed_hosts:
            return 403, f"this server answers only as {', '.join(sorted(self._allowed_hosts))}"
        if headers.get("sec-fetch-site") == "cross-site" and "origin" in headers:
            return 403, "another site's page may not call this server"
        if float(headers.get("content-length", 0)) > max_bytes:
            return 413, _TOO_LARGE.format(max_bytes)
        return None
