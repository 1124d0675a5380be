"""tritonir-opt k.ttir --load-pass-plugin passes/load_once.py --load-once --dce"""

from dataclasses import dataclass

from tritonir import Builder, Module, Pass, PassContext, element_at, replace


@dataclass(frozen=True)
class LoadOnce(Pass):
    """Turn a load whose lanes all read the same address into a scalar load."""

    name = "load-once"

    def run(self, module: Module, context: PassContext) -> None:
        for function in module.functions:
            known = context.analyses(function)
            loads = [op for op in function.walk("tt.load") if not op.attr("isVolatile")]
            loads = [op for op in loads if op.operands[0].type.shape]
            for op in [op for op in loads if all(map(known.is_uniform, op.operands[:2]))]:
                build = Builder.before(op)
                scalars = {name: op.operand(name) for name in ("ptr", "mask")}
                scalars = {k: element_at(build, v) for k, v in scalars.items() if v is not None}
                if None in scalars.values():
                    continue
                context.remarks.append(self.remark(op, "converted", "its lanes are all equal"))
                type_ = op.result.type
                loaded = build.op("tt.load", scalars, [type_.scalar], op.attributes).result
                tile, mask, other = (
                    build.splat(loaded, type_),
                    op.operand("mask"),
                    op.operand("other"),
                )
                replace(op, build.select(mask, tile, other) if mask and other else tile)
