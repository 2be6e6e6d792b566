"""Cut LaBSE down to some 25 MB, so that the default model can run on a machine with no network.

The cut keeps the layers that the default model reads and the subwords of some given texts, and
rounds each matrix to about 4 bits a weight. It does the same arithmetic as the whole model, so its
speed is the same. Its links are a little worse, but the GPU's can still be compared with the CPU's.
"""

import json
import shutil
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import safetensors.numpy
from huggingface_hub import hf_hub_download
from safetensors import safe_open
from tokenizers import Tokenizer

from shiftalign.backbones.loading import load_backbone
from shiftalign.methods.models import DEFAULT_ENCODER
from shiftalign.runtime.engine import Engine
from shiftalign.weights import WEIGHTS_FOLDER

MODELS = ("default", "fast")
N_LAYERS = max(
    max(json.loads((WEIGHTS_FOLDER / name / "shiftalign.json").read_bytes())["layers"])
    for name in MODELS
)
"""Those models read no layer above this one."""
ROUNDING_STEP = 0.3
"""Weights are rounded to this share of their row's standard deviation. More packs smaller."""
EMBEDDINGS = "embeddings.word_embeddings.weight"
SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def pack(lines: Iterable[str], folder: Path) -> None:
    """Write to `folder` the part of LaBSE that these lines need."""
    folder.mkdir(parents=True)
    tokenizer = Tokenizer.from_file(hf_hub_download(DEFAULT_ENCODER, "tokenizer.json"))
    used_ids = {tokenizer.token_to_id(token) for token in SPECIAL_TOKENS}
    for encoding in tokenizer.encode_batch(list(lines)):
        used_ids.update(encoding.ids)
    kept_ids = sorted(used_ids)
    (folder / "subwords.json").write_text(json.dumps([*map(tokenizer.id_to_token, kept_ids)]))
    shutil.copyfile(hf_hub_download(DEFAULT_ENCODER, "config.json"), folder / "config.json")

    unused_prefixes = ("pooler", *(f"encoder.layer.{layer}." for layer in range(N_LAYERS, 12)))
    arrays = {}
    with safe_open(hf_hub_download(DEFAULT_ENCODER, "model.safetensors"), "np") as checkpoint:
        names = checkpoint.keys()
        for name in names:
            if name.startswith(unused_prefixes) or name.endswith("position_ids"):
                continue
            array = checkpoint.get_tensor(name)
            if name == EMBEDDINGS:
                array = array[kept_ids]
            if array.ndim == 2:
                steps = np.maximum(ROUNDING_STEP * array.std(1), np.abs(array).max(1) / 127)
                arrays[f"{name}.scale"] = steps[:, None]
                array = np.round(array / steps[:, None]).astype(np.int8)
            arrays[name] = array
    # Rounded weights have no repeats to find, so Huffman coding alone is both smaller and quicker.
    compressor = zlib.compressobj(strategy=zlib.Z_HUFFMAN_ONLY)
    compressed = compressor.compress(safetensors.numpy.save(arrays)) + compressor.flush()
    (folder / "weights.zlib").write_bytes(compressed)


def unpack(packed: Path, folder: Path) -> dict[str, Path]:
    """Make model folders from what `pack` wrote, and return those of "default" and "fast"."""
    import transformers

    encoder_folder = folder.resolve() / "encoder"
    subwords = json.loads((packed / "subwords.json").read_bytes())
    vocabulary = {subword: index for index, subword in enumerate(subwords)}
    transformers.BertTokenizer(vocabulary, do_lower_case=False).save_pretrained(encoder_folder)
    config = json.loads((packed / "config.json").read_bytes())
    config |= {"vocab_size": len(subwords), "num_hidden_layers": N_LAYERS}
    (encoder_folder / "config.json").write_text(json.dumps(config))
    arrays = safetensors.numpy.load(zlib.decompress((packed / "weights.zlib").read_bytes()))
    weights = {
        name: (array * arrays.get(f"{name}.scale", 1)).astype(np.float32)
        for name, array in arrays.items()
        if not name.endswith(".scale")
    }
    safetensors.numpy.save_file(weights, encoder_folder / "model.safetensors")

    encoder = load_backbone(str(encoder_folder), Engine()).config
    models = {name: folder / name for name in MODELS}
    for name, model_folder in models.items():
        shutil.copytree(WEIGHTS_FOLDER / name, model_folder, dirs_exist_ok=True)
        description = json.loads((model_folder / "shiftalign.json").read_bytes())
        description["encoder"] = str(encoder_folder)
        description |= {"fingerprint": encoder.fingerprint, "digest": encoder.digest}
        (model_folder / "shiftalign.json").write_text(json.dumps(description))
    return models
