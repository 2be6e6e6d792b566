"""Time how soon the page paints in Chromium: with 50,000 pairs, and with two long documents."""

import json
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import click
from measure import SHIFTALIGN, data_argument, print_header, print_row
from playwright.sync_api import Page, expect, sync_playwright

N_PAIRS, N_WORDS, N_TIMES = 50_000, 100, 20
N_DOCUMENT_PAIRS = 5000
N_SCROLL_STEPS = 50
# This script times from the input's own time stamp to the first task after the next frame.
WATCH = """for (const type of ["click", "keydown"]) addEventListener(type, (event) => {
  window.painted = new Promise((resolve) => requestAnimationFrame(() =>
    setTimeout(() => resolve(performance.now() - event.timeStamp))));
}, true)"""


def timed(page: Page, name: str, act: Callable[[int], object]) -> None:
    """Repeat an action, which is given the repetition's number, and print its times to paint."""
    times = []
    for k in range(N_TIMES):
        act(k)
        times.append(page.evaluate("painted"))
    print_row([name, median(times), max(times)])


def measure_links(page: Page, path: Path) -> None:
    """Open a corpus in the page, and time each kind of click and key press."""
    start = time.perf_counter()
    page.locator("#file").set_input_files(path)
    page.wait_for_selector(".word", timeout=300_000)
    print(f"{N_PAIRS:,} pairs open in {time.perf_counter() - start:.1f} s")
    page.locator("#pause").click()
    page.wait_for_timeout(5000)  # For the last batch, and for the search's index.
    page.evaluate(WATCH)
    print_header(["", "Median ms", "Most"])
    words, keys = page.locator(".word"), page.keyboard
    timed(page, "Lines: a click on a word", lambda k: words.nth(k // 2 + k % 2 * N_WORDS).click())
    keys.press("v")
    cells = page.locator(".cells")
    timed(
        page, "Grid: a click on a cell", lambda k: cells.click(position={"x": 9 + 26 * k, "y": 9})
    )
    timed(page, "Grid: an arrow", lambda k: keys.press("ArrowDown"))
    timed(page, "The next pair", lambda k: keys.press("j"))
    keys.press("/")
    timed(page, "A letter in the search", lambda k: keys.press("the government of canada"[k]))


def open_documents(page: Page, lines: list[str], folder: Path) -> None:
    """Open two long documents whose sentences are already paired, as saved work."""
    rows = [
        {
            "sides": [
                [{"text": text, "joint": " ", "origins": []}] for text in line.split(" ||| ")
            ],
            "confidence": 0.9,
        }
        for line in lines
    ]
    description = {"id": "long", "name": "long", "kind": "paired", "langs": ["en", "fr"]}
    contents = {"rows": json.dumps(rows), "files": {}}
    document = {"description": description | {"raw": True}, "contents": contents, "changes": []}
    records = {"shiftalign_work": 3, "lines": 1}, {"document": document}
    path = folder / "work.jsonl"
    path.write_text("".join(f"{json.dumps(record)}\n" for record in records), "utf-8")
    page.locator("#show-sentences").click()
    page.locator("#file").set_input_files(path)
    page.wait_for_selector("body[data-kind=paired] .pair-row")


def measure_mending(page: Page) -> None:
    """Scroll the open documents to their end, and time each kind of key press there."""
    table, keys = page.locator("#table"), page.keyboard
    for step in range(1, N_SCROLL_STEPS + 1):
        table.evaluate(
            "(table, share) => table.scrollTo(0, share * table.scrollHeight)", step / N_SCROLL_STEPS
        )
    last_row = page.locator(f"#pair-row-{N_DOCUMENT_PAIRS - 1}")
    expect(last_row).to_be_in_viewport()
    print(f"\n{N_DOCUMENT_PAIRS:,} pairs of two documents scroll to their end, and are in review.")
    last_row.locator(".number").click()
    print_header(["", "Median ms", "Most"])
    timed(page, "The previous pair", lambda k: keys.press("ArrowUp"))
    timed(page, "The first or last pair", lambda k: keys.press("End" if k % 2 else "Home"))
    timed(page, "Ten pairs up", lambda k: keys.press("PageUp"))
    for name, key in ("Merge", "m"), ("Undo", "u"), ("Leave out", "x"), ("Accept", "Enter"):
        timed(page, name, lambda k, key=key: keys.press(key))
    keys.press("t")
    timed(page, "A letter in a sentence", lambda k: keys.press("a"))


@click.command()
@data_argument
def main(data: Path) -> None:
    """Time linking words with the server paused, and mending while the server reviews."""
    lines = (data / "bitext/speed.en-fr.txt").read_text("utf-8").splitlines()
    sides = zip(*(line.split(" ||| ") for line in lines[:20]), strict=True)
    long = " ||| ".join(" ".join(" ".join(side).split()[:N_WORDS]) for side in sides)
    command = [*SHIFTALIGN, "serve", "--port", "0"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            path = Path(folder, "corpus.txt")
            path.write_text("\n".join([long, *lines * 25][:N_PAIRS]), "utf-8")
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            page.goto(
                next(url[0] for line in server.stderr if (url := re.search("http://127.*/", line)))
            )
            page.wait_for_selector("body:not([inert])")
            measure_links(page, path)
            open_documents(page, (lines * 3)[:N_DOCUMENT_PAIRS], Path(folder))
            page.locator("#pause").click()
            measure_mending(page)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
