"""Check `symmetrize` against the stored outputs of atools and lilt/alignment-scripts."""

import sys
import tempfile
from pathlib import Path

import click
from measure import SHIFTALIGN, aer, print_header, print_row, run


def link_sets(path: Path) -> list[set[str]]:
    return [set(line.split()) for line in path.read_text().splitlines()]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    print_header(["Links", "Rule", "Lines that differ", "AER"])
    n_wrong = 0
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "links"
        for folder in sorted((data / "symmetrize").iterdir()):
            gold = data / "gold/test" / f"{folder.suffix[1:]}.gold"
            inputs = folder / "forward", folder / "reverse"
            for path in inputs:
                print_row([folder.name, path.name, "", aer(path, gold)])
            for expected in sorted(folder.glob("grow-*")):
                run(*SHIFTALIGN, "symmetrize", *inputs, "--rule", expected.name, "-o", output)
                both = zip(link_sets(output), link_sets(expected), strict=True)
                n_different = sum(ours != theirs for ours, theirs in both)
                n_wrong += n_different
                print_row([folder.name, expected.name, n_different, aer(output, gold)])
    sys.exit(bool(n_wrong))


if __name__ == "__main__":
    main()
