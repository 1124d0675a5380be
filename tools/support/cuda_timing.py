"""Times launches against each other on an NVIDIA GPU."""

from statistics import median

from triton.testing import do_bench


def interleaved_seconds(launches, rounds=5, milliseconds=30):
    """The median time of each. They take turns, so that a GPU that heats up slows all alike."""
    times = {name: [] for name in launches}
    for _ in range(rounds):
        for name, launch in launches.items():
            times[name].append(
                do_bench(launch, milliseconds / 5, milliseconds, return_mode="median")
            )
    return {name: median(found) / 1000 for name, found in times.items()}
