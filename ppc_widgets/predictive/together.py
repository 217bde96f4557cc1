"""The data sets of a joint fit as one, for the user's functions that take the whole dict."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..arrays import Array
from ..families.base import Family
from ..inputs.joint import JointDataset, Key
from .calls import Calls
from .predicted import Predicted, Prediction
from .predictives import Predictive
from .request import Column
from .setup import Setup

TOGETHER: Key = ("all data sets",)  # Its place among the data sets' keys.


class Together(Predictive):
    has_likelihood = False

    def has_fitted_values(self, family: Family | None) -> bool:
        return False

    def predict(self, calls: Calls, data: Array) -> tuple[Predicted, Iterator[Predicted]]:
        raise NotImplementedError("Its data sets are joined from those of the parts.")


def joined(theta: Array, parts: Sequence[Sequence[Predicted]]) -> Predicted:
    """From each part's data sets, in runs. They have no residuals of their own."""
    blocks = [np.concatenate([sets.data for sets in runs], axis=1) for runs in parts]
    data = np.concatenate([np.broadcast_to(block, (len(theta), *block.shape[1:])) for block in blocks], axis=-1)
    prediction = Prediction(theta, data.shape[-1], Family, lambda: data[:, 0])
    return Predicted(prediction, data, lambda values, places: np.zeros(values.shape))


def set_up_together(parts: dict[Key, Setup]) -> Setup:
    """With no columns yet."""
    dataset, first = JointDataset.of({key: part.dataset for key, part in parts.items()}), next(iter(parts.values()))
    predictive = Together(dataset.grid, first.predictive.per_draw)
    return Setup(dataset, predictive, tuple[Column, ...](), (), "", first.is_fitted, first.chunk)
