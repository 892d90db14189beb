"""Tells what an optimization did, in the names and lines of its input."""
