"""Define `Filter`, the public object that keeps or rejects sentence pairs."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import chain, tee

from shiftalign.aligner import Aligner, checked_aligner
from shiftalign.checks.aligning import checking_session, row_of_texts
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.copies import needs_records, output_paths_for
from shiftalign.formats.in_memory import Batch, items_in, pairs_in
from shiftalign.jobs.filter.duplicates import DuplicateFinder, with_context
from shiftalign.jobs.filter.filter_file import FilterRequest, filter_bitext
from shiftalign.jobs.filter.judging import RowJudge
from shiftalign.jobs.filter.policy import DUPLICATE, chosen_rules
from shiftalign.jobs.filter.report import FilterSummary
from shiftalign.jobs.filter.verdicts import Verdict
from shiftalign.links.result_columns import NoResults
from shiftalign.methods.settings import parse_langs
from shiftalign.pipeline.bitexts import FilePath, FileProgress, open_bitext, path_text
from shiftalign.pipeline.runs import rows_after_learning
from shiftalign.pipeline.workers import shards
from shiftalign.text.arguments import each_checked


class Filter:
    """A filter says whether to keep each pair of untokenised texts and, if not, why.

    Threads may share it, and it can be pickled. No call changes what a later one gives.

    Args:
        aligner: The aligner whose links are judged. The default is `Aligner()`, which is loaded
            when it is first needed.
        langs: The languages that the sides should be in, such as "en,fr". The default is those of
            most of a call's first pairs, if it has at least ten.
        skip: The names of checks to turn off, such as "duplicate".
        cutoffs: New cut-offs by the name of their check, such as {"missing": 0.8}. A higher cut-off
            keeps more pairs.
    """

    def __init__(
        self,
        aligner: Aligner | None = None,
        *,
        langs: str | tuple[str, str] | None = None,
        skip: Iterable[str] = (),
        cutoffs: Mapping[str, float] | None = None,
    ) -> None:
        self._cutoffs, self._langs = chosen_rules(skip, cutoffs), parse_langs(langs)
        self._aligner = checked_aligner(aligner, "Filter", lazy=True)

    def check(self, source: str, target: str) -> Verdict:
        """Judge one pair.

        Args:
            source: A text.
            target: Its supposed translation.

        Returns:
            A verdict, whose `keep` says whether the pair passed every check.
        """
        return self.check_batch([(source, target)])[0]

    def check_batch(
        self,
        pairs: Batch,
        *,
        columns: str | Sequence[str] | None = None,
        progress: Callable[[int], object] | None = None,
    ) -> list[Verdict]:
        """Judge many pairs. A pair that repeats an earlier one of this call is a duplicate.

        Args:
            pairs: Each is a source and a target. They may be in a table, as for `align_batch`.
            columns: The names of the source's and the target's columns, such as "en,de". By default
                they are chosen by `langs` or by their names.
            progress: It is called with the number of pairs that are done.

        Returns:
            A verdict for each pair, in order.
        """
        verdicts = []
        for verdict in self.check_stream(pairs, columns=columns):
            verdicts.append(verdict)
            if progress:
                progress(len(verdicts))
        return verdicts or NoResults(Verdict)

    def check_stream(
        self, pairs: Batch, *, columns: str | Sequence[str] | None = None
    ) -> Iterator[Verdict]:
        """Judge any number of pairs as `check_batch` does, without holding them in memory.

        Args:
            pairs: Each is a source and a target. They may be in a table, as for `align_batch`.
            columns: The names of the source's and the target's columns, such as "en,de". By default
                they are chosen by `langs` or by their names.

        Returns:
            An iterator with a verdict for each pair, in order.
        """
        session = checking_session(self._aligner.pipeline)
        items, same_items = tee(items_in(pairs, "pair"))
        pairs = pairs_in(items, self._langs or self._aligner.spec.langs, columns)
        given_rows = map(with_context, each_checked(row_of_texts, pairs, "pair"), same_items)
        with (
            rows_after_learning(session, given_rows, raw=True, whole_rows=True) as rows,
            closing(DuplicateFinder("pair")) as duplicates,
        ):
            all_shards = shards(rows)
            first_shard = next(all_shards, [])
            judge = RowJudge.for_input(self._cutoffs, self._langs, first_shard)
            n_done = 0
            for shard in chain([first_shard] if first_shard else [], all_shards):
                verdicts = judge.verdicts(session, shard)
                if DUPLICATE.name in self._cutoffs:
                    kept = [index for index, verdict in enumerate(verdicts) if verdict.keep]
                    repeats = duplicates.check(
                        [(n_done + index + 1, [shard[index]]) for index in kept]
                    )
                    for index, repeat in zip(kept, repeats, strict=True):
                        if repeat:
                            verdicts[index] = Verdict((repeat,), verdicts[index].score)
                n_done += len(shard)
                yield from verdicts

    def filter_file(
        self,
        path: FilePath,
        target: FilePath | None = None,
        *,
        output: FilePath | Sequence[FilePath] = "-",
        rejected: FilePath | Sequence[FilePath] | None = None,
        reasons: FilePath | None = None,
        report: FilePath | None = None,
        raw: bool = False,
        encoding: str = "utf-8",
        columns: str | None = None,
        resume: bool = False,
        ray: str | None = None,
        workers: int | None = None,
        progress: FileProgress | None = None,
    ) -> FilterSummary:
        """Write a file's good pairs to another, as `shiftalign filter` does.

        Records come out unchanged, unless an output's suffix names another type. If the filter has
        no `langs`, the input's suffixes or a translation memory may name them.

        Args:
            path: Any file that `Aligner.align_file` reads, or "-" for standard input.
            target: The file of translations, if the input is two parallel files.
            output: Where the kept pairs go. "-" is standard output. For two parallel files, give
                two paths, or one stem: "kept" stands for kept.en and kept.de.
            rejected: Where the other pairs go, given in the same way.
            reasons: A file that lists each rejected pair with its reasons. It is TSV, unless its
                suffix names CSV, xlsx or JSONL.
            report: An HTML page to write, with counts, scores and examples.
            raw: Whether the text is untokenised. Both kinds are read without this, which only
                changes how a table's cells and quotation marks are read.
            encoding: The input's encoding, or one for each of two files, as in "utf-8,cp1252".
                Unchanged records are written in it too, and converted ones in UTF-8.
            columns: A table's source and target columns, such as "en,fr" or "2,3".
            resume: Whether it is an error if `output` was left unfinished with other input or
                settings. If not, that run is kept under another name. An unfinished run with the
                same input and settings always goes on.
            ray: The Ray cluster to run on: "local", "auto" or "HOST:PORT".
            workers: The number of Ray workers. The default is one for each GPU or core.
            progress: It is called with the name of a stage, the amount done, and the total or None.

        Returns:
            The numbers of pairs that were kept, that were rejected, and that failed each check.
        """
        bitext = open_bitext(
            path,
            target,
            encoding=encoding,
            columns=columns,
            raw=raw,
            langs=self._langs,
            segmenter=self._aligner.spec.segmenter,
        )
        kept_paths = _output_paths("output", output, bitext) or ["-"]
        rejected_paths = _output_paths("rejected", rejected, bitext)
        keeps_records = needs_records([*kept_paths, *rejected_paths], bitext)
        request = FilterRequest(
            bitext=replace(bitext, is_copied=True, keeps_records=keeps_records),
            cutoffs=self._cutoffs,
            kept_paths=kept_paths,
            rejected_paths=rejected_paths,
            reasons=None if reasons is None else path_text("reasons", reasons),
            report=None if report is None else path_text("report", report),
            resume=resume,
            ray=ray,
            workers=workers,
        )
        return filter_bitext(self._aligner, request, progress)


def _output_paths(
    argument: str, paths: FilePath | Sequence[FilePath] | None, bitext: Bitext
) -> list[str]:
    """Return the files that the argument of this name stands for, with a stem made into two."""
    if paths is None:
        return []
    listed = [paths] if isinstance(paths, str) or not isinstance(paths, Sequence) else paths
    return output_paths_for([path_text(argument, path) for path in listed], bitext, f"`{argument}`")
