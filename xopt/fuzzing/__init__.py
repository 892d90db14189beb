"""Finding bugs: random designs through every stage, and shrinking the ones that fail."""
