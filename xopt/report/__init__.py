"""Showing what happened: pictures of graphs, and the HTML report."""
