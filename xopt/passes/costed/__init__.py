"""The passes that the cost model steers. Each is a function of a `Search`."""
