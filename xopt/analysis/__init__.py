"""Cheap, untrusted analyses: what is known of each node, and what hardware costs."""
