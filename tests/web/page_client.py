"""Calls the page's routes as its scripts do, in this process."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from fastapi.testclient import TestClient

from shiftalign.web.app import create_app


class Refused(Exception):
    """Holds the status and the detail of an answer that is not 200."""


class PageClient:
    def __init__(self, aligner):
        self._client = TestClient(create_app(aligner, None))

    def _call(self, method, route, **arguments):
        with ThreadPoolExecutor(1) as pool:  # Playwright may keep an event loop in this thread.
            answer = pool.submit(self._client.request, method, f"/page/{route}", **arguments)
        answer = answer.result()
        if answer.status_code != 200:
            raise Refused(f"{answer.status_code}: {answer.json()['detail']}")
        return answer.json()

    def get(self, route):
        return self._call("GET", route)

    def post(self, route, **body):
        headers = {"Content-Type": "application/json"}
        return self._call("POST", route, content=json.dumps(body), headers=headers)

    def upload(self, route, files, work=None, **options):
        """`files` maps each role to a path, or to a name and a content."""
        named = {
            role: file if isinstance(file, tuple) else (Path(file).name, Path(file).read_bytes())
            for role, file in files.items()
        }
        if work is not None:
            named["work"] = "work.json", json.dumps(work)
        contents = [data.encode() if isinstance(data, str) else data for _, data in named.values()]
        options["files"] = [
            {"role": role, "name": name, "size": len(content)}
            for (role, (name, _)), content in zip(named.items(), contents, strict=True)
        ]
        query = {"options": json.dumps(options)}
        return self._call("POST", route, params=query, content=b"".join(contents))

    def open(self, file, **options):
        return self.upload("open", {"text": file}, **options)

    def edited(self, file, *edits, **options):
        """Return the bytes of the edited file, and the notes."""
        return downloaded(self.upload("edited", {"text": file}, {"edits": edits}, **options))

    def review_all(self, pairs, langs, glossary=None):
        """Return each pair's result, with the findings of consistency after its own."""
        options, results = {"langs": langs, "glossary": glossary}, []
        for start in range(0, len(pairs), 32):
            results += self.post("review", pairs=pairs[start : start + 32], **options)["results"]
        used = [pair | {"usage": k.get("usage")} for pair, k in zip(pairs, results, strict=True)]
        for index, finding in self.post("compare", pairs=used, **options)["findings"]:
            results[index]["findings"].append(finding)
        return results


def downloaded(answer):
    return base64.b64decode(answer["content"]), answer["notes"]


def shown(pair):
    """Return a pair of a corpus or of two documents as the page sends it back."""
    if "sides" in pair:
        texts = [
            "".join(part["joint"] * bool(k) + part["text"] for k, part in enumerate(side))
            for side in pair["sides"]
        ]
    else:
        texts = pair.get("texts") or [" ".join(pair[side]) for side in ("source", "target")]
    return {"source": texts[0], "target": texts[1], "context": pair.get("context")}


def marked(pair, finding):
    """Return the texts that a finding marks, as JavaScript would cut them out."""
    return [
        pair[side].encode("utf-16-le")[2 * start : 2 * end].decode("utf-16-le")
        for side in ("source", "target")
        for start, end in finding[f"{side}_spans"]
    ]
