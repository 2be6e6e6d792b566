"""AER of the paper's attention methods on t5-small, layer by layer."""

import tempfile
from pathlib import Path

import click
from measure import SHIFTALIGN, T5, aer, print_header, print_row, run

SETS = ("en-fr", "ro-en")
ROWS = [
    *(
        f"--method {method} --layer {layer} --decoder argmax"
        for method in ("naive-att", "shift-att")
        for layer in (1, 2, 3, 4, 5, 6, "all")
    ),
    "--layer 2 --decoder argmax --no-final-punctuation",
    "--layer 2",
    "--decoder argmax",
    "",
]


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    print_header(["Flags", *SETS])
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch) / "links"
        for flags in ROWS:
            rates = []
            for name in SETS:
                text, langs = data / f"gold/test/{name}.txt", name.replace("-", ",")
                run(*SHIFTALIGN, "align", text, *T5, "--langs", langs, *flags.split(), "-o", output)
                rates.append(aer(output, text.with_suffix(".gold")))
            print_row([flags or "none", *rates])


if __name__ == "__main__":
    main()
