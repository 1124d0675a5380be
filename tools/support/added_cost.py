"""What a context adds to a time that is small beside the host's noise."""

from statistics import median


def added_cost(measure, turned_on, rounds):
    """The median of `measure()`, and of how much more it gives right after, in `turned_on()`."""
    plain, added = [], []
    for _ in range(rounds):
        plain.append(measure())
        with turned_on():
            added.append(measure() - plain[-1])
    return median(plain), median(added)
