"""Pack what gpu.py needs on a machine with no network, and unpack it there.

A pack is a folder laid out as DATA is, with the wheels that such a machine lacks. Each pack fits
within a size limit together with the repository's own files. This module does not import
shiftalign, which cannot be imported before the wheels are unpacked.
"""

import bz2
import json
import lzma
import re
import shutil
import subprocess
import sys
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import click

ROOT = Path(__file__).resolve().parent.parent
SPEED_TEXT = "bitext/speed.en-fr.txt"
TEST_TEXT, TEST_GOLD = "gold/test/en-fr.txt", "gold/test/en-fr.gold"
LANGS = ("en", "fr")

_MANIFEST = "pack.json"
_PAPER_FILES = [
    *(TEST_TEXT, TEST_GOLD, "gold/dev/en-fr.txt", "gold/dev/en-fr.gold"),
    *(
        f"symmetrize/{aligner}.en-fr/{direction}"
        for aligner in ("giza", "fastalign")
        for direction in ("forward", "reverse")
    ),
]
_WHEELS = [
    *("anyascii", "babel", "langcodes", "tensorboardX", "tomli_w"),
    *("pydantic", "pydantic_core", "annotated-types", "typing-inspection", "typing_extensions"),
]
"""What training and aligning import, beyond the usual packages of an image for machine learning."""
_TEST_WHEELS = ["icu4py"]
"""What the test of translating imports too."""
_UNUSED_LOCALE = re.compile(r"babel/locale-data/(?!(root|en|fr|de)\.dat$).*\.dat")
"""Babel's other locales would take a third of a pack's room."""
_PLATFORMS = ("manylinux_2_28_x86_64", "manylinux2014_x86_64")
_BLOCK_LINES = 20_000  # Hansards is divided among the packs in blocks of about 1 MB.
_MANIFEST_BYTES = 1000  # This is more than any manifest has.


def write_packs(data: Path, folder: Path, limit: int, python_version: str) -> None:
    """Write the packs tests, aligning, paper-1, paper-2 and so on into a new folder.

    Args:
        data: The folder of public data.
        folder: The folder to make.
        limit: The most bytes that a pack and the repository's files may have together.
        python_version: The other machine's, such as "3.12".
    """
    import gpu_encoder

    tree_bytes = _repository_bytes()
    room = limit - tree_bytes

    def finish(pack: Path, **manifest: object) -> None:
        """Describe a pack, and print its size or refuse it as too large."""
        (pack / _MANIFEST).write_text(json.dumps(manifest))
        n_bytes = _total_bytes(pack.rglob("*"))
        sizes = (
            f"{n_bytes / 1e6:.1f} MB, and {(n_bytes + tree_bytes) / 1e6:.1f} with the repository"
        )
        if n_bytes > room:
            raise click.ClickException(f"{pack} has {sizes}. The limit is {limit / 1e6:g}")
        print(f"{pack}: {sizes}", flush=True)

    aligning, tests = folder / "aligning", folder / "tests"
    _download_wheels(_WHEELS, aligning / "wheels", python_version)
    _drop_unused_locales(next((aligning / "wheels").glob("babel-*.whl")))
    shutil.copytree(aligning / "wheels", tests / "wheels")
    _download_wheels(_TEST_WHEELS, tests / "wheels", python_version)
    finish(tests, steps=["tests"])

    _copy_files([SPEED_TEXT, TEST_TEXT, TEST_GOLD], data, aligning)
    texts = ((data / name).read_text("utf-8") for name in (SPEED_TEXT, TEST_TEXT))
    gpu_encoder.pack((line for text in texts for line in text.splitlines()), aligning / "encoder")
    finish(aligning, steps=["links", "speed"])

    shared_files = [*(aligning / "wheels").iterdir(), *(data / name for name in _PAPER_FILES)]
    parts = list(_divide_hansards(data, room - _total_bytes(shared_files) - _MANIFEST_BYTES))
    for number, blocks in enumerate(parts, 1):
        pack = folder / f"paper-{number}"
        shutil.copytree(aligning / "wheels", pack / "wheels")
        _copy_files(_PAPER_FILES, data, pack)
        for lang, side_blocks in zip(LANGS, zip(*blocks, strict=True), strict=True):
            (pack / f"hansards.{number:03}.{lang}.bz2").write_bytes(b"".join(side_blocks))
        finish(pack, steps=["paper"], n_parts=len(parts))


def _repository_bytes() -> int:
    """Return the size of the repository's files that git does not ignore."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(command, cwd=ROOT, text=True).split("\0")
    return _total_bytes(ROOT / name for name in names)


def _total_bytes(paths: Iterable[Path]) -> int:
    """Return the summed size of those paths that are files."""
    return sum(path.stat().st_size for path in paths if path.is_file())


def _copy_files(names: Iterable[str], data: Path, pack: Path) -> None:
    """Copy the named files of the public data to the same places in a pack."""
    for name in names:
        (pack / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(data / name, pack / name)


def _download_wheels(packages: Sequence[str], folder: Path, python_version: str) -> None:
    """Download these packages' wheels for Linux on x86-64, in the versions of requirements.txt."""
    command = [sys.executable, "-m", "pip", "download", "-qq", "--no-deps", "--only-binary=:all:"]
    command += ["--constraint", ROOT / "requirements.txt", "--python-version", python_version]
    command += [f"--platform={platform}" for platform in _PLATFORMS]
    if subprocess.call([*command, "--dest", folder, *packages]):
        raise click.ClickException(f"could not download {', '.join(packages)}")


def _drop_unused_locales(wheel: Path) -> None:
    """Rewrite Babel's wheel with only the locales of the tests' and the corpus's languages."""
    with zipfile.ZipFile(wheel) as archive:
        kept_members = [
            (member, archive.read(member))
            for member in archive.infolist()
            if not _UNUSED_LOCALE.fullmatch(member.filename)
        ]
    with zipfile.ZipFile(wheel, "w") as archive:
        for member, content in kept_members:
            archive.writestr(member, content)


def _divide_hansards(data: Path, max_bytes: int) -> Iterator[list[list[bytes]]]:
    """Yield parts of Hansards of at most `max_bytes`, each a list of compressed [en, fr] blocks."""
    paths = [data / f"bitext/hansards.{lang}.xz" for lang in LANGS]
    part, n_bytes = [], 0
    with lzma.open(paths[0]) as english, lzma.open(paths[1]) as french:
        while any(texts := [b"".join(islice(side, _BLOCK_LINES)) for side in (english, french)]):
            block = [bz2.compress(text) for text in texts]
            if part and n_bytes + sum(map(len, block)) > max_bytes:
                yield part
                part, n_bytes = [], 0
            part.append(block)
            n_bytes += sum(map(len, block))
    yield part


def read_manifest(folder: Path) -> dict | None:
    """Return a pack's "steps" and any "n_parts" of Hansards, or None if the folder is no pack."""
    path = folder / _MANIFEST
    return json.loads(path.read_bytes()) if path.exists() else None


def unpack_wheels(pack: Path, folder: Path) -> None:
    """Unpack a pack's wheels into a folder, from which Python can then import them."""
    for wheel in pack.glob("wheels/*.whl"):
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(folder)


def gather_hansards(pack: Path, work: Path, *, may_be_partial: bool) -> list[Path] | None:
    """Keep a pack's part of Hansards in `work`, and return the two joined files once it has all.

    With `may_be_partial`, the parts that have come so far are joined. What has been joined never
    changes, since training could then not be resumed.
    """
    corpus = [work / f"hansards.{lang}" for lang in LANGS]
    if all(path.exists() for path in corpus):
        return corpus
    for path in pack.glob("hansards.*.bz2"):
        shutil.copyfile(path, work / path.name)
    parts = {lang: sorted(work.glob(f"hansards.*.{lang}.bz2")) for lang in LANGS}
    numbers = {int(path.name.split(".")[1]) for path in parts[LANGS[-1]]}
    n_parts = json.loads((pack / _MANIFEST).read_bytes())["n_parts"]
    missing = [f"paper-{number}" for number in range(1, n_parts + 1) if number not in numbers]
    if missing and not may_be_partial:
        print(f"Training starts once this machine has {' and '.join(missing)} too, or with --now.")
        return None
    for lang, path in zip(LANGS, corpus, strict=True):
        unfinished = work / "hansards.new"
        unfinished.write_bytes(b"".join(bz2.decompress(part.read_bytes()) for part in parts[lang]))
        unfinished.replace(path)
    return corpus
