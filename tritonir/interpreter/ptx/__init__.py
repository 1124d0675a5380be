"""Straight-line PTX on registers, as inline assembly has it. NVIDIA's PTX ISA defines it."""
