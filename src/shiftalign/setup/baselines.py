"""Set up one of the paper's baselines on a translation model."""

import logging
from collections.abc import Sequence

from shiftalign.errors import ShiftalignError
from shiftalign.methods.piecewise import Explainer, Piecewise
from shiftalign.models.directed import DirectedModel
from shiftalign.settings import GRADIENT_METHODS, TRAINED_BASELINES, Settings
from shiftalign.setup.directions import Directions
from shiftalign.text.words import Pair

log = logging.getLogger(__name__)

_N_SAMPLES = 30
_SALIENCY_POWER = 4


class BaselineSetup:
    def __init__(self, name: str, directions: Directions, settings: Settings) -> None:
        if name in TRAINED_BASELINES and directions.method != name:
            raise ShiftalignError(
                f"--method {name} needs a folder that was trained for it, by 'shiftalign tune' or "
                f"'shiftalign train' with --method {name}"
            )
        self.name, self._directions, self._settings = name, directions, settings
        if name in GRADIENT_METHODS and settings.samples is None:
            log.info(
                "%s takes %d backward passes for each piece, which is slow on a CPU. "
                "A lower --samples is quicker.",
                *(name, _N_SAMPLES),
            )
        try:
            explainers = {t: self._explainer(t) for t in directions.translators}
        except KeyError as error:
            raise ShiftalignError(f"the model folder is damaged: it lacks {error}") from error
        self._method = Piecewise(
            explainers,
            final_punctuation=name == "mtl-fullc" and settings.final_punctuation,
            frame_is_null=name == "bao-guided",
            power=_SALIENCY_POWER if name == "smoothgrad" else 1,
        )

    def method(self, first_pairs: Sequence[Pair]) -> Piecewise:
        self._directions.check_sides(first_pairs)
        return self._method

    def _explainer(self, translator: DirectedModel) -> Explainer:
        if self.name == "pd":
            from shiftalign.methods.pd import PredictionDifference

            return PredictionDifference(translator)
        from shiftalign.methods import add_sgd, bao, mtl_fullc, smoothgrad  # These import torch.

        if self.name not in TRAINED_BASELINES:
            n_samples = self._settings.samples or _N_SAMPLES
            return smoothgrad.SmoothGrad(
                translator, n_samples, directed=self.name == "sd-smoothgrad"
            )
        way = self._directions.trained[translator]
        if self.name == "mtl-fullc":
            return mtl_fullc.MtlFullc(translator, way.module, way.module_layer)
        if self.name == "add-sgd":
            return add_sgd.AddSgd(translator, {k: way.module[k] for k in ("query", "key", "value")})
        return bao.BaoGuided(translator, {k: way.module[k] for k in bao.GUIDED_WEIGHTS})
