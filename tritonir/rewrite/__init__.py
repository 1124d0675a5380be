"""Matching, building, cloning, replacing and erasing ops."""

from tritonir.rewrite.builder import Builder
from tritonir.rewrite.edits import clone, clone_region, erase_if_dead, replace
from tritonir.rewrite.elements import element_at
from tritonir.rewrite.folding import fold
from tritonir.rewrite.matching import apply_rules, constant_value, producer
from tritonir.rewrite.retyping import retype

__all__ = [
    "Builder",
    "apply_rules",
    "clone",
    "clone_region",
    "constant_value",
    "element_at",
    "erase_if_dead",
    "fold",
    "producer",
    "replace",
    "retype",
]
