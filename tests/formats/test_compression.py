"""Compressed files, and binary files that are not text."""

import gzip
import io
import pickle
import sqlite3
import sys
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

from shiftalign import ShiftalignError
from shiftalign.formats import compression
from shiftalign.formats.bitext import Bitext
from shiftalign.formats.files import read_document_text
from shiftalign.formats.outputs import compressed, open_output

zstd = pytest.importorskip(compression._ZSTD_MODULE)
TEXT = b"a b ||| c d\ne ||| f\n"
PAIRS = [("a b", "c d"), ("e", "f")]


def pairs_in_file(path):
    return [row.texts for row in Bitext(path)]


def with_long_window(data):
    """This is what `zstd --long=31` writes from a pipe."""
    compressor = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    return compressor.compress(data) + compressor.flush()


@pytest.mark.parametrize(
    "content",
    [
        zstd.compress(TEXT),
        zstd.compress(TEXT[:5]) + zstd.compress(TEXT[5:]),
        b"\x50\x2a\x4d\x18\x04\0\0\0size" + zstd.compress(TEXT),
        with_long_window(TEXT),
        gzip.compress(TEXT),
        TEXT,
    ],
    ids=["one frame", "two frames", "pzstd", "long window", "gzip", "plain"],
)
def test_the_content_and_not_the_name_says_how_a_file_is_compressed(content, write, monkeypatch):
    for name in "a.txt.zst", "a.gz", "a":
        assert pairs_in_file(write(name, content)) == PAIRS
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert pairs_in_file("-") == PAIRS


def test_a_damaged_zstd_file_is_an_error(write):
    whole = compressed("a.zst", TEXT)
    for content in whole[:-3], whole + whole[:9], whole.replace(b"c d", b"c x"):
        with pytest.raises(ShiftalignError, match=r"cannot read .*a\.zst: \w"):
            pairs_in_file(write("a.zst", content))


@pytest.mark.parametrize("text", ["", "é\n"])
def test_pyarrow_reads_the_zstd_that_is_written(text, tmp_path):
    path = tmp_path / "out.zst"
    with open_output(str(path), (), "text") as file:
        file.write(text)
    assert path.read_bytes().startswith(b"\x28\xb5\x2f\xfd")
    assert pa.input_stream(path, "zstd").read().decode() == text


def test_zstd_names_its_extra(write, monkeypatch):
    monkeypatch.setitem(sys.modules, compression._ZSTD_MODULE, None)
    with pytest.raises(ShiftalignError, match="the 'zstd' extra"):
        pairs_in_file(write("a.zst", zstd.compress(TEXT)))


def save_database(table, path):
    with sqlite3.connect(path) as database:
        database.execute("create table pairs (source, target)")
    database.close()


def save_tar(table, path):
    with tarfile.open(path, "w:gz") as archive:
        archive.addfile(tarfile.TarInfo("corpus.en"))


@pytest.mark.parametrize(
    ("kind", "save"),
    [
        ("is Parquet", pa.parquet.write_table),
        ("Arrow file", lambda table, path: pa.ipc.new_file(path, table.schema).close()),
        ("Arrow file", lambda table, path: pa.ipc.new_stream(path, table.schema).close()),
        ("ORC file", lambda table, path: pa.orc.write_table(table, str(path))),
        ("SQLite", save_database),
        ("pickle", lambda table, path: path.write_bytes(pickle.dumps(table))),
        ("NumPy", lambda table, path: np.save(path, np.arange(3))),
        ("tar archive", save_tar),
        ("binary file", lambda table, path: path.write_bytes(np.arange(9).tobytes())),
    ],
)
def test_no_binary_file_is_said_to_be_utf16(kind, save, tmp_path):
    path = tmp_path / "data.npy"
    save(pa.table({"source": ["a"], "target": ["b"]}), path)
    for read in (
        lambda name: list(Bitext(name, name)),
        lambda name: read_document_text(name, "utf-8"),
    ):
        with pytest.raises(ShiftalignError, match=kind) as error:
            read(str(path))
        assert "utf-16" not in str(error.value).lower()


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-16-be"])
def test_utf16_is_still_pointed_out(encoding, write):
    with pytest.raises(ShiftalignError, match="may be UTF-16"):
        pairs_in_file(write("a.txt", "a 一 ||| b\n".encode(encoding)))
