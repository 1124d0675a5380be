"""Read, analyse, rewrite and run Triton's GPU IR.

The public names are listed in `__init__.pyi`. Each is imported when first used, so that a command
pays only for what it needs.
"""

import re
from importlib import import_module
from typing import Any

_STUB = __spec__.loader.get_data(f"{__path__[0]}/__init__.pyi").decode()
_HOME_OF = {name: home for home, name in re.findall(r"from (\S+) import \W*(\w+) as ", _STUB)}

__all__ = sorted(_HOME_OF.keys() - {"__version__"})


def __getattr__(name: str) -> Any:
    if name not in _HOME_OF:
        raise AttributeError(f"module 'tritonir' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOME_OF[name]), name)
    return value


def __dir__() -> list[str]:
    return list(_HOME_OF)
