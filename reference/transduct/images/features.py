"""Features from a pretrained network, and the pipeline of Singla et al.'s figure 4."""

from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline

from transduct._types import Array
from transduct.images.files import read_pixels
from transduct.papers.pin_tsvm.estimator import PinTSVM
from transduct.parameters import COUNT, check_parameters, one_of
from transduct.scale.memory import batches
from transduct.scale.progress import report

VGG19 = "timm/vgg19.tv_in1k"
#: The network of ``transduct label FOLDER``.
DINOV2 = "facebook/dinov2-small"
_IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], dtype=np.float32)
_IMAGENET_STD = np.array([0.229, 0.224, 0.225], dtype=np.float32)


@lru_cache(maxsize=1)
def _load(network: str) -> Any:
    try:
        from transformers import AutoModel
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError('Image features need `pip install ".[images]"`.') from error
    return AutoModel.from_pretrained(network, use_safetensors=True, trust_remote_code=False).eval()


class ImageFeatures(TransformerMixin, BaseEstimator):
    """Turn images into the last features of a pretrained network.

    ``X`` is a list of image files, or of arrays of bytes. Each is stretched to a square and scaled
    by ImageNet's channel means and deviations. Nothing is learnt from ``X``.

    Parameters
    ----------
    network : str or Path
        A name on the Hugging Face Hub, such as ``"microsoft/resnet-50"``, or a folder that holds
        such a model. For VGG19, the default, the map is the output of the last max-pooling layer.
        A vision transformer, such as ``"facebook/dinov2-small"``, gives its class token.
    size : int
        The side of the square, in pixels.
    pooling : {"mean", None}
        Average each channel over the map, or keep every position.
    """

    def __init__(
        self, network: str | Path = VGG19, *, size: int = 224, pooling: str | None = "mean"
    ) -> None:
        self.network = network
        self.size = size
        self.pooling = pooling

    def fit(self, X: Any, y: Any = None) -> Self:
        """Do nothing: the network is already trained."""
        return self

    def transform(self, X: Any) -> Array:
        """Return a row of features for each image."""
        check_parameters(self, {"size": COUNT, "pooling": one_of("mean", None)})
        if isinstance(X, str | Path) or not len(X):
            raise ValueError("X must be a list of images. For a folder, use read_image_folder.")
        images, network, rows = list(X), _load(str(self.network)), []
        if network.main_input_name != "pixel_values":
            raise ValueError(f"{self.network} is not a network for images. Try {DINOV2}.")
        import torch

        for batch in batches(len(images), 20 * self.size**2):
            report(f"describing the images ({batch.start / len(images):.0%})")
            pixels = read_pixels(images[batch], self.size) / np.float32(255)
            inputs = torch.from_numpy((pixels - _IMAGENET_MEAN) / _IMAGENET_STD).permute(0, 3, 1, 2)
            with torch.inference_mode():
                maps = network(pixel_values=inputs).last_hidden_state.numpy()
            if self.pooling:
                maps = maps.mean(axis=(2, 3)) if maps.ndim == 4 else maps[:, 0].copy()
            rows.append(maps.reshape(len(maps), -1))
        return np.vstack(rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def make_image_pipeline(
    network: str | Path = VGG19, n_components: int | None = None, classifier: Any = None
) -> Pipeline:
    """Chain :class:`ImageFeatures`, PCA (if ``n_components`` is given) and pin-TSVM.

    Fit it on what :func:`~transduct.images.read_image_folder` returns. Then
    ``pipeline[-1].transduction_`` labels every image, and ``pipeline.predict`` labels new files.
    """
    pca = "passthrough" if n_components is None else PCA(n_components, random_state=0)
    last = PinTSVM() if classifier is None else classifier
    return Pipeline([("features", ImageFeatures(network)), ("pca", pca), ("classifier", last)])
