"""The base of types and attributes: immutable, and one object per distinct value."""

from __future__ import annotations

from typing import Any, ClassVar, Self

_instances: dict[tuple[object, ...], Any] = {}


class Interned:
    """Equal fields give the same object, so comparing and hashing cost nothing."""

    _fields: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def _intern(cls, *values: object) -> Self:
        key = (cls, *values)
        found: Self | None = _instances.get(key)
        if found is not None:
            return found
        fresh = object.__new__(cls)
        vars(fresh).update(zip(cls._fields, values, strict=True))
        # Another thread may have been first.
        winner: Self = _instances.setdefault(key, fresh)
        return winner

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} is immutable")

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), tuple(getattr(self, name) for name in self._fields)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self}>"


class Attribute(Interned):
    """Any attribute. It stands here because types hold attributes, and attributes hold types."""

    value: Any
