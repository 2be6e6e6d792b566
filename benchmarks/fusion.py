"""A model from `train`, alone and fused with a statistical one, beside eflomal, on test en-fr.

WORK is that of paper.py, whose fast_align model and text are used.
"""

import tempfile
from pathlib import Path

import click
from measure import SHIFTALIGN, aer, data_argument, print_header, print_row, run
from paper import Bench


@click.command()
@data_argument
@click.argument("work", type=Path)
@click.argument("trained", type=Path)
@click.option("--eflomal", metavar="COMMAND", help="eflomal-align, from pip install eflomal.")
def main(data: Path, work: Path, trained: Path, eflomal: str | None) -> None:
    bench = Bench(data, work, "en-fr", [data / f"bitext/hansards.{k}.xz" for k in ("en", "fr")])
    text, counts = bench.text("en-fr"), bench.statistical("fast-align")
    gold = text.with_suffix(".gold")
    print_header(["", "AER", "pairs/s"])
    with tempfile.TemporaryDirectory() as scratch:
        links, *ways = (Path(scratch) / name for name in ("links", "forward", "reverse"))
        for name, models in (
            ("fast-align", [counts]),
            ("train", [trained]),
            ("fused", [trained, counts]),
        ):
            flags = [f"--model={model}" for model in models]
            run(*SHIFTALIGN, "align", text, *flags, "-o", links)
            print_row([name, aer(links, gold), ""])
        if eflomal:
            corpus = bench.learned_text("fast-align", with_test=True)
            lines = corpus.read_text("utf-8").splitlines(keepends=True)
            lines = [line for line in lines if all(map(str.strip, line.split("|||")))]
            links.write_text("".join(lines), "utf-8")
            seconds = run(eflomal, "-i", links, "-f", ways[0], "-r", ways[1]).seconds
            n_pairs = len(gold.read_text().splitlines())
            for path in ways:
                path.write_text("".join(path.read_text().splitlines(keepends=True)[-n_pairs:]))
            run(*SHIFTALIGN, "symmetrize", *ways, "-o", links)
            print_row(["eflomal", aer(links, gold), round(len(lines) / seconds)])


if __name__ == "__main__":
    main()
