"""Symbolic execution of a kernel, the solver, and replay of its answers on the interpreter."""
