"""The optimizer: `rules` that always pay, `costed` passes, and the machinery that runs them."""
