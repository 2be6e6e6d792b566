"""Join a Ray cluster, or start one on this machine."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from shiftalign.errors import ShiftalignError, missing_extra

_STORE_BYTES = 200_000_000  # Only text passes through it.
_CONNECT_SECONDS = 10


Variables = Mapping[str, str | None]
"""Of the environment. None is one that is not set."""


class Cluster(NamedTuple):
    """A cluster that this process has joined."""

    ray: Any
    """The module."""
    variables: Variables
    """For each worker to set before it loads a model."""


@contextmanager
def connected(address: str, n_cores: int | None) -> Iterator[Cluster]:
    """`n_cores` is for a local cluster, which otherwise has them all."""
    with ExitStack() as stack:
        variables: Variables = {}
        options: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}
        if address == "local":
            variables = stack.enter_context(private())
            options |= {
                "num_cpus": n_cores,
                "include_dashboard": False,
                "object_store_memory": _STORE_BYTES,
            }
        elif address != "auto":
            _check_reachable(address)
        ray = _library()
        try:
            ray.init(address, **options)
        except Exception as error:  # Ray's have no common base.
            raise ShiftalignError(f"cannot use Ray at {address}: {error}") from error
        stack.callback(ray.shutdown)
        yield Cluster(ray, variables)


@contextmanager
def private() -> Iterator[Variables]:
    """A cluster that starts in here listens on loopback, needs a token, and calls no outside host.

    Even with no dashboard and no usage statistics, Ray's API server would ask the metadata services
    of three clouds where it is, and no option turns that off. So its processes get a proxy that
    refuses every connection. This gives the user's own proxy settings, which a download needs.
    """
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))  # Held, so that nothing else can listen there.
        proxy = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        proxies = {"http_proxy": proxy, "https_proxy": proxy, "no_proxy": None}
        proxies |= {name.upper(): value for name, value in proxies.items()}
        settings = {
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Despite its name, loopback on any system.
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_worker_niceness": "0",  # Or any other program would starve the workers.
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": secrets.token_hex(),
        }
        before = {name: os.environ.get(name) for name in [*proxies, *settings]}
        set_variables(proxies | settings)
        try:
            yield {name: before[name] for name in proxies}
        finally:
            set_variables(before)


def set_variables(variables: Variables) -> None:
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value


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
