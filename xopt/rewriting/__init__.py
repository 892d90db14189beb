"""Finds proofs, and applies what the kernel accepts. Nothing here is trusted."""
