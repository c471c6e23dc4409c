"""Sphinx's settings for the manual."""

import dredge

project = "Dredge"
release = dredge.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
include_patterns = ["index.md", "docs/*.md", "reference/*"]
myst_heading_anchors = 3

autodoc_member_order = "groupwise"
autodoc_typehints = "signature"
autodoc_type_aliases = {name: name for name in ("Duration", "Names", "OnProgress", "Place", "Places", "Size", "Time")}
maximum_signature_line_length = 90
default_role = "code"
smartquotes = False  # They would turn the start of a flag into a dash.

html_theme = "furo"
html_title = f"Dredge {release}"
html_show_copyright = False
html_copy_source = False
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_extra_path = ["doxygen"]
html_theme_options: dict[str, list[str]] = {"top_of_page_buttons": []}
