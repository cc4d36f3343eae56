"""Sphinx's settings. The repository's root is the source folder, so that links work on the site and on a forge alike."""

project = "retivas"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/*.md", "docs/notebooks/*.ipynb"]
root_doc = "docs/index"
html_theme = "furo"
html_title = "retivas"
html_copy_source = False

myst_heading_anchors = 4
nb_execution_mode = "force"
nb_execution_in_temp = True
nb_execution_timeout = 300
nb_execution_raise_on_error = True
autodoc_member_order = "bysource"
autodoc_typehints = "none"
napoleon_use_ivar = True
