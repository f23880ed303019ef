"""Read folders of images as the commands read tables: a row for each image, with its class."""

from pathlib import Path

from sklearn.preprocessing import normalize

from transduct._types import Array
from transduct.files.cells import listing
from transduct.files.contents import Table
from transduct.files.grids import plain_table
from transduct.files.options import Options
from transduct.files.problem import Problem, make_problem
from transduct.images.features import DINOV2, ImageFeatures
from transduct.images.files import is_readable, read_image_folder, visible_files
from transduct.scale.threads import in_threads

#: Folders with these names divide a data set, and are not its classes.
_TRAINING, _TESTING = {"train", "training"}, {"test", "testing", "val", "valid", "validation"}


def read_folders(folder: Path, target: Path | None, options: Options) -> Problem:
    """List the images of a folder and of any target, and describe them with a network."""
    if target is not None and not target.is_dir():
        raise ValueError(f"{folder} is a folder of images, so {target} must be one too.")
    listed = [_list_images(root, options) for root in (folder, target) if root is not None]
    images = [path for _, paths in listed for path in paths]
    network = options.embed or DINOV2

    def measure() -> Array:
        return normalize(ImageFeatures(network).transform(images).astype(float))

    problem = make_problem([table for table, _ in listed], options, measure)
    problem.notes.append(f"Described the images with {network}.")
    return problem


def _list_images(root: Path, options: Options) -> tuple[Table, list[Path]]:
    """Return a table of the readable images' names and classes, and their paths."""
    classes = dict(zip(*read_image_folder(root), strict=True))
    folders = {name.casefold() for name in classes.values() if name}
    if folders & _TRAINING and folders & _TESTING and not options.exact_labels:
        raise ValueError(
            f"The subfolders of {root} look like the parts of a data set, and not its classes. "
            "Name the labelled part, and the other with --target, or pass --exact-labels."
        )
    readable = in_threads(is_readable, classes, "opening the images")
    paths = [path for path, is_good in zip(classes, readable, strict=True) if is_good]
    if not paths:
        raise ValueError(f"None of the {len(classes):,} images in {root} can be read.")

    def name(path: Path) -> str:
        return path.relative_to(root).as_posix().encode(errors="backslashreplace").decode()

    rows = [[name(path), name(path).partition("/")[0] if classes[path] else ""] for path in paths]
    table = plain_table(root, [["file", options.label_column or "label"], *rows], label=1)
    table.declared[1] = "nominal"
    nested = {path.parent for path in paths if classes[path] and path.parent.parent != root}
    for heading, found in {
        "Left out as unreadable": classes.keys() - set(paths),
        "Passed over as no images": set(visible_files(root)) - classes.keys(),
        "Took for the class of the folder above": nested,
    }.items():
        if found:
            table.notes.append(f"{heading}: {listing(repr(name(p)) for p in sorted(found))}.")
    return table, paths
