"""Sphinx builds the manual from these Markdown pages: run ``make docs``."""

from pygments.lexers.special import TextLexer

project = html_title = "arb"
extensions = ["myst_parser"]
html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3


def setup(app):
    app.add_lexer("csv", TextLexer)
