"""Fold away the code that only draws or formats, and put a solution's cells inside its box."""

import ast

from docutils import nodes

#: Calls whose output is the whole point, so that a cell of nothing else shows no code.
PRESENTERS = {
    "say",
    "show_source",
    "show_matrices",
    "show_names",
    "listing",
    "show_parity",
    "show_claims",
    "show_misses",
}
#: Calls that mark a cell as drawing or formatting, which is folded.
FORMATTERS = {"say", "show_figure", "show_table", "show_matrices", "use_style", "subplots"}


def _called(node):
    """Return the name of the function that a node calls, or None."""
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", None) or getattr(node.func, "attr", None)
    return None


def treatment(source, tags=()):
    """Decide whether a cell's code is "removed", "folded" or "shown"."""
    if "remove-input" in tags:
        return "removed"
    if "hide-input" in tags:
        return "folded"
    if {"show-input", "hide-cell", "hide-output"} & set(tags):
        return "shown"
    try:
        tree = ast.parse(source)
    except SyntaxError:  # a reader's unfinished cell, or one of IPython's magics
        return "shown"
    steps = [step for step in tree.body if not isinstance(step, ast.Import | ast.ImportFrom)]
    if steps and all(_called(getattr(step, "value", None)) in PRESENTERS for step in steps):
        return "removed"
    return "folded" if FORMATTERS & set(map(_called, ast.walk(tree))) else "shown"


def starts_folded(cell):
    """Say whether a notebook should open with this code cell collapsed."""
    tags = cell["metadata"].get("tags", [])
    return bool({"solution", "hide-cell"} & set(tags)) or treatment(cell["source"], tags) != "shown"


def fold_cells(app, doctree):
    for cell in list(doctree.findall(nodes.container)):
        if cell.get("nb_element") != "cell_code":
            continue
        tags = cell["cell_metadata"].get("tags", [])
        if cell.children and cell[0].get("nb_element") == "cell_code_source":
            choice = treatment(cell[0].astext(), tags)
            if choice == "removed":
                del cell[0]
            elif choice == "folded" and "hide_mode" not in cell:
                cell["hide_mode"] = "input"
                cell["prompt_show"], cell["prompt_hide"] = "Show the code", "Hide the code"
        if "solution" in tags:
            box = cell.previous_sibling()
            if box is None or box.get("design_component") != "dropdown":
                raise ValueError(f"{app.env.docname}: a solution's cell must follow its dropdown.")
            cell.parent.remove(cell)
            box.append(cell)


def setup(app):
    app.connect("doctree-read", fold_cells)
    return {"parallel_read_safe": True}
