"""Run a request's work on the shared cores, for as long as its client waits."""

import asyncio
from collections.abc import Callable

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from shiftalign.runtime.turns import CALLER, AbandonedError, Caller, Cores

_CLIENT_LEFT = 499  # Nobody reads it.


async def while_awaited(request: Request, cores: Cores, work: Callable[[], Response]) -> Response:
    caller = Caller(cores)

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        cores.abandon(caller)

    watcher, token = asyncio.create_task(watch()), CALLER.set(caller)
    try:
        return await run_in_threadpool(work)
    except AbandonedError:
        return Response(status_code=_CLIENT_LEFT)
    finally:
        CALLER.reset(token)
        watcher.cancel()
