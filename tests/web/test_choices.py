"""The choices of `gloss` and `threshold` in a request and on the page, and the groups it gives."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import product

import pytest
from browsing import browser as browser, button, expect, paste, reloaded, server, visit as visit
from conftest import cells
from two_heads import PAIRS, USUAL, write_two_heads

from shiftalign import Aligner
from shiftalign.web import schemas

PAIR = dict(zip(("source", "target"), PAIRS[0], strict=True))


@pytest.fixture(scope="module")
def two_heads(tmp_path_factory):
    return write_two_heads(tmp_path_factory.mktemp("two-heads"))


@pytest.fixture(scope="module")
def address(two_heads):
    with server("0", "--model", two_heads) as found:
        yield found


def post(address, path, body):
    with closing(HTTPConnection(address)) as connection:
        connection.request("POST", path, json.dumps(body), {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, json.load(response)


def cells_of(record):
    return {(i, j) for i, j, _ in record["links"]}


def test_requests_at_the_same_time_each_get_their_own_choice(address, two_heads):
    choices = [{"gloss": g, "threshold": t} for g, t in product((False, True), (0, None, 0.79))]
    expected = [cells(Aligner(two_heads, **choice).align(*PAIRS[0])) for choice in choices]
    assert len(set(map(frozenset, expected))) >= 5

    def ask(choice):
        _, single = post(address, "/align", PAIR | choice)
        _, batch = post(address, "/align/batch", {"pairs": [PAIR, PAIR]} | choice)
        return [cells_of(record) for record in (single, *batch["results"])]

    with ThreadPoolExecutor(12) as pool:
        assert list(pool.map(ask, choices * 3)) == [[links] * 3 for links in expected] * 3


def test_the_servers_flags_hold_unless_a_request_chooses(two_heads):
    aligner = Aligner(two_heads, gloss=True, threshold=0.2)
    with server("0", "--model", two_heads, "--gloss", "--threshold", "0.2") as address:
        for choice in {}, {"gloss": False}, {"threshold": 0.9}:
            answer = post(address, "/align", PAIR | choice)[1]
            assert cells_of(answer) == cells(aligner.align(*PAIRS[0], **choice))


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        ({"gloss": "yes"}, "gloss: Input should be a valid boolean"),
        ({"threshold": 1.5}, "threshold: Input should be less than or equal to 1"),
        ({"threshold": -1}, "threshold: Input should be greater than or equal to 0"),
        ({"threshold": "0.3"}, "threshold: Input should be a valid number"),
        ({"threshold": True}, "threshold: Input should be a valid number"),
        ({"threshold": float("nan")}, "threshold: Input should be a finite number"),
    ],
)
def test_a_bad_choice_is_told_why(address, choice, reason):
    for path, body in ("/align", PAIR), ("/align/batch", {"pairs": [PAIR]}):
        assert post(address, path, body | choice) == (422, {"detail": reason})


@pytest.mark.parametrize("raw", [False, True])
def test_a_threshold_near_zero_cannot_ask_for_millions_of_links(address, raw):
    pairs = [{"source": "cat " * 100, "target": "Katze " * 100}] * 101
    status, answer = post(address, "/align/batch", {"pairs": pairs, "raw": raw, "threshold": 0})
    assert status == 422 and "this has 1,010,000" in answer["detail"]


def test_a_model_with_no_gloss_head_refuses_and_its_page_has_no_switch(visit):
    with server("0", "--model", USUAL) as address:
        status, answer = post(address, "/align", PAIR | {"gloss": True})
        assert status == 422 and "`gloss` works only with the default model" in answer["detail"]
        expect(visit(at=address).get_by_label("Gloss", exact=True)).to_be_hidden()


def test_the_spans_of_groups_count_in_the_unit_of_the_offsets(address):
    body = {"source": "🙂 the green cat", "target": "🙂🙂 die grün Katze", "raw": True}
    by_code_point = post(address, "/align", body | {"threshold": 0.1})[1]
    by_unit = post(address, "/align", body | {"threshold": 0.1, "offsets": "utf-16"})[1]
    assert schemas.AlignOut(**by_unit).groups and by_unit["groups"] != by_code_point["groups"]
    for first, second in zip(by_code_point["groups"], by_unit["groups"], strict=True):
        for side in "source", "target":
            text, key = body[side], f"{side}_spans"
            units = text.encode("utf-16-le")
            texts = [units[2 * start : 2 * end].decode("utf-16-le") for start, end in second[key]]
            assert texts == [text[start:end] for start, end in first[key]]


def test_the_page_switches_between_the_two_heads(visit, two_heads):
    aligner, page = Aligner(two_heads), visit()

    def expect_links(gloss):
        expect(page.get_by_label("Gloss", exact=True)).to_be_checked(checked=gloss)
        expected = aligner.align(*PAIRS[0], gloss=gloss)
        expect(page.locator("#score")).to_have_text(f"Score {expected.score:.2f}")
        expect(page.locator("#view path")).to_have_count(len(expected.links))

    paste(page, *PAIRS[0])
    button(page, "Lines").click()
    expect_links(gloss=False)
    page.get_by_label("Gloss", exact=True).check()
    expect_links(gloss=True)
    reloaded(page)
    expect_links(gloss=True)
    page.get_by_label("Gloss", exact=True).uncheck()
    expect_links(gloss=False)
