"""Slow ops as circuits of quicker ones, so that a pipeline can be cut inside them."""
