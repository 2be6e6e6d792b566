"""fast_align (Dyer et al. 2013): IBM Model 2 with a prior for the diagonal."""

from shiftalign.backbones.thot import ThotSchedule
from shiftalign.methods.baselines.statistical import StatisticalMethod


class FastAlign(StatisticalMethod):
    """As with its flags -d -o -v. Of its five iterations, the last only decodes."""

    schedule = ThotSchedule("fast-align", {"FastAlignModel": 4}, max_words=1000)
