"""Partitions, barriers and asynchronous work: what runs when, and what is ordered with what.

Data moves as soon as its op runs. Vector clocks record what each partition *knows* to be over, so
a hazard is found whichever way the partitions happened to interleave.
"""
