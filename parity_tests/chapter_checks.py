"""What can be found wrong with a chapter from its source alone."""

import ast
import builtins
import pkgutil
import re
import symtable
from collections import defaultdict

CELL = re.compile(r"^```\{code-cell\}.*?\n(?:---\n.*?^---\n|(?::[^\n]*\n)*)(.*?)^```$", re.M | re.S)
SCOPES = ast.FunctionDef | ast.ClassDef | ast.Lambda
COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
DELETERS = {"cleanup", "rmtree", "unlink", "rmdir"}


def cells(text):
    """Return the syntax tree of each code cell, by the line on which the cell starts."""
    return {text.count("\n", 0, m.start()) + 1: ast.parse(m[1]) for m in CELL.finditer(text)}


def _globals(table):
    names = {s.get_name() for s in table.get_symbols() if s.is_global() and s.is_referenced()}
    return names.union(*map(_globals, table.get_children()))


def _events(node):
    """Yield ("read" or "bind", name) for a cell's global names, in the order of execution."""
    if isinstance(node, SCOPES | COMPREHENSIONS):
        if hasattr(node, "name"):
            yield "bind", node.name
        table = symtable.symtable(ast.unparse(node), "cell", "exec")
        yield from (("read", name) for name in _globals(table))
    elif isinstance(node, ast.Name):
        yield "read" if isinstance(node.ctx, ast.Load) else "bind", node.id
    elif isinstance(node, ast.alias):
        yield "import", (node.asname or node.name).partition(".")[0]
    else:
        if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            yield "read", node.target.id
        first = [getattr(node, field, None) for field in ("value", "iter")]
        for child in sorted(ast.iter_child_nodes(node), key=lambda child: child not in first):
            yield from _events(child)


def rerun_faults(text):
    """List what would make a cell fail, or change its meaning, if run again after Run All."""
    binders, readers, faults = defaultdict(list), defaultdict(list), []
    imported = set(dir(builtins))
    for line, tree in cells(text).items():
        own = set()
        for event, name in _events(tree):
            if event == "read" and name not in own:
                readers[name].append(line)
            elif event != "read" and name not in own:
                own.add(name)
                if event == "bind" or name not in imported:
                    binders[name].append(line)
                if event == "import":
                    imported.add(name)
        for node in ast.walk(tree):
            if isinstance(node, ast.Subscript) and not isinstance(node.ctx, ast.Load):
                name = getattr(node.value, "id", None)
                if name not in own and any(reader < line for reader in readers[name]):
                    faults.append(f"the cell at line {line} writes into `{name}`, read earlier")
            elif isinstance(node, ast.Attribute) and node.attr in DELETERS:
                faults.append(f"the cell at line {line} deletes files")
    for name, lines in binders.items():
        if len(lines) > 1 and readers[name]:
            faults.append(
                f"`{name}` is set by the cells at lines {lines}, "
                f"and the cell at line {readers[name][0]} takes it from another"
            )
    return faults


def _anchors(text):
    headings = re.findall(r"^#{1,3} (.+)", text, re.M)
    slugs = {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
    return slugs | set(re.findall(r"^\((.+)\)=$", text, re.M))


def link_faults(path):
    """List the links to a page, label, term, work or public name that does not exist."""
    text, faults = path.read_text("utf-8"), []
    for file, anchor in re.findall(r"\]\(([\w./-]+\.md|(?=#))#?([\w.-]*)\)", text):
        target = path.parent / file if file else path
        if not target.is_file():
            faults.append(f"no page {file}")
        elif target.name == "api.md" and anchor.startswith("transduct."):
            try:
                pkgutil.resolve_name(anchor)
            except (AttributeError, ImportError):
                faults.append(f"no public name {anchor}")
        elif anchor and anchor not in _anchors(target.read_text("utf-8")):
            faults.append(f"no #{anchor} in {file or 'this page: name the file that has it'}")
    return faults


def markup_faults(text):
    """List the markup that JupyterLab or a downloaded notebook cannot show."""
    known = {"code-cell", "admonition", "dropdown", "note", "warning", "tip"}
    directives = set(re.findall(r"^ *(?:`{3,}|:{3,})\{([\w-]+)\}", text, re.M)) - known
    roles = set(re.findall(r"(?<![\w`])\{([\w:]+)\}`", CELL.sub("", text)))
    return [f"{{{name}}} does not work in a notebook" for name in sorted(directives | roles)]


def source_faults(path):
    text = path.read_text("utf-8")
    return rerun_faults(text) + link_faults(path) + markup_faults(text)
