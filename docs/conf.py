"""Sphinx builds the manual from these Markdown pages: run ``make docs``."""

project = html_title = "arb"
extensions = ["myst_parser"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3
