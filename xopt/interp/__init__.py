"""The interpreter, and the stimulus that it is given."""
