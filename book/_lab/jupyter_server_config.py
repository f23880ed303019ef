"""Fold in JupyterLab the cells that the book's pages fold, and leave the chapters' files alone."""

import sys
from pathlib import Path

from jupyter_server.services.contents.largefilemanager import AsyncLargeFileManager
from jupytext import build_async_jupytext_contents_manager_class

sys.path.append(str(Path(__file__).resolve().parents[1] / "_ext"))
from folding import starts_folded


def code_cells(model):
    is_chapter = model.get("type") == "notebook" and model.get("content")
    cells = model["content"]["cells"] if is_chapter else []
    return [cell for cell in cells if cell["cell_type"] == "code"]


class Chapters(build_async_jupytext_contents_manager_class(AsyncLargeFileManager)):
    async def get(self, path, *args, **kwargs):
        model = await super().get(path, *args, **kwargs)
        for cell in code_cells(model) if path.endswith(".md") else []:
            if starts_folded(cell):
                cell["metadata"]["jupyter"] = {"source_hidden": True}
        return model

    async def save(self, model, path=""):
        for cell in code_cells(model) if path.endswith(".md") else []:
            cell["metadata"].pop("jupyter", None)
        return await super().save(model, path)


c.ServerApp.contents_manager_class = Chapters  # noqa: F821
