"""Seeded random IR: nodes that match a pattern, and whole designs."""
