"""Seeded damage to valid IR gives a module or a diagnostic, and the same by either parser path."""

import os
import random
import re

import pytest
from syntax.snippets import DIALECT_FILES, KERNEL, KERNEL_FILES
from syntax.test_opaque import TEXT as OPAQUE
from syntax.test_round_trip import UNUSUAL

from tritonir import syntax
from tritonir.diagnostics import TritonIRError
from tritonir.syntax.reader.repeats import Repeats
from tritonir.syntax.text.cleanup import decode

ROUNDS = int(os.environ.get("TRITONIR_MUTATIONS", "120"))
TOKEN = re.compile(r'[%#^@!]?[\w.]+|"[^"\n]*"|\s+|.')
ODD_TOKENS = [*'{}()[]<>,:="%#^@!-\\\n\0é²', "//", "->", "0", "-1", "9" * 30, "0x", "1.", "loc("]
pytestmark = pytest.mark.filterwarnings("ignore::tritonir.TritonIRWarning")


def samples():
    smallest = sorted(KERNEL_FILES, key=lambda path: path.stat().st_size)[:4]
    files = [path.read_text() for path in DIALECT_FILES + smallest]
    return [*files, KERNEL, KERNEL, OPAQUE, OPAQUE, *UNUSUAL.values()]


def swap_for_a_like_token(tokens, at, rng):
    """This leaves the syntax intact most often, and so reaches the verifier."""
    like = [token for token in tokens if token[:1] == tokens[at][:1]]
    tokens[at] = rng.choice(like)


def mutate(text, rng):
    pieces = text.splitlines(keepends=True) if rng.random() < 0.25 else TOKEN.findall(text)
    at, other = rng.randrange(len(pieces)), rng.randrange(len(pieces))
    match rng.randrange(9):
        case 0:
            del pieces[at : at + rng.randint(1, 3)]
        case 1:
            pieces.insert(at, pieces[other])
        case 2:
            pieces[at], pieces[other] = pieces[other], pieces[at]
        case 3:
            pieces.insert(at, rng.choice(ODD_TOKENS))
        case 4:
            del pieces[at + 1 :]
        case _:
            swap_for_a_like_token(pieces, at, rng)
    return "".join(pieces)


def outcome(text):
    """The diagnostic, or all that is known of the module."""
    try:
        module = syntax.parse(text)
    except TritonIRError as error:
        assert str(error).startswith("<text>:")
        return str(error)
    places = [(op.line, op.column, [v.type for v in op.results]) for op in module.walk()]
    try:
        generic = syntax.format_module(module, generic=True)
        anew = syntax.format_module(module, as_read=False)
    except TritonIRError as error:
        # Mixed spellings, or a type that only an opaque op knows.
        generic = anew = str(error)
    else:
        assert len(syntax.parse(anew).walk()) == len(places)
    return str(module), generic, anew, places, module.source.candidates


@pytest.mark.parametrize("seed", range(5))
def test_mutants(seed, monkeypatch):
    rng, texts = random.Random(seed), samples()
    kinds = set()
    for _ in range(ROUNDS):
        text = rng.choice(texts)
        if rng.random() < 0.2 and len(text) < 8000:
            text = syntax.format_module(syntax.parse(text), generic=True)
        text = mutate(text, rng)
        fast = outcome(text)
        with monkeypatch.context() as patch:
            patch.setattr(Repeats, "read", lambda self, block: None)
            assert outcome(text) == fast, text
        if not isinstance(fast, str):
            assert fast[0] == text
        kinds.add(type(fast))
    assert kinds == {str, tuple}


@pytest.mark.parametrize("path", DIALECT_FILES, ids=lambda path: path.name)
def test_one_file_does_not_colour_the_next(path, monkeypatch):
    """The second text has the first one's ops, with other shapes and layouts."""
    first = path.read_text()
    second = re.sub(r"(?<=[<x])(4|16|256)x", lambda size: f"{int(size[1]) * 2}x", first)
    second = second.replace("end = 16", "end = 32").replace("vec = 1", "vec = 2")
    outcome(first)
    fast = outcome(second)
    monkeypatch.setattr(Repeats, "read", lambda self, block: None)
    assert outcome(second) == fast


def test_damaged_bytes():
    rng = random.Random(0)
    rejected = 0
    for _ in range(ROUNDS * 3):
        data = bytearray(KERNEL.encode(rng.choice(["utf-8", "utf-16"])))
        for _ in range(rng.randint(1, 3)):
            data[rng.randrange(len(data))] = rng.randrange(256)
        try:
            str(syntax.parse(decode(bytes(data), "k"))).encode()
        except TritonIRError as error:
            rejected += 1
            assert str(error).replace("\n", "").isprintable()
    assert rejected > ROUNDS
