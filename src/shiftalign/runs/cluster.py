"""Join a Ray cluster, or start one on this machine."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from shiftalign.errors import ShiftalignError, missing_extra

_STORE_BYTES = 200_000_000  # Only text passes through it.
_CONNECT_SECONDS = 10
_QUIET = {"logging_level": logging.CRITICAL, "log_to_driver": False}


@contextmanager
def connected(address: str, n_cores: int | None) -> Iterator[Any]:
    """Gives the ray module. `n_cores` is for a local cluster, which otherwise has them all."""
    if address not in ("local", "auto"):
        _check_reachable(address)
    with private() if address == "local" else nullcontext():
        ray = _library()
        local = {
            "num_cpus": n_cores,
            "include_dashboard": False,
            "object_store_memory": _STORE_BYTES,
        }
        try:
            ray.init(address, **_QUIET, **local if address == "local" else {})
        except Exception as error:  # Ray's have no common base.
            raise ShiftalignError(f"cannot use Ray at {address}: {error}") from error
        try:
            yield ray
        finally:
            ray.shutdown()


@contextmanager
def private() -> Iterator[None]:
    """A cluster that starts in here listens on loopback, needs a token, and calls no outside host.

    Even with no dashboard and no usage statistics, Ray's API server would ask the metadata services
    of three clouds where it is. Nothing here needs that server, and no option turns it off.
    """
    settings = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name, loopback on any system.
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_worker_niceness": "0",  # Or any other program would starve the workers.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }
    with patch.dict(os.environ, settings):
        node = _library()._private.node.Node
        with patch.object(node, "start_api_server", lambda *_, **__: None, create=True):
            yield


def _check_reachable(address: str) -> None:
    """Ray itself would go on trying for many minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.port:
            raise ValueError
        socket.create_connection((parts.hostname, parts.port), _CONNECT_SECONDS).close()
    except ValueError as error:
        raise ShiftalignError(f"--ray takes local, auto or HOST:PORT, not {address}") from error
    except OSError as error:
        raise ShiftalignError(f"no Ray cluster answers at {address}: {error}") from error


def _library() -> Any:
    try:
        import ray
    except ImportError as error:
        raise missing_extra("--ray", "ray") from error
    return ray
