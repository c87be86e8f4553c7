"""Builds the manual as a site: ``sphinx-build --fail-on-warning docs build/site``."""

import re

import docclust

project = "docclust"
release = docclust.__version__
html_theme = "furo"
html_title = f"docclust {release}"
html_show_copyright = False
html_static_path = ["_static"]
html_css_files = ["site.css"]
# Docstrings quote values, such as "lloyd", that a reader may copy.
smartquotes = False
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]

# Anchors and formulas are written as GitHub reads them, so the pages also work in the repository.
myst_heading_anchors = 4
myst_enable_extensions = ["dollarmath"]
myst_dmath_allow_digits = False
myst_fence_as_directive = ["math"]

# A `name` in a docstring is set as code, and linked if the reference has it.
default_role = "py:obj"
# The docstrings give the types in words, which read better than the annotations' private aliases.
autodoc_typehints = "none"
autodoc_member_order = "groupwise"
# Some file systems cannot tell `Cluster` from `cluster`.
autosummary_filename_map = {"docclust.Cluster": "docclust.Cluster-class"}
numpydoc_show_class_members = False
numpydoc_class_members_toctree = False
toc_object_entries_show_parents = "hide"


def _skip_member(app, what, name, member, is_skipped, options):
    """Leave out the hooks of `save` and `load`, and a named tuple's fields, which its docstring lists."""
    is_field = (member.__doc__ or "").startswith("Alias for field number")
    return True if is_field or name in ("to_state", "from_state") else None


def _escape_shapes(app, what, name, member, options, lines):
    """reST would take an attribute in a shape, such as ``(n_features_in_,)``, for a link."""
    lines[:] = [re.sub(r"(?<=\w)_(?=[,)])", r"\\_", line) if "shape (" in line else line for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", _escape_shapes)
    app.connect("autodoc-skip-member", _skip_member)
