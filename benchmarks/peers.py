"""Set up and run the peers, with multilingual BERT and their own default settings."""

import sys
from pathlib import Path

MBERT = "google-bert/bert-base-multilingual-cased"


def save_mbert(folder: str) -> None:
    """awesome-align reads only a pytorch_model.bin."""
    import torch
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    Path(folder).mkdir()
    for name in ("config.json", "vocab.txt", "tokenizer_config.json"):
        (Path(folder) / name).write_bytes(Path(hf_hub_download(MBERT, name)).read_bytes())
    weights = load_file(hf_hub_download(MBERT, "model.safetensors"))
    torch.save(weights, Path(folder) / "pytorch_model.bin")


def simalign(folder: str, text: str, output: str) -> None:
    """Its Argmax method, over layer 8."""
    from simalign import SentenceAligner

    aligner = SentenceAligner(model=folder, token_type="bpe", matching_methods="a")
    with Path(text).open(encoding="utf-8") as lines, Path(output).open("w") as out:
        for line in lines:
            source, target = (side.split() for side in line.split("|||"))
            links = aligner.get_word_aligns(source, target)["inter"] if source and target else []
            print(*(f"{i}-{j}" for i, j in links), file=out)


if __name__ == "__main__":
    {"save_mbert": save_mbert, "simalign": simalign}[sys.argv[1]](*sys.argv[2:])
