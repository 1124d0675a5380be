"""tritonir-opt k.ttgir --load-pass-plugin passes/set_cache_modifier.py \\
--set-cache-modifier="arguments=b_ptr,c_ptr load=cg store=cs"
"""

from dataclasses import dataclass, field
from typing import Literal

from tritonir import Module, Pass, PassContext, PointerOrigins, TritonIRError, access_of
from tritonir.ir import PointerType


@dataclass(frozen=True)
class SetCacheModifier(Pass):
    """Set the cache modifier of each access through the chosen pointer arguments."""

    name = "set-cache-modifier"
    arguments: tuple[str, ...] = field(metadata={"help": "pointer arguments, by name"})
    load: Literal["keep", "ca", "cg", "cv"] = field(default="cg", metadata={"help": "for loads"})
    store: Literal["keep", "wb", "cg", "cs", "wt"] = field(
        default="keep", metadata={"help": "for stores"}
    )

    def run(self, module: Module, context: PassContext) -> None:
        origins = PointerOrigins(module.kernel)
        if unknown := set(self.arguments) - set(origins.pointer_names):
            known = ", ".join(origins.pointer_names)
            raise TritonIRError(f"no pointer argument is named '{min(unknown)}'; there are {known}")
        for access in filter(None, map(access_of, module.walk())):
            if access.is_atomic or not isinstance(access.address.type.scalar, PointerType):
                continue
            op, modifier = access.op, self.load if access.reads else self.store
            names = origins.names(access.address)
            if modifier == "keep" or names.isdisjoint(self.arguments):
                continue
            if others := ", ".join(sorted(names.difference(self.arguments))):
                context.remarks.append(self.remark(op, "left", f"it may also go through {others}"))
            else:
                op.set_attribute("cache", modifier)
                context.remarks.append(self.remark(op, "converted", f"set to {modifier}"))
