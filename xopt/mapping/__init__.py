"""Builds the operators of a design from gates, each shaped by its timing, and proves them."""
