"""AER, pairs per second and peak memory of shiftalign and its peers, all from one run."""

import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

import click
from measure import SHIFTALIGN, T5, Cost, aer, print_header, print_row, run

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
    System("--decoder hmm", ["--decoder", "hmm"]),
    System("LaBSE + t5-small", [*LABSE, *T5], TEST_SETS[:2]),
    System("LaBSE + t5-small, hmm", [*LABSE, *T5, "--decoder", "hmm"], TEST_SETS[:2]),
    System("t5-small", T5, TEST_SETS[:2]),
]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--only", multiple=True, type=click.Choice([s.name for s in SYSTEMS[1:]]))
@click.option("--speed-only", is_flag=True, help="Skip the gold sets.")
def main(data: Path, only: Sequence[str], speed_only: bool) -> None:
    """DATA is laid out as docs/results.md says. awesome-align always runs, as the yardstick."""
    speed_text = data / "bitext/speed.en-fr.txt"
    lines = speed_text.read_bytes().splitlines(keepends=True)
    print_header(["", *TEST_SETS, "XL-WA dev", "pairs/s", "× awesome-align", "peak GB"])
    with tempfile.TemporaryDirectory() as scratch:
        mbert, output, one_pair = (Path(scratch) / name for name in ("mbert", "links", "one"))
        run(*PEERS, "save_mbert", mbert)
        one_pair.write_bytes(lines[0])

        def error_rate(system: System, split: str, langs: str) -> float:
            text = data / "gold" / split / f"{langs}.txt"
            system.align(text, langs, output, mbert)
            return aer(output, text.with_suffix(".gold"))

        yardstick = 0.0
        for system in SYSTEMS:
            if only and yardstick and system.name not in only:
                continue
            system.align(one_pair, "en-fr", output, mbert)  # Warms every cache.
            cost = system.align(speed_text, "en-fr", output, mbert)
            yardstick = yardstick or cost.seconds
            known = () if speed_only else system.only or TEST_SETS + XL_WA
            rates = [error_rate(system, "test", k) if k in known else "" for k in TEST_SETS]
            dev = mean(error_rate(system, "dev", k) for k in XL_WA) if XL_WA[0] in known else ""
            speed = [len(lines) / cost.seconds, yardstick / cost.seconds, f"{cost.peak_gb:.2f}"]
            print_row([system.name, *rates, dev, *speed])


if __name__ == "__main__":
    main()
