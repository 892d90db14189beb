"""Reads the text format of XLS IR."""
