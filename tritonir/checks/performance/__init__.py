"""Rules about speed. Each finding has a rough cost, in cycles of one warp, to rank it by."""
