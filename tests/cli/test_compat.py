"""Scripts that were written for fast_align, atools and awesome-align."""

import math
import subprocess
import sys

import pytest
from conftest import T5, T5_FLAGS

PAIR = "The black cat sleeps . ||| Le chat noir dort ."
MANY = "I do not know . ||| Je ne sais pas ."


@pytest.fixture
def fast_align(cli, write):
    def run(text, *flags, **options):
        return cli("compat", "fast_align", "-i", write("text", text), *flags, *T5_FLAGS, **options)

    return run


def as_cells(line):
    return [tuple(map(int, link.split("-"))) for link in line.split()]


@pytest.mark.slow
def test_the_usual_three_commands(fast_align, cli, write):
    text = f"{PAIR}\n\n{MANY}\n"
    forward, reverse = fast_align(text, "-d", "-o", "-v", "-I", "5"), fast_align(text, "-dovr")
    assert forward.stdout.splitlines()[:2] == ["0-0 2-1 1-2 3-3 4-4", ""]
    assert reverse.stdout.splitlines()[:2] == ["0-0 1-2 2-1 3-3 4-4", ""]
    assert forward.stderr.count("Ignored") == 1 and "-d, -o, -v, -I" in forward.stderr
    for result, side in (forward, 1), (reverse, 0):
        words = [cell[side] for cell in as_cells(result.stdout.splitlines()[2])]
        assert words == sorted(set(words))
    files = "-i", write("f", forward.stdout), "-j", write("r", reverse.stdout)
    merged = cli("compat", "atools", *files, "-c", "grow-diag-final-and").stdout
    assert merged == cli("align", "-", *T5_FLAGS, stdin=text).stdout


@pytest.mark.slow
def test_the_first_separator_ends_the_source(fast_align):
    result = fast_align("a|||b cat ||| chat ||| x\ncat\tchat ||| x\ncat|||chat\n", "-f", "table")
    first, second, third = (line.rsplit(" ||| ", 2)[0] for line in result.stdout.splitlines())
    assert (first, second) == ("a|||b cat ||| chat ||| x", "cat ||| chat ||| x")
    assert third == " ||| " and "line 3: not aligned" in result.stderr


@pytest.mark.slow
def test_scores_the_table_and_no_null_word(fast_align, tmp_path):
    wrong = "The black cat sleeps . ||| Nous avons voté hier soir , hélas"
    lines = fast_align(f"{PAIR}\n{wrong}\n", "-s", "-p", tmp_path / "table").stdout.splitlines()
    good, bad = (float(line.split(" ||| ")[1]) for line in lines)
    assert bad < good < 0
    rows = [line.split("\t") for line in (tmp_path / "table").read_text().splitlines()]
    assert ["black", "noir"] in [row[:2] for row in rows] and "<eps>" in [row[0] for row in rows]
    assert sum(math.exp(float(p)) for word, _, p in rows if word == "cat") == pytest.approx(1, 1e-4)
    assert [j for _, j in as_cells(fast_align(wrong, "-N").stdout)] == list(range(7))
    assert "No such option" in fast_align(PAIR, "-c", "x", status=2).stderr


def test_force_align_pys_dialogue(t5):
    def started(*arguments):
        command = [sys.executable, "-m", "shiftalign", "compat", *arguments]
        return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    with (
        started("fast_align", "-i", "-", "-d", "-T", "", "-m", "", "-f", "x", *T5_FLAGS) as aligner,
        started("atools", "-i", "-", "-j", "-", "-c", "union") as tools,
    ):
        for _ in range(2):
            print(PAIR, file=aligner.stdin, flush=True)
            links = aligner.stdout.readline().split("|||")[2].strip()
            print(links, "9-9", sep="\n", file=tools.stdin, flush=True)
            assert tools.stdout.readline() == "0-0 1-2 2-1 3-3 4-4 9-9\n"


@pytest.mark.parametrize(
    ("command", "first", "second", "output"),
    [
        ("intersect", "0-0 0-1", "0-0", "0-0\n"),
        ("grow-diag", "0-1 1-2", "0-2 1-2 2-1", "0-1 1-2 2-1\n"),
        ("grow-diag-final", "0-0 0-2", "0-0", "0-0 0-2\n"),
        ("grow-diag-final-and", "0-0 2-3", "0-0 2-2", "0-0 2-3\n"),
        ("invert", "0-2 1-0", None, "0-1 2-0\n"),
        ("convert", "a b ||| c d ||| 1-0 0-1\r\n", None, "0-1 1-0\n"),
        ("display", "0-1 1-0", None, " 01\n0.*0\n1*.1\n 01\n\n0-1 1-0\n"),
        ("fmeasure", "0-0 1-1 2-2", "0-0 1-2", "P: 0.333333\nR: 0.5\nF: 0.4\n"),
    ],
)
def test_atools(cli, write, command, first, second, output):
    files = ["-i", write("a", first)]
    if second:
        files += ["-j", write("b", second)]
    assert cli("compat", "atools", "-c", command, *files).stdout == output


def test_what_atools_refuses(cli, write):
    one, two = write("one", "0-0\n"), write("two", "0-0\n0-0 ||| -3.5\n")
    for arguments, message in [
        (["-c", "union", "-i", one], "needs a second file"),
        (["-c", "invert", "-i", one, "-j", one], "takes no second file"),
        (["-c", "union", "-i", write("none", ""), "-j", one], "-i ends after 0 lines"),
        (["-c", "invert", "-i", two], "line 2: '-3.5' is not a link"),
        (["-c", "invert", "-i", write("gold", "0p0")], "no possible links"),
        (["-c", "display", "-i", write("far", "999999999-0")], "at most 4,096"),
    ]:
        assert message in cli("compat", "atools", *arguments, status=1).stderr


@pytest.mark.slow
def test_awesome_align(cli, write, tmp_path):
    data = write("text", PAIR.replace("black cat", "black\u00a0cat") + "\na ||| b ||| c\n")
    names = {"output_file": "links", "output_prob_file": "probs", "output_word_file": "words"}
    flags = [f"--{flag}={tmp_path / name}" for flag, name in names.items()]
    flags += [f"--data_file={data}", f"--model_name_or_path={T5}", "--langs=en,fr", "--no_cuda"]
    result = cli("compat", "awesome-align", *flags, "--extraction", "softmax", "--batch_size", "32")
    assert "--extraction, --batch_size" in result.stderr and "line 2" in result.stderr
    links, probabilities, words = ((tmp_path / name).read_text() for name in names.values())
    assert links == "0-0 1-2 2-1 3-3 4-4\n\n"
    assert [0.5 < float(p) <= 1 for p in probabilities.split()] == [True] * 5
    assert words.split()[1] == "black<sep>noir" and words.endswith("\n\n")
    for flag, message in ("--tokenizer_name=other", "must be that of"), ("--align_layer=8", "8"):
        assert message in cli("compat", "awesome-align", *flags, flag, status=1).stderr
