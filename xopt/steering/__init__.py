"""Stimulus chosen with Z3: inputs that meet assumptions, and that reach what random ones miss."""
