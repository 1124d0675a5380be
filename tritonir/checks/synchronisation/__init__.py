"""Deadlocks, and hazards in shared and tensor memory. One rehearsal of the kernel decides all."""
