"""Showing what happened: pictures of graphs, synthesis figures, and the HTML report."""
