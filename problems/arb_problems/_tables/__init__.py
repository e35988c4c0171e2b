"""From a table of labelled rows to a problem: sources, cells, the cube, and the fit."""
