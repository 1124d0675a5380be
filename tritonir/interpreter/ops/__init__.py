"""What each op means. Importing a file here adds its ops to the table."""

from tritonir.interpreter.ops import (  # noqa: F401
    access,
    assembly,
    blocks,
    casts,
    control_flow,
    dots,
    float_casts,
    floats,
    integers,
    launch_control,
    reductions,
    reordering,
    shapes,
    shared_memory,
    synchronising,
    tensor_maps,
    tile_copies,
)
