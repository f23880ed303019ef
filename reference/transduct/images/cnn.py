"""The small convolutional network that the image experiments compare with."""

import numpy as np

from transduct._types import Array
from transduct.scale.memory import batches

N_STEPS, BATCH = 400, 32


def cnn_labels(pixels: Array, y: Array, labeled: Array, seed: int) -> Array:
    """Train a network from scratch on the ``labeled`` images, and label all of them.

    It has two 3 x 3 convolutions with max-pooling and one hidden layer, and takes 400 steps of
    Adam. ``pixels`` are RGB bytes, shaped (n, 32, 32, 3).
    """
    import torch
    from torch import nn

    classes, codes = np.unique(y[labeled], return_inverse=True)
    images = torch.from_numpy(pixels / np.float32(64) - 2).permute(0, 3, 1, 2)
    inputs, targets = images[torch.from_numpy(labeled)], torch.from_numpy(codes)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        network = nn.Sequential(
            *(nn.Conv2d(3, 16, 3), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Conv2d(16, 32, 3), nn.MaxPool2d(2), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(32 * 6 * 6, 64), nn.ReLU(), nn.Linear(64, len(classes))),
        )
        optimizer = torch.optim.Adam(network.parameters(), 2e-3)
        for batch in torch.randint(len(targets), (N_STEPS, BATCH)):
            optimizer.zero_grad()
            nn.functional.cross_entropy(network(inputs[batch]), targets[batch]).backward()
            optimizer.step()
    with torch.inference_mode():
        scores = torch.cat([network(images[rows]) for rows in batches(len(y), 16 * 32 * 32)])
    return classes[scores.argmax(dim=1).numpy()]
