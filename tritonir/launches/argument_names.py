"""The names by which a condition refers to arguments. No name may stand for two of them."""

from __future__ import annotations

import keyword
import re
import unicodedata
from collections import defaultdict

from tritonir.ir import Function, IntType, PointerType

# A condition gives these a meaning of its own.
_RESERVED = ("grid", "min", "max")


class UnknownNameError(ValueError):
    """The text is well formed, but about another function."""


def as_python(name: str) -> str:
    """Triton calls the first element of a tuple `strides.0`."""
    return re.sub(r"\.([0-9]+)\b", r"[\1]", name)


def _is_expression(name: str) -> bool:
    first, *rest = name.split(".")
    words = [first, *(part for part in rest if not re.fullmatch("0|[1-9][0-9]*", part))]
    is_as_read = unicodedata.normalize("NFKC", name) == name
    return is_as_read and all(word.isidentifier() and not keyword.iskeyword(word) for word in words)


class ArgumentNames:
    """An argument goes by its source name, as `arg3` by position, and always as `arg(3)`.

    These are the names of the integers, or else of the `pointers`.
    """

    def __init__(
        self, function: Function, by_position: bool = False, pointers: bool = False
    ) -> None:
        self._function = function
        self._noun, kind = ("pointer", PointerType) if pointers else ("integer", IntType)
        self._indices = [v.index for v in function.arguments if isinstance(v.type, kind)]
        self._meanings: dict[str, set[int]] = defaultdict(set)
        for index in self._indices:
            own = () if by_position else (as_python(function.argument_name(index)),)
            for spelling in (*own, f"arg{index}", f"arg({index})"):
                self._meanings[spelling].add(index)

    def __contains__(self, spelling: str) -> bool:
        return spelling in self._meanings

    def in_kernel(self, index: int) -> str | None:
        """The expression for it in the kernel's Python, if the IR tells."""
        argument, name = self._function.arguments[index], self._function.argument_name(index)
        is_numbered = re.fullmatch(r"arg[0-9]+", name) and not (argument.loc and argument.loc.name)
        # Before Triton 3.8 all that a tuple holds bears the tuple's name, pointers too.
        names = map(self._function.argument_name, range(len(self._function.arguments)))
        is_shared = sum(other == name for other in names) > 1
        return as_python(name) if _is_expression(name) and not (is_numbered or is_shared) else None

    def in_condition(self, index: int) -> str:
        name = self._function.argument_name(index)
        is_usable = _is_expression(name) and name.partition(".")[0] not in _RESERVED
        spellings = [as_python(name)] * is_usable + [f"arg{index}"]
        return next((s for s in spellings if self._meanings.get(s) == {index}), f"arg({index})")

    def index_of(self, spelling: str) -> int:
        """Raises ValueError unless it names one integer argument."""
        found = self._meanings.get(spelling, set())
        if len(found) == 1:
            return min(found)
        root = re.split(r"[.\[]", spelling)[0]
        if len(sharing := sorted(found or self._meanings.get(root, set()))) > 1:
            name = spelling if found else root
            cause = (
                "it is the name of one argument and the position of another"
                if any(name == f"arg{index}" for index in sharing)
                else f"{len(sharing)} arguments of @{self._function.name} have that name,"
                " as the elements of a tuple do in IR from an older Triton"
            )
            choices = " or ".join(map(self.in_condition, sharing))
            raise ValueError(f"'{name}' is ambiguous: {cause}; write {choices}")
        known = ", ".join(map(self.in_condition, self._indices)) or "none"
        raise UnknownNameError(
            f"@{self._function.name} has no {self._noun} argument '{spelling}' (it has: {known})"
        )

    def unreadable_in(self, text: str) -> str:
        """A hint for a syntax error, if the text has a name that is not Python."""
        for index in self._indices:
            name = self._function.argument_name(index)
            if not _is_expression(name) and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text):
                return f": {name!r} is not a name in Python, so write {self.in_condition(index)}"
        return ""
