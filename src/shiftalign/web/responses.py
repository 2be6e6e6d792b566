"""Build JSON responses, and run a request's work for only as long as its client waits."""

import asyncio
from collections.abc import Callable
from typing import TypeVarTuple

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from shiftalign.errors import ShiftalignError, rewording_stored_messages
from shiftalign.formats.json_lines import Record, as_json_line
from shiftalign.runtime.turns import CALLER, AbandonedError, Caller, Cores
from shiftalign.web.wording import with_control_names

Arguments = TypeVarTuple("Arguments")

_CLIENT_CLOSED_REQUEST = 499  # It is nginx's status for this. Nobody is left to read it.


def json_response(record: object, status: int = 200) -> Response:
    """Return a response whose body is the record, spelled as in the commands' JSONL."""
    return Response(as_json_line(record), status, media_type="application/json")


def error_response(reason: str, status: int = 422) -> Response:
    """Return a response that refuses a request, with the reason as its `detail`."""
    return json_response({"detail": reason}, status)


def abandoned_response() -> Response:
    """Return the response to a request whose client has left."""
    return Response(status_code=_CLIENT_CLOSED_REQUEST)


async def run_while_connected(
    request: Request, cores: Cores, work: Callable[[], Response]
) -> Response:
    """Run `work` in a thread that takes turns on the cores, and stop it if the client leaves."""
    caller = Caller(cores)

    async def abandon_on_disconnect() -> None:
        """Wait for the client to disconnect, and then cancel its remaining batches."""
        while (await request.receive())["type"] != "http.disconnect":
            pass
        cores.abandon(caller)

    watcher = asyncio.create_task(abandon_on_disconnect())
    token = CALLER.set(caller)
    try:
        return await run_in_threadpool(work)
    except AbandonedError:
        return abandoned_response()
    finally:
        CALLER.reset(token)
        watcher.cancel()


async def answer_page(
    request: Request, cores: Cores, work: Callable[[*Arguments], Record], *arguments: *Arguments
) -> Response:
    """Answer one of the page's requests with what `work` gives, in words that suit the page."""

    def answer() -> Response:
        """Do the work, and reword its error or the messages that it stores."""
        try:
            with rewording_stored_messages(with_control_names):
                return json_response(work(*arguments))
        except ShiftalignError as error:
            return error_response(with_control_names(str(error)))

    return await run_while_connected(request, cores, answer)
