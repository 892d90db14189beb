"""Certificates: the steps of an optimization as a file, and a checker that needs no pass."""
