"""The identifiability probe: can a decoder state tell its step's input piece, or its output?

A state is mapped into the embedding space, and the nearest of its own sentence's pieces by cosine
is its answer. Maps are fitted on four sentences in five, and scored on the rest.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from shiftalign.backbones.directed import DirectedModel
from shiftalign.backbones.torch_model import TorchModel
from shiftalign.errors import ShiftalignError
from shiftalign.jobs.analyze.report import Lines, Report, TableRow
from shiftalign.jobs.analyze.sample import Sample

MIN_PAIRS = 20
_HELD_OUT_EVERY = 5
_N_UPDATES = 600
_BATCH = 256
_LEARNING_RATE = 3e-3
_PAIRS_AT_ONCE = 16
_MAPS: dict[str, Callable[[int], nn.Module]] = {
    "naive": lambda width: nn.Identity(),
    "linear": lambda width: nn.Linear(width, width),
    "mlp": lambda width: nn.Sequential(
        nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
    ),
}


def analyse_probe(models: Sequence[DirectedModel], sample: Sample) -> Report:
    pairs = list(dict.fromkeys(sample.pairs))
    if len(pairs) < MIN_PAIRS:
        raise ShiftalignError(
            f"the probe needs at least {MIN_PAIRS} distinct pairs, not {len(pairs)}"
        )
    rows: list[TableRow] = []
    report = Report({"probe": rows})
    for directed in models:
        states, vectors = _read(
            TorchModel(directed), *directed.with_special_tokens(directed.piece_ids(pairs))
        )
        series: dict[str, list[tuple[float, float]]] = {}
        for layer in range(1, directed.decoder.n_layers + 1):
            row: TableRow = {"direction": directed.direction, "layer": layer}
            # Step k predicts piece k, and step k + 1 has it as input.
            for role, steps in ("input", slice(1, None)), ("output", slice(-1)):
                own = [sentence[layer - 1, steps] for sentence in states]
                for name in _MAPS:
                    row[f"{role}_{name}"] = share = identified(own, vectors, name)
                    series.setdefault(f"{name}, {role}", []).append((layer, share))
            rows.append(row)
        report.panels.append(Lines(directed.direction, "layer", "identified, %", series))
    return report


@torch.no_grad()
def _read(
    model: TorchModel, read: list[list[int]], written: list[list[int]]
) -> tuple[list[Tensor], list[Tensor]]:
    """For each sentence: states [layer, pieces + 1, width], and embeddings [pieces, width]."""
    states, n_given = [], len(model.directed.special_tokens.decoder_start)
    for start in range(0, len(read), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        inputs = model.inputs(read[part], written[part])
        layers = torch.stack(model.decode(inputs, model.encode(inputs)))
        states += [x[:, n_given - 1 :] for x in layers.split([*map(len, written[part])], 1)]
    return states, [model.word_vectors("decoder", [ids[n_given:]]) for ids in written]


def identified(states: Sequence[Tensor], vectors: Sequence[Tensor], name: str) -> float:
    """In percent. Row k of a sentence's states should tell row k of its vectors."""
    trained = [k for k in range(len(states)) if k % _HELD_OUT_EVERY]
    x, y = (torch.cat([sentences[k] for k in trained]) for sentences in (states, vectors))
    mapped = _fitted(name, x, y)
    hits = []
    with torch.no_grad():
        for own, right in list(zip(states, vectors, strict=True))[::_HELD_OUT_EVERY]:
            nearest = (mapped(own) @ functional.normalize(right).T).argmax(1)
            hits.append((right[nearest] == right).all(1))  # A repeated piece counts anywhere.
    return 100 * torch.cat(hits).float().mean().item()


def _fitted(name: str, x: Tensor, y: Tensor) -> Callable[[Tensor], Tensor]:
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = _MAPS[name](x.shape[1]).to(x.device)
        draws = torch.randint(len(x), (_N_UPDATES, _BATCH))
    if name == "naive":
        return network
    mean, spread = x.mean(0), x.std(0) + 1e-6
    optimizer = torch.optim.AdamW(network.parameters(), _LEARNING_RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, _N_UPDATES)
    for rows in draws:
        loss = -functional.cosine_similarity(network((x[rows] - mean) / spread), y[rows]).mean()
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return lambda states: network((states - mean) / spread)
