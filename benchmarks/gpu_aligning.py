"""Compare the shipped models' links and speed on a GPU with those on the CPU. gpu.py runs this."""

import time
from pathlib import Path

import click
import gpu_encoder
from gpu_packs import SPEED_TEXT, TEST_GOLD, TEST_TEXT
from measure import data_argument, print_header, print_row

from shiftalign import Aligner, score


@click.command(help=__doc__)
@data_argument
@click.argument("work", type=click.Path(file_okay=False, path_type=Path))
@click.argument("step", type=click.Choice(["links", "speed"]))
@click.option("--device", default="cuda", show_default=True)
@click.option("--pairs", "n_pairs", type=click.IntRange(1), help="Use only a text's first pairs.")
def main(data: Path, work: Path, step: str, device: str, n_pairs: int | None) -> None:
    models = shipped_models(data, work)
    if step == "links":
        gold = read_lines(data / TEST_GOLD)[:n_pairs]
        compare_links(models, read_pairs(data / TEST_TEXT)[:n_pairs], gold, device)
    else:
        compare_speed(models, read_pairs(data / SPEED_TEXT)[:n_pairs], device)


def read_lines(path: Path) -> list[str]:
    """Return the lines of a text file."""
    return path.read_text(encoding="utf-8").splitlines()


def read_pairs(path: Path) -> list[list[str]]:
    """Return the source and the target of each line of a file with ||| between them."""
    return [line.split(" ||| ") for line in read_lines(path)]


def shipped_models(data: Path, work: Path) -> dict[str, dict]:
    """Return the arguments of `Aligner` for each shipped model that can be loaded here."""
    if not (data / "encoder").exists():
        return {"default": {}, "fast": {"fast": True}}
    print("The encoder is LaBSE with coarsely rounded weights, so its AER is not the real one's.")
    folders = gpu_encoder.unpack(data / "encoder", work / "models")
    return {name: {"model": str(folder)} for name, folder in folders.items()}


def compare_links(
    models: dict[str, dict], pairs: list[list[str]], gold: list[str], device: str
) -> None:
    """Print each model's AER in each precision, and its agreement with float32 on the CPU."""
    print_header(["Model", "Runs on", "AER", "Agreement with the CPU's float32, %"])
    for name, arguments in models.items():
        reference = None
        for place in dict.fromkeys(["cpu", device]):
            for float32 in True, False:
                aligner = Aligner(**arguments, device=place, float32=float32)
                links = aligner.align_batch(pairs)
                reference = reference or links
                figures = score(links, gold).aer, 100 - score(links, reference).aer
                print_row([name, aligner.pipeline.engine, *(f"{x:.2f}" for x in figures)])


def compare_speed(models: dict[str, dict], pairs: list[list[str]], device: str) -> None:
    """Print the pairs a second of a loaded model, in its first pass over a text and its second."""
    print_header(["Model", "Runs on", "First pass, pairs/s", "Second pass", "× two CPU cores"])
    for name, arguments in models.items():
        two_core_speed = None
        for place, threads in dict.fromkeys([("cpu", 2), ("cpu", None), (device, None)]):
            aligner = Aligner(**arguments, device=place, threads=threads)
            aligner.align(*pairs[0])
            speeds = []
            for _ in range(2):
                start = time.perf_counter()
                aligner.align_batch(pairs)
                speeds.append(len(pairs) / (time.perf_counter() - start))
            two_core_speed = two_core_speed or speeds[1]
            print_row([name, aligner.pipeline.engine, *speeds, speeds[1] / two_core_speed])


if __name__ == "__main__":
    main()
