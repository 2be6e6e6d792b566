"""What programs may rely on."""

import dataclasses
import inspect

import click
from conftest import ROOT, TINY

import shiftalign
from shiftalign.cli.main import main
from shiftalign.web.app import make_app


def flags(command, path="shiftalign"):
    for name, inner in getattr(command, "commands", {}).items():
        yield from flags(inner, f"{path} {name}")
    arguments = [p for p in command.params if isinstance(p, click.Argument)]
    yield " ".join([path, *(p.metavar or p.name.upper() for p in arguments)])
    for option in (p for p in command.params if p not in arguments):
        kind = " VALUE..." if option.multiple else " VALUE"
        kind = "" if option.is_flag else kind
        required = " (required)" if option.required else ""
        for name in *option.opts, *option.secondary_opts:
            yield f"{path} {name}{kind}{required}"
        for choice in getattr(option.type, "choices", ()):
            yield f"{path} {option.opts[-1]} {choice}"


def parameters(name, function):
    yield name
    for place, p in enumerate(inspect.signature(function).parameters.values()):
        if p.name != "self" and not p.name.startswith("_"):
            default = "" if p.default is p.empty else f" = {p.default!r}"
            yield f"{name}({'*' if p.kind == p.KEYWORD_ONLY else place}: {p.name}{default})"


def names():
    for name in shiftalign.__all__:
        value = getattr(shiftalign, name)
        if not callable(value) or value is shiftalign.ShiftalignError:
            yield name
            continue
        yield from parameters(name, value)
        members = dict(vars(value))
        if dataclasses.is_dataclass(value):
            members |= dict.fromkeys(field.name for field in dataclasses.fields(value))
        for key, member in members.items():
            if not key.startswith("_"):
                path = f"{name}.{key}"
                yield from parameters(path, member) if inspect.isfunction(member) else [path]


def routes():
    api = make_app(shiftalign.Aligner(TINY), None).openapi()
    for path, methods in api["paths"].items():
        yield from (f"{method.upper()} {path}" for method in methods)
    for name, schema in api["components"]["schemas"].items():
        if "ValidationError" not in name:  # FastAPI's own.
            for key in schema.get("properties", ()):
                required = " (required)" if key in schema.get("required", ()) else ""
                yield f"JSON {name}.{key}{required}"


def surface():
    return {*flags(main), *names(), *routes()}


def test_the_public_surface_is_the_promised_one():
    lists = (ROOT / "tests/fixtures").glob("surface*.txt")
    promised = {line for path in lists for line in path.read_text().splitlines()}
    offered = surface()
    # What had to be given may become optional, since a program that gives it still works.
    optional = {f"{k} (required)" for k in offered} | {
        k.replace("[TARGET]", "TARGET") for k in offered
    }
    assert not promised - offered - optional, "programs may use these, so they must stay"
    assert not offered - promised, (
        "add these to a new surface-*.txt only if they are to stay for good"
    )
