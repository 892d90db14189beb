"""A comparison's stimulus: random, within the assumptions, and steered to what it misses."""
