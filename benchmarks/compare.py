"""AER, pairs per second and peak memory of shiftalign and its peers, all from one run."""

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import mean

import click
from measure import N_LONG, SHIFTALIGN, T5, Cost, aer, long_hansards, print_header, print_row, run

TEST_SETS = ("en-fr", "ro-en", "zh-en", "ja-en")
XL_WA = ("en-bg", "en-da", "en-es", "en-et", "en-hu", "en-it")
PEERS = [sys.executable, str(Path(__file__).with_name("peers.py"))]
LABSE = ["--model", "sentence-transformers/LaBSE"]


@dataclass(frozen=True)
class System:
    name: str
    flags: Sequence[str] = ()
    only: Sequence[str] | None = None
    """The language pairs that it knows, if not all."""
    timed: bool = True

    def align(self, text: Path, langs: str, output: Path, mbert: Path) -> Cost:
        if self.name == "awesome-align":
            paths = [f"--data_file={text}", f"--output_file={output}"]
            return run("awesome-align", *paths, f"--model_name_or_path={mbert}", "--num_workers=1")
        if self.name == "SimAlign":
            return run(*PEERS, "simalign", mbert, text, output)
        flags = [*self.flags, "--langs", langs.replace("-", ","), "-o", output]
        return run(*SHIFTALIGN, "align", text, *flags)


SYSTEMS = [
    System("awesome-align"),
    System("SimAlign"),
    System("no flags"),
    System("--fast", ["--fast"]),
    System("--model accurate", ["--model", "accurate"]),
    System("--decoder hmm", ["--decoder", "hmm"], timed=False),
    System("LaBSE + t5-small", [*LABSE, *T5], TEST_SETS[:2], timed=False),
    System("LaBSE + t5-small, hmm", [*LABSE, *T5, "--decoder", "hmm"], TEST_SETS[:2], timed=False),
    System("t5-small", T5, TEST_SETS[:2]),
]


def error_rates(system: System, data: Path, scratch: Path) -> dict[str, float]:
    """A system that needs no languages gets all sets as one file, and so starts only once."""
    groups = [[name] for name in system.only] if system.only else [[*TEST_SETS, *XL_WA]]
    joined, links, rates = scratch / "text", scratch / "links", {}
    for names in groups:
        texts = [data / f"gold/{'dev' if k in XL_WA else 'test'}/{k}.txt" for k in names]
        contents = [text.read_bytes() for text in texts]
        joined.write_bytes(b"".join(contents))
        system.align(joined, names[0], links, scratch / "mbert")
        found = iter(links.read_bytes().splitlines(keepends=True))
        for name, text, content in zip(names, texts, contents, strict=True):
            links.write_bytes(b"".join(islice(found, content.count(b"\n"))))
            rates[name] = aer(links, text.with_suffix(".gold"))
    return rates


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice([s.name for s in SYSTEMS[1:]]))
@click.option("--speed-only", is_flag=True, help="Skip the gold sets.")
@click.option("--trained", help="Also time this folder from `train`, on 20,000 pairs.")
def main(data: Path, only: Sequence[str], speed_only: bool, trained: str | None) -> None:
    """DATA is laid out as docs/results.md says. awesome-align always runs, as the yardstick."""
    speed_text = data / "bitext/speed.en-fr.txt"
    lines = speed_text.read_bytes().splitlines(keepends=True)
    print_header(["", *TEST_SETS, "XL-WA dev", "pairs/s", "× awesome-align", "peak GB"])
    with tempfile.TemporaryDirectory() as scratch:
        mbert, output, one_pair = (Path(scratch) / name for name in ("mbert", "links", "one"))
        run(*PEERS, "save_mbert", mbert)
        one_pair.write_bytes(lines[0])

        yardstick = 0.0
        for system in SYSTEMS:
            if only and yardstick and system.name not in only:
                continue
            speed: list[object] = [""] * 3
            if system.timed:
                system.align(one_pair, "en-fr", output, mbert)  # Warms every cache.
                seconds, peak_gb = system.align(speed_text, "en-fr", output, mbert)
                yardstick = yardstick or seconds
                speed = [len(lines) / seconds, yardstick / seconds, f"{peak_gb:.2f}"]
            rates = {} if speed_only else error_rates(system, data, Path(scratch))
            dev = mean(rates[name] for name in XL_WA) if XL_WA[0] in rates else ""
            print_row([system.name, *(rates.get(name, "") for name in TEST_SETS), dev, *speed])
        if trained:
            run(*SHIFTALIGN, "align", one_pair, "--model", trained)
            files = long_hansards(data, Path(scratch))
            seconds, peak_gb = run(*SHIFTALIGN, "align", *files, "--model", trained, "-o", output)
            speed = [N_LONG / seconds, yardstick / len(lines) * N_LONG / seconds, f"{peak_gb:.2f}"]
            print_row([trained, *[""] * (len(TEST_SETS) + 1), *speed])


if __name__ == "__main__":
    main()
