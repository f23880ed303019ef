"""Find images in a folder, and read them as pixels."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from transduct._types import Array

_NO_CLASS = ("unlabeled", "unlabelled")


def read_image_folder(folder: str | Path) -> tuple[list[Path], Array]:
    """List the images under a folder that has a subfolder for each class.

    Images in the folder itself, or in a subfolder called ``unlabeled`` or ``unlabelled``, have no
    label. Hidden files, and files whose ending is not an image's, are passed over.

    Returns
    -------
    paths : list of Path
        Sorted.
    labels : ndarray of object
        Each image's subfolder, or ``None``.
    """
    root = Path(folder).expanduser()
    endings = {end for end, kind in Image.registered_extensions().items() if kind in Image.OPEN}
    found = []
    for path in visible_files(root):
        if path.suffix.lower() in endings:
            top, *below = path.relative_to(root).parts
            found.append((path, top if below and top.lower() not in _NO_CLASS else None))
    if not found:
        raise ValueError(f"{root} holds no images. Give each class a subfolder of image files.")
    paths, labels = zip(*found, strict=True)
    return list(paths), np.array(labels, dtype=object)


def visible_files(root: Path) -> Iterator[Path]:
    """Yield the files under a folder, in order, but for hidden ones and those in hidden folders."""
    for top in sorted(root.iterdir()):  # one by one, so that a class may be a linked folder
        for path in sorted(top.rglob("*")) if top.is_dir() else [top]:
            hidden = any(part.startswith(".") for part in path.relative_to(root).parts)
            if path.is_file() and not hidden:
                yield path


def is_readable(path: Path) -> bool:
    """Say whether a file holds a whole image."""
    try:
        read_pixels([path], 1)
    except ValueError:
        return False
    return True


def _upright(image: Any) -> Image.Image:
    if isinstance(image, np.ndarray):
        if image.dtype != np.uint8 or image.ndim not in (2, 3):
            raise ValueError(
                "An image must be a file, or an array of uint8 with a height and a width, "
                f"not of {image.dtype} with shape {image.shape}."
            )
        return Image.fromarray(image)
    try:
        with Image.open(image) as file:
            picture = ImageOps.exif_transpose(file)
    except Exception as error:  # the decoders fail on a damaged file in many ways
        raise ValueError(f"{image} cannot be read as an image: {error}.") from None
    if picture.mode[0] in "IF":  # 16-bit greys, as in many X-rays, which convert() would clip
        grey = np.asarray(picture, dtype=float)
        return Image.fromarray((255 * (grey - grey.min()) / (np.ptp(grey) or 1)).astype(np.uint8))
    return picture


def read_pixels(images: Iterable[Any], size: int) -> Array:
    """Stretch files or arrays to a square; return their RGB bytes, shaped (n, size, size, 3)."""
    return np.array([_upright(image).convert("RGB").resize((size, size)) for image in images])
