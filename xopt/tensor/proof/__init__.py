"""Proofs of the tensor rules and the float circuits."""
