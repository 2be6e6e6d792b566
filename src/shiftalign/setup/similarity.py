"""Set up the similarity method: which layers of an encoder to read, and with which link head."""

from dataclasses import replace
from pathlib import Path

from shiftalign.errors import ShiftalignError
from shiftalign.models import head_folder
from shiftalign.models.backbone import Backbone
from shiftalign.models.head_folder import LinkHead
from shiftalign.models.spec import Reading
from shiftalign.settings import Layer

DEFAULT_ENCODER = "sentence-transformers/LaBSE"
SHIPPED_HEADS = Path(__file__).parent.parent / "heads"

_LABSE = "b414ff848c2b380f"
# LaBSE was trained to match translations, so its cosines are spread out without centring.
_LABSE_READING = Reading((5, 6, 7, 8), sharpness=34.0, centred=False)


def find_head(encoder: Backbone, own_head: LinkHead | None, *, fast: bool) -> LinkHead | None:
    """`own_head` is that of the model folder, if the encoder came from one."""
    if own_head is None and encoder.spec.fingerprint == _LABSE:
        head = head_folder.load(SHIPPED_HEADS / ("fast" if fast else "default"))
        return replace(head, notice=(SHIPPED_HEADS / "NOTICE").read_text(encoding="utf-8"))
    if fast:
        hint = "a model folder keeps the layers it was tuned with" if own_head else "try --layer"
        raise ShiftalignError(f"--fast is only for {DEFAULT_ENCODER} as it comes; {hint}")
    return own_head


def find_reading(encoder: Backbone, layer: Layer | None) -> Reading:
    """For the decoders that need no head."""
    n_layers = encoder.spec.encoder.n_layers
    # mBERT and XLM-R align best two thirds of the way up.
    top = max(1, round(2 * n_layers / 3))
    usual = Reading(tuple(range(max(1, top - 1), top + 1)))
    if encoder.spec.fingerprint == _LABSE:
        usual = _LABSE_READING
    if layer is None:
        return usual
    if layer == "auto" or (layer != "all" and len(layer) != 1):
        raise ShiftalignError(f"{encoder.name} is an encoder, so --layer takes one layer, or all")
    layers = tuple(range(1, n_layers + 1)) if layer == "all" else layer
    if not 1 <= layers[0] <= n_layers:
        raise ShiftalignError(f"{encoder.name} has layers 1 to {n_layers}, not {layers[0]}")
    return Reading(layers, usual.sharpness, usual.centred)


def vector_layer(reading: Reading) -> int:
    """Where a new head takes word vectors from. Low layers carry over best to other languages."""
    return max(reading.layers) // 2
