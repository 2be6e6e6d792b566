"""Learn the counts of a corpus, and save them as a model folder."""

import sys
from contextlib import ExitStack, nullcontext
from functools import partial
from itertools import chain

from shiftalign.errors import ShiftalignError, logger_for, require
from shiftalign.folders.destination import check_destination, writing_folder
from shiftalign.formats.outputs import locked
from shiftalign.methods.base import MethodRequest, TeachHead
from shiftalign.methods.counts import storage
from shiftalign.methods.counts.method import CountsMethod
from shiftalign.methods.language_check import CountsCheck
from shiftalign.methods.models import Model, folder_files
from shiftalign.methods.settings import Settings
from shiftalign.methods.windows import windows
from shiftalign.pipeline.ray_cluster import connected
from shiftalign.pipeline.ray_replicas import replicated
from shiftalign.reporting import progress_bar
from shiftalign.runtime.replicas import Replicate
from shiftalign.text.words import as_pair
from shiftalign.training.request import TrainingRequest, reported_sentences

log = logger_for(__name__)


def train(request: TrainingRequest) -> None:
    """Count the links in the request's corpus, and write the counts to its output folder.

    This takes too little time to need a budget or a checkpoint.
    """
    settings = Settings(
        langs=request.langs, method=request.method, teach=request.teach, memory=request.memory
    )
    model, output = Model(request.method.name, request.method.reads), request.output.resolve()
    teach_head = _import_teach() if request.teach else None
    method = CountsMethod(
        MethodRequest(request.method, model, settings, request.engine, teach_head=teach_head)
    )
    with ExitStack() as stack:
        stack.enter_context(locked(output.with_name(f"{output.name}.partial.lock"), str(output)))
        replicate: Replicate = nullcontext
        if request.ray_address:
            threads, n_workers = request.engine.threads, request.n_workers
            cluster = stack.enter_context(
                connected(request.ray_address, n_workers and n_workers * threads)
            )
            replicate = partial(replicated, cluster, n_workers, threads)
        with progress_bar("Learning", shown=sys.stderr.isatty()) as show:
            pairs = reported_sentences(request.bitext)
            first_pairs = next(windows(map(as_pair, pairs)), [])
            learned = method.learn(chain(first_pairs, pairs), show, replicate)
        if not learned.model.n_pairs:
            raise ShiftalignError(f"{request.bitext.name} has no pairs to learn from")
        if warning := CountsCheck().warning(learned.align(first_pairs)):
            log.warning("%s", warning)
        # The output is checked again, since something may have been put there meanwhile.
        check_destination(request.output, folder_files(), force=request.force)
        with writing_folder(request.output) as folder:
            storage.save(learned, folder)


def _import_teach() -> TeachHead:
    """Import the function that teaches the head, which needs torch as counting does not."""
    require("`teach`", "torch", "tensorboardX")
    from shiftalign.training.counts.teach import teach

    return teach
