"""A run: one or more tasks that share a seed, a time budget, a folder of checkpoints and a log."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import torch

from shiftalign.errors import ShiftalignError, logger_for
from shiftalign.training.config import RunConfig
from shiftalign.training.loop.monitor import Monitor, monitoring
from shiftalign.training.loop.processes import ProcessGroup, joined
from shiftalign.training.loop.workspace import Workspace
from shiftalign.training.request import RunRequest

log = logger_for(__name__)

Config_co = TypeVar("Config_co", bound=RunConfig, covariant=True)
Config = TypeVar("Config", bound=RunConfig)
_OVERRUN = 1.1  # Of the budget, past which the user is told.


@dataclass(frozen=True)
class Run(Generic[Config_co]):
    """What every stage of a run is given."""

    config: Config_co
    processes: ProcessGroup
    workspace: Workspace
    monitor: Monitor


@contextmanager
def running(
    request: RunRequest,
    config: Config,
    identity: Mapping[str, Any],
    *,
    is_short: bool = False,
) -> Iterator[Run[Config]]:
    """Start a run, or go on with it. If it ends well, `workspace.model` becomes the output.

    Args:
        identity: What must be the same, beside `config`, for an unfinished run to go on.
        is_short: Such a run keeps no log, and if it is unfinished, any other may take its place.
    """
    with joined(request.engine, share_cores=request.share_cores) as processes:
        if not processes.is_main:
            logging.getLogger("shiftalign").setLevel(logging.ERROR)
        workspace = Workspace(request.output, processes, config.minutes, request.started)
        identity = {**identity, **config.model_dump(exclude={"checkpoints"})}
        logs = None if is_short else workspace.model / "logs"
        with (
            workspace.opened(identity, force=request.force, replaceable=is_short),
            monitoring(logs, is_main=processes.is_main) as monitor,
        ):
            try:
                yield Run(config, processes, workspace, monitor)
            except torch.OutOfMemoryError as error:
                remedy = (
                    "Try --device cpu"
                    if is_short
                    else "Lower batch_tokens, and raise accumulate to match"
                )
                raise ShiftalignError(
                    f"{processes.engine.device} is out of memory. {remedy}"
                ) from error
        minutes = workspace.now() / 60
        if config.minutes and minutes > _OVERRUN * config.minutes:
            log.warning(
                "this took %.1f minutes: the budget left next to no time for learning", minutes
            )
