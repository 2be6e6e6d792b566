"""What tuning any head on gold links has in common."""

import random
from collections.abc import Sequence
from typing import TypeVar

from shiftalign.errors import ShiftalignError
from shiftalign.training.config import RunConfig
from shiftalign.training.request import GoldRequest

Item = TypeVar("Item")

MIN_PAIRS = 10
_HELD_OUT = 0.15
_MAX_HELD_OUT = 200


def request_config(request: GoldRequest) -> RunConfig:
    flags = {"seed": request.seed, "minutes": request.minutes}
    return RunConfig.model_validate({k: v for k, v in flags.items() if v is not None})


def check_enough(n_pairs: int) -> None:
    if n_pairs < MIN_PAIRS:
        raise ShiftalignError(
            f"tuning needs at least {MIN_PAIRS} distinct pairs with links, and has {n_pairs}"
        )


def split_held_out(items: Sequence[Item]) -> tuple[list[Item], list[Item]]:
    """Those to learn from, and those held out, which are the same under any seed."""
    shuffled = list(items)
    random.Random(0).shuffle(shuffled)
    n_held_out = min(round(_HELD_OUT * len(items)), _MAX_HELD_OUT)
    return shuffled[n_held_out:], shuffled[:n_held_out]
