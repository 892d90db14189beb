"""Puts each node of a function or proc in a pipeline stage."""
