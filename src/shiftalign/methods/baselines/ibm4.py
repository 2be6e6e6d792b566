"""IBM Model 4, trained as GIZA++ does (Och and Ney 2003), but without word classes."""

from shiftalign.backbones.thot import ThotSchedule
from shiftalign.methods.baselines.statistical import StatisticalMethod


class Ibm4(StatisticalMethod):
    """Five iterations each of Model 1, the HMM, Model 3 and Model 4."""

    schedule = ThotSchedule(
        "ibm4",
        {
            "Ibm1AlignmentModel": 5,
            "HmmAlignmentModel": 5,
            "Ibm3AlignmentModel": 5,
            "Ibm4AlignmentModel": 5,
        },
        max_words=100,
    )
