"""What each family of translation models is given, and the engines that can run here."""

import torch
from conftest import T5

from shiftalign.runtime.engine import Engine

# Language codes for the tokenizer, what goes before the text, the ids that the encoder has
# around the text, and the length of the decoder's prefix.
LAYOUTS = {
    "marian": (None, "", (0, 1), 1),
    "marian-separate": (None, "", (0, 1), 1),
    "marian-tagged": (None, ">>deu<<", (1, 1), 1),
    "m2m100": (("en", "de"), "", (1, 1), 2),
    "nllb": (("eng_Latn", "deu_Latn"), "", (1, 1), 2),
    "nllb-legacy": (("eng_Latn", "deu_Latn"), "", (0, 2), 1),
    "mbart50": (("en_XX", "de_DE"), "", (1, 1), 2),
    "mbart25": (("en_XX", "de_DE"), "", (0, 2), 1),
    "madlad": (None, "<2de> ", (2, 1), 1),
    T5: (None, "translate English to German: ", (5, 1), 1),
}


class TorchOnCpu(Engine):
    """The code that runs on a GPU."""

    on_cpu = False


ENGINES = [Engine(exact=True), TorchOnCpu(exact=True)]
if torch.cuda.is_available():
    ENGINES.append(Engine("cuda", exact=True))
