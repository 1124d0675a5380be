"""A pass's options: its dataclass fields, read from text such as `guard=launch atomics=true`."""

from __future__ import annotations

import dataclasses
import re
import sys
from collections.abc import Iterator, Sequence
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin

from tritonir.diagnostics import TritonIRError
from tritonir.transforms.framework.base import Pass

_SETTING = r"""([^\s=]+)(?:=("[^"]*"|'[^']*'|\S*))?"""
_BOOLEANS = {"true": True, "false": False, "1": True, "0": False}
_NUMBER_NAMES = {int: "an integer", float: "a number"}


class PipelineError(TritonIRError):
    """A pass or an option that does not exist, or a value that an option cannot take."""


class Option(NamedTuple):
    name: str
    field: dataclasses.Field[Any]
    type: Any

    @property
    def default(self) -> Any:
        factory = self.field.default_factory
        return self.field.default if factory is dataclasses.MISSING else factory()

    @property
    def usage(self) -> str:
        return f"{self.name}={_placeholder(self.type)}"

    @property
    def help(self) -> str:
        default = self.default
        note = "required" if default is dataclasses.MISSING else f"default: {_spelling(default)}"
        return f"{self.field.metadata.get('help', '')} ({note})".lstrip()


def options_of(pass_class: type[Pass]) -> list[Option]:
    if not dataclasses.is_dataclass(pass_class):
        return []
    return [
        Option(field.name.replace("_", "-"), field, _field_type(pass_class, field))
        for field in dataclasses.fields(pass_class)
        if field.init and field.name != "name"
    ]


def _field_type(pass_class: type, field: dataclasses.Field[Any]) -> Any:
    found: Any = field.type
    if isinstance(found, str):
        # typing.get_type_hints does the same, for every annotation of every base class.
        owner = next(c for c in pass_class.__mro__ if field.name in c.__annotations__)
        found = eval(found, vars(sys.modules[owner.__module__]))
    if get_origin(found) in (Union, UnionType):
        found = next(member for member in get_args(found) if member is not NoneType)
    return found


def configure(pass_class: type[Pass], text: str) -> Pass:
    """An instance with the options that `text` sets."""
    options = {option.name: option for option in options_of(pass_class)}
    try:
        values = dict(_settings(options, text))
        for option in options.values():
            if option.default is dataclasses.MISSING and option.field.name not in values:
                raise ValueError(f"it needs the option {option.usage}")
        return pass_class(**values)
    except ValueError as error:
        raise PipelineError(f"--{pass_class.name}: {error}") from error


def _settings(options: dict[str, Option], text: str) -> Iterator[tuple[str, Any]]:
    seen = set()
    for match in re.finditer(_SETTING, text):
        name, word = match[1].replace("_", "-"), match[2]
        if name not in options:
            known = " ".join(option.usage for option in options.values()) or "none"
            raise ValueError(f"there is no option '{match[1]}'; it takes {known}")
        option = options[name]
        if name in seen:
            raise ValueError(f"'{name}' is set twice")
        if word is None and option.type is not bool:
            raise ValueError(f"'{name}' needs a value: {option.usage}")
        seen.add(name)
        yield option.field.name, True if word is None else _read(_unquoted(word), option.type, name)


def _unquoted(word: str) -> str:
    return word[1:-1] if len(word) > 1 and word[0] == word[-1] in "\"'" else word


def _read(word: str, type_: Any, name: str) -> Any:
    if item_type := _item_type(type_):
        items = [_read(item, item_type, name) for item in word.split(",") if item]
        return items if get_origin(type_) is list else tuple(items)
    if choices := _choices(type_):
        choices = {**_BOOLEANS, **choices} if type_ is bool else choices
        if word not in choices:
            hint = "; separate options with spaces" if "=" in word else ""
            raise ValueError(f"{name} must be one of {_placeholder(type_)}, not '{word}'{hint}")
        return choices[word]
    if type_ in _NUMBER_NAMES:
        try:
            return type_(word)
        except ValueError:
            raise ValueError(f"{name} must be {_NUMBER_NAMES[type_]}, not '{word}'") from None
    if type_ is not str:
        raise ValueError(f"{name} has the type {type_}, which a command line cannot set")
    return word


def _item_type(type_: Any) -> Any:
    return get_args(type_)[0] if get_origin(type_) in (tuple, list, Sequence) else None


def _choices(type_: Any) -> dict[str, Any]:
    values = get_args(type_) if get_origin(type_) is Literal else ()
    return {_spelling(value): value for value in ((False, True) if type_ is bool else values)}


def _placeholder(type_: Any) -> str:
    if item_type := _item_type(type_):
        return _placeholder(item_type) + ",..."
    return "|".join(_choices(type_)) or ("N" if type_ in _NUMBER_NAMES else "TEXT")


def _spelling(value: Any) -> str:
    if isinstance(value, tuple | list):
        return ",".join(map(_spelling, value)) or "none"
    return str(value).lower() if value is None or isinstance(value, bool) else str(value)
