"""`tritonir-diff`: what changed between two builds of the same kernels."""
