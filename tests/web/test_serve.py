"""A real server, its API, and its page in a real browser."""

import asyncio
import json
import re
import select
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import pydantic
import pytest
from conftest import T5_FLAGS, cells

from shiftalign import Aligner, ShiftalignError, serve
from shiftalign.runtime.engine import Engine
from shiftalign.runtime.turns import Cores
from shiftalign.web import schemas
from shiftalign.web.responses import run_while_connected
from shiftalign.web.wording import with_control_names

PAIR = {"source": "The black cat sleeps .", "target": "Le chat noir dort ."}


@pytest.fixture(scope="module")
def address():
    command = [sys.executable, "-m", "shiftalign", "serve", "--port", "0", *T5_FLAGS]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        yield next(found[1] for line in server.stderr if (found := re.search("//(127.*)/", line)))
        server.terminate()


@pytest.fixture
def call(address):
    def request(path, body=None, **headers):
        connection = HTTPConnection(address)
        body = json.dumps(body) if isinstance(body, dict) else body
        method, headers = "POST" if body else "GET", {"Content-Type": "application/json"} | headers
        connection.request(method, path, body, headers)
        with connection.getresponse() as response:
            answer = response.status, json.load(response)
        connection.close()
        return answer

    return request


def test_sixteen_clients_each_get_their_own_answer(call, t5):
    pairs = [(f"I see {n} black cats" + " ." * n, f"Je vois {n} chats noirs") for n in range(16)]
    with ThreadPoolExecutor(16) as pool:
        answers = pool.map(lambda pair: call("/align", dict(zip(PAIR, pair, strict=True))), pairs)
    for (status, answer), expected in zip(answers, t5.align_batch(pairs), strict=True):
        assert (status, tuple(answer["source"])) == (200, expected.source)
        assert {tuple(link[:2]) for link in answer["links"]} == cells(expected)


def test_batches_offsets_and_projections(call):
    pairs = [{"source": "🙂 cat", "target": "chat"}, {"source": "", "target": "x"}]
    first, second = call("/align/batch", {"pairs": pairs, "raw": True, "offsets": "utf-16"})[1][
        "results"
    ]
    assert first["source_offsets"] == [[0, 2], [3, 6]] and "empty" in second["error"]
    labels = call("/project/labels", PAIR | {"labels": ["O", "B-X", "O", "O", "O"]})[1]["labels"]
    assert labels == ["O", "O", "B-X", "O", "O"]
    plain = call("/project/labels", PAIR | {"labels": list("OIOOO"), "scheme": "plain"})[1]
    assert plain["labels"] == list("OOIOO")
    (placed,) = call("/project/spans", PAIR | {"spans": [{"start": 4, "end": 9}]})[1]["placements"]
    assert placed["target_span"] == [8, 12]
    tagged = call("/project/markup", PAIR | {"source": "The <b>black</b> cat sleeps ."})[1]["text"]
    assert tagged == "Le chat <b>noir</b> dort ."


def test_openapi_names_the_routes_and_the_limits(call):
    description = call("/openapi.json")[1]
    assert {"/align", "/project/markup"} <= description["paths"].keys()
    assert "2,000,000 bytes" in description["info"]["description"]


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "reason"),
    [
        ("/align", {"source": "a"}, {}, 422, "target: Field required"),
        ("/align", "{", {}, 422, "not valid JSON"),
        ("/align", PAIR, {"Content-Type": "text/plain"}, 422, "application/json"),
        ("/align", PAIR | {"source": "a " * 5000}, {}, 422, "limit is 4,096"),
        ("/align", PAIR | {"source": "\ud800"}, {}, 422, "nicode"),
        ("/align", PAIR | {"source": ["a"], "raw": True}, {}, 422, "raw text is a string"),
        ("/align", "x", {"Content-Length": "2000001"}, 413, "2,000,000"),
        ("/align", [b" " * 2_000_001], {}, 413, "2,000,000"),
        ("/align", PAIR, {"Host": "other.example"}, 403, "localhost"),
        ("/align/batch", {"pairs": [PAIR] * 257}, {}, 422, "at most 256"),
        ("/project/labels", PAIR | {"labels": ["O"]}, {}, 422, "5 source words have 1"),
        ("/project/markup", PAIR | {"source": "<b>x"}, {}, 422, "never closed"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_requests_are_told_why(call, path, body, headers, status, reason):
    got, answer = call(path, body, **headers)
    assert got == status and reason in answer["detail"]


def test_a_port_in_use_is_named(cli, address):
    assert "cannot listen" in cli("serve", "--port", address.split(":")[1], status=1).stderr


def test_serve_from_python_refuses_before_it_loads_a_model(address):
    with pytest.raises(ShiftalignError, match="`method='counts'` learns from a whole corpus"):
        serve(Aligner(method="counts", lazy=True), port=0)
    with pytest.raises(ShiftalignError, match="cannot listen"):
        serve(Aligner("no/such-model", lazy=True), port=int(address.split(":")[1]))


def test_teach_is_not_offered_since_it_needs_a_corpus(cli):
    assert "No such option" in cli("serve", "--teach", "10", status=2).stderr


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("as in `encoding='utf-8,cp1252'`", "as in “Encoding” utf-8,cp1252"),
        ("try `encoding='utf-16'`", "try “Encoding” utf-16"),
        ("See `gold_base=1` and `raw=True`", "See “Links count from 1” and “Raw text”"),
        ("`rawness` is the user's", "`rawness` is the user's"),
    ],
)
def test_the_page_names_its_controls_in_place_of_arguments(message, expected):
    assert with_control_names(message) == expected


def test_a_small_request_is_answered_before_large_ones_that_came_first(address, call):
    """The large ones would take many minutes."""
    pairs = [
        {"source": f"the cat {k} sleeps . " * 90, "target": f"le chat {k} dort . " * 90}
        for k in range(256)
    ]
    large = [HTTPConnection(address) for _ in range(8)]
    for connection in large:
        connection.request(
            "POST",
            "/align/batch",
            json.dumps({"pairs": pairs}),
            {"Content-Type": "application/json"},
        )
    for _ in range(3):
        assert call("/align", PAIR)[0] == 200
    assert not select.select([connection.sock for connection in large], [], [], 0)[0]
    for connection in large:
        connection.close()


def test_work_stops_when_its_client_leaves():
    class Leaving:
        async def receive(self):
            return {"type": "http.disconnect"}

    def endless():
        while True:
            Engine().in_batches(list, {"item": 1})

    with ThreadPoolExecutor(1) as pool:  # Playwright keeps an event loop in this thread.
        response = pool.submit(
            asyncio.run, run_while_connected(Leaving(), Cores(1), endless)
        ).result()
    assert response.status_code == 499


@pytest.mark.parametrize(
    ("schema", "body"),
    [
        (schemas.AlignIn, {"target": "x", "source": [1] * 100_000}),
        (schemas.LabelsIn, {"source": "a", "target": "x", "labels": [1] * 100_000}),
        (schemas.BatchIn, {"pairs": [1] * 100_000}),
        (schemas.SpansIn, {"source": "a", "target": "x", "spans": [{}] * 100_000}),
        (schemas.AlignIn, dict.fromkeys(map(str, range(100_000)), 1)),
    ],
)
def test_no_error_is_built_for_each_item(schema, body):
    with pytest.raises(pydantic.ValidationError) as caught:
        schema.model_validate(body)
    assert caught.value.error_count() <= 2
