"""Offer `train` and `tune`, the public calls that make a model folder.

They check their arguments before torch is imported, so that a mistake is reported at once.
"""

import math
import re
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from time import monotonic
from typing import Any, NamedTuple

from shiftalign.errors import ShiftalignError, logger_for, require
from shiftalign.folders.destination import check_destination
from shiftalign.formats.aligned import read_gold
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.link_file import LinkFile
from shiftalign.methods.models import DEFAULT_ENCODER, folder_files, method_of_folder
from shiftalign.methods.settings import parse_langs
from shiftalign.methods.table import (
    DEFAULT_METHODS,
    DEFAULT_TO_TRAIN,
    METHODS,
    Method,
    ModelKind,
    resolve,
)
from shiftalign.pipeline.bitexts import FilePath, checked_langs, langs_from_suffixes, path_text
from shiftalign.pipeline.ray_cluster import check_ray_arguments
from shiftalign.runtime.engine import Engine
from shiftalign.text.arguments import to_builtin
from shiftalign.training.request import GoldRequest, GoldResult, TrainingRequest

log = logger_for(__name__)

PRESETS = ("cpu", "paper-cpu", "paper")


class TrainingSummary(NamedTuple):
    """What `train` or `tune` has made.

    Args:
        folder: The model folder, which `Aligner` takes as its model.
        is_main_process: False in the other processes under torchrun, which write nothing.
        gold: After tuning on gold, `aer_before` and `aer_after` on `n_held_out` of its pairs.
    """

    folder: Path
    is_main_process: bool = True
    gold: GoldResult | None = None


def train(
    path: FilePath,
    target: FilePath | None = None,
    *,
    output: FilePath,
    method: str | None = None,
    preset: str | None = None,
    minutes: float | None = None,
    labels: FilePath | Sequence[FilePath] = (),
    config: FilePath | None = None,
    seed: int | None = None,
    langs: str | tuple[str, str] | None = None,
    force: bool = False,
    encoding: str = "utf-8",
    columns: str | None = None,
    raw: bool = False,
    teach: int | None = None,
    memory: float | None = None,
    ray: str | None = None,
    workers: int | None = None,
    device: str | None = None,
    float32: bool = False,
    threads: int | None = None,
    on_layer_table: Callable[[str], None] = lambda table: None,
) -> TrainingSummary:
    """Train an aligner from nothing but a parallel corpus, or resume that training.

    The arguments that are not listed here mean what they do for `Aligner` and `align_file`.

    Args:
        output: The model folder to write.
        method: The method to train. The default is "shift-aet".
        preset: "cpu", "paper-cpu" or "paper". The default is "paper" on a CUDA GPU.
        minutes: A time budget for the whole call.
        labels: A file of another aligner's links to learn from, or two for its two directions.
        config: A TOML file that overrides the preset's settings.
        seed: The seed of all random numbers.
        force: Whether to replace a model folder, or an unfinished run with other settings.
        on_layer_table: Is called with the table of how well each pair of layers agrees.

    Returns:
        A summary that names the folder.
    """
    start_time = monotonic()
    minutes, seed = _checked_minutes(minutes), _checked_seed(seed)
    chosen_method = _trainable_method(method, list(ModelKind))
    label_paths = _paths_of_labels(labels)
    check_ray_arguments(ray, workers)
    chosen_method.check_installed()
    not_for_method = f"is not for {chosen_method.name}"
    if not chosen_method.links_itself:
        _refuse(not_for_method, raw=raw, teach=teach, memory=memory, ray=ray)
    if ray and threads is None:
        threads = 1  # This is the number for each worker.
    bitext = _open_corpus(path, target, encoding, columns, langs, raw=raw)
    request = TrainingRequest(
        method=chosen_method,
        bitext=bitext,
        langs=_language_names(langs, bitext),
        labels=label_paths,
        teach=teach,
        memory=to_builtin(memory),
        ray_address=ray,
        n_workers=workers,
        output=Path(path_text("output", output)),
        force=force,
        engine=Engine.choose(device, float32, threads),
        share_cores=threads is None,
        started=start_time,
    )
    if chosen_method.reads is ModelKind.TRANSLATION:
        is_main = _train_translation_models(request, preset, config, minutes, seed, on_layer_table)
        return TrainingSummary(request.output, is_main)
    _refuse(
        not_for_method, preset=preset, minutes=minutes, labels=label_paths, config=config, seed=seed
    )
    check_destination(request.output, folder_files(), force=force)
    assert request.training.from_corpus is not None
    resolve("training", request.training.from_corpus)(request)
    return TrainingSummary(request.output)


def tune(
    path: FilePath,
    target: FilePath | None = None,
    *,
    output: FilePath,
    gold: FilePath | None = None,
    model: FilePath | None = None,
    train_encoder: bool = False,
    fast: bool = False,
    gold_base: int = 0,
    swap: bool = False,
    method: str | None = None,
    reverse_model: FilePath | None = None,
    minutes: float | None = None,
    labels: FilePath | Sequence[FilePath] = (),
    config: FilePath | None = None,
    seed: int | None = None,
    langs: str | tuple[str, str] | None = None,
    force: bool = False,
    encoding: str = "utf-8",
    columns: str | None = None,
    device: str | None = None,
    float32: bool = False,
    threads: int | None = None,
) -> TrainingSummary:
    """Fit an aligner to gold links or, with none, train Shift-AET on a translation model.

    The arguments that are not listed here mean what they do for `train` and `score`.

    Args:
        gold: A file with the right links for each pair.
        model: The model to start from. With gold, the default is the default model.
        train_encoder: Whether the encoder learns from the gold too, which is slower and better.

    Returns:
        A summary that names the folder, with the error rates if there is gold.
    """
    start_time = monotonic()
    minutes, seed = _checked_minutes(minutes), _checked_seed(seed)
    require("tune", "torch", "tensorboardX")
    bitext = _open_corpus(path, target, encoding, columns, langs)
    chosen_method = _trainable_method(method, [ModelKind.TRANSLATION])
    label_paths = _paths_of_labels(labels)
    if gold is None:
        reason = "is only for tuning with `gold`"
        _refuse(reason, gold_base=gold_base == 1, swap=swap, fast=fast, train_encoder=train_encoder)
        _check_labels(label_paths, chosen_method)
    else:
        reason = "is only for tuning without `gold`"
        _refuse(
            reason, reverse_model=reverse_model, method=method, labels=label_paths, config=config
        )
    bitext.check_readable()
    folder = Path(path_text("output", output))
    check_destination(folder, folder_files(), force=force)
    shared_fields: dict[str, Any] = {
        "output": folder,
        "force": force,
        "engine": Engine.choose(device, float32, threads),
        "share_cores": threads is None,
        "started": start_time,
        "langs": checked_langs(langs, bitext),
    }
    if gold is not None:
        gold_file = LinkFile(path_text("gold", gold), base=gold_base, swap=swap)
        gold_request = GoldRequest(
            model=path_text("model", model or DEFAULT_ENCODER),
            labelled=read_gold(bitext, gold_file),
            fast=fast,
            trains_encoder=train_encoder,
            minutes=minutes,
            seed=seed,
            **shared_fields,
        )
        result = _tune_on_gold(gold_request)
        return TrainingSummary(folder, result is not None, result)
    if model is None:
        raise ShiftalignError(
            "give `gold`, to fit the default model to your own links, or a translation model as "
            "`model`, to train Shift-AET on it"
        )
    from shiftalign.training.config import TuneConfig, load

    request = TrainingRequest(
        method=chosen_method, bitext=bitext, labels=label_paths, **shared_fields
    )
    config_path = _optional_path("config", config)
    settings = load(TuneConfig, "tune", config_path, request.training, minutes=minutes, seed=seed)
    from shiftalign.training import pretrained

    models = path_text("model", model), _optional_path("reverse_model", reverse_model)
    return TrainingSummary(folder, pretrained.tune(request, settings, *models))


def _train_translation_models(
    request: TrainingRequest,
    preset: str | None,
    config: FilePath | None,
    minutes: float | None,
    seed: int | None,
    on_layer_table: Callable[[str], None],
) -> bool:
    """Load the settings, train translation models and a method, and return True if main process."""
    require("train", "torch", "transformers", "tensorboardX", "numba", "anyascii")
    from shiftalign.training.config import TrainConfig, load

    _check_labels(request.labels, request.method)
    preset = preset or ("paper" if request.engine.device.startswith("cuda") else "cpu")
    if preset not in PRESETS:
        raise ShiftalignError(f"`preset` is one of {', '.join(PRESETS)}, not {preset!r:.40}")
    config_path = _optional_path("config", config)
    settings = load(TrainConfig, preset, config_path, request.training, minutes=minutes, seed=seed)
    request.bitext.check_readable()
    check_destination(request.output, folder_files(), force=request.force)
    if preset == "paper" and request.engine.on_cpu and not config:
        log.warning("the paper preset needs weeks on a CPU; `preset='cpu'` is made for one")
    from shiftalign.training.nmt.train import train as train_from_scratch

    return train_from_scratch(request, settings, on_layer_table)


def _tune_on_gold(request: GoldRequest) -> GoldResult | None:
    """Tune a model on gold, and warn if that did not help. Only the main process gets a result."""
    method = method_of_folder(request.model) or DEFAULT_METHODS[ModelKind.ENCODER]
    method.check_installed()
    if method.training is None or method.training.from_gold is None:
        raise ShiftalignError(
            f"`gold` fits a head to an encoder or to counts; {request.model} is a folder of "
            "another kind"
        )
    if request.trains_encoder and method.reads is not ModelKind.ENCODER:
        raise ShiftalignError(f"`train_encoder` is for an encoder, and {request.model} has none")
    result: GoldResult | None = resolve("training", method.training.from_gold)(request)
    if result and result.is_unchanged:
        advice = ", or leave out `train_encoder`" if request.trains_encoder else ""
        log.warning(
            "tuning did worse on the held-out pairs, so the model is kept as it was. Try more "
            "gold%s%s",
            " or more `minutes`" if request.minutes else "",
            advice,
        )
    return result


def _open_corpus(
    path: FilePath,
    target: FilePath | None,
    encoding: str,
    columns: str | None,
    langs: str | tuple[str, str] | None,
    *,
    raw: bool = False,
) -> Bitext:
    """Describe the training corpus as a `Bitext`, without reading it."""
    paths = path_text("path", path), _optional_path("target", target)
    codes = parse_langs(langs)
    return Bitext(*paths, encoding, raw=raw, langs=codes, columns=columns, reads_aligned_words=True)


def _trainable_method(name: str | None, kinds: Collection[ModelKind]) -> Method:
    """Return the named method, if it reads one of these kinds of model and learns from a corpus."""
    methods = {
        method.name: method
        for method in METHODS.values()
        if method.reads in kinds and method.training and method.training.from_corpus
    }
    if name is not None and name not in methods:
        raise ShiftalignError(f"`method` is one of {', '.join(methods)}; not {name!r:.40}")
    return methods[name or DEFAULT_TO_TRAIN.name]


def _refuse(reason: str, **arguments: object) -> None:
    """Raise an error with this reason if any of these arguments is not None, False or empty."""
    for name, value in arguments.items():
        if value is not None and value is not False and value != []:
            raise ShiftalignError(f"`{name}` {reason}")


def _checked_minutes(minutes: float | None) -> float | None:
    """Return the argument `minutes` as a float or None, or refuse it if it is no time budget."""
    number = to_builtin(minutes)
    if number is not None and not (isinstance(number, int | float) and 0 < number < math.inf):
        raise ShiftalignError(f"`minutes` is a number above 0, not {number!r:.40}")
    return None if number is None else float(number)


def _checked_seed(seed: int | None) -> int | None:
    """Return the argument `seed` as an int or None, or refuse it if NumPy could not take it."""
    number = to_builtin(seed)
    if number is not None and not (isinstance(number, int) and 0 <= number < 2**32):
        raise ShiftalignError(f"`seed` is a whole number from 0 to 2**32 - 1, not {number!r:.40}")
    return number


def _optional_path(name: str, path: FilePath | None) -> str | None:
    """Return the named argument as the text of a path, or None if it was not given."""
    return None if path is None else path_text(name, path)


def _paths_of_labels(labels: FilePath | Sequence[FilePath]) -> list[str]:
    """Return the argument `labels`, which is one path or several, as a list of paths."""
    if isinstance(labels, str) or not isinstance(labels, Sequence):
        return [path_text("labels", labels)]
    return [path_text("labels", path) for path in labels]


def _check_labels(paths: Sequence[str], method: Method) -> None:
    """Refuse files of labels that the method cannot use, or that cannot be read twice."""
    if len(paths) > 2:
        raise ShiftalignError("`labels` takes merged links, or the forward and the reverse ones")
    if paths and not (method.training and method.training.takes_labels):
        raise ShiftalignError(f"`labels` is not for {method.name}, which learns from no links")
    for path in paths:
        if path == "-" or Path(path).is_fifo():
            raise ShiftalignError("`labels` must be a file, and not a pipe")
        LinkFile(path)  # Opening the file refuses one that holds no links.


def _language_names(langs: str | tuple[str, str] | None, bitext: Bitext) -> tuple[str, str] | None:
    """Return the names for the new model's two languages, from `langs` or the files' suffixes."""
    names = checked_langs(langs, bitext)
    if names is None:
        return langs_from_suffixes(bitext)
    if names[0] == names[1] or not all(re.fullmatch(r"[\w-]+", name) for name in names):
        raise ShiftalignError(
            "`langs` takes two different names, of letters, digits and dashes; "
            f"not {','.join(names)!r}"
        )
    return names
