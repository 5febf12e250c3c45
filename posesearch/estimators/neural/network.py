"""A LiteRT network, cut down in memory to the outputs and the input shape that are needed."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import cv2
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from posesearch.estimators.models import model_bytes
from posesearch.media import Image
from posesearch.pose.poses import Floats

STRIDE = 32  # both detectors halve their input five times
ASPECT_STEP = 4 / 3
WIDEST_FILM = 2.4  # a panorama gets more pixels, so that its people are no smaller than a film's

_model = cache(model_bytes)
_starting = threading.Lock()


class Network:
    """A LiteRT model at one input size.

    Args:
        name: The model's file name.
        size: The width and height of its input.
        outputs: Positions in the model's own list; branches that only feed the others are not run.
        darkest: The input value of a black pixel. That of a white one is 1.

    Raises:
        Error: The model's file is missing, and cannot be fetched.
    """

    def __init__(self, name: str, size: tuple[int, int], outputs: Sequence[int], darkest: float) -> None:
        content = bytearray(_model(name))
        model = schema.Model.GetRootAs(content)
        listed = model.Subgraphs(0).OutputsAsNumpy()
        self._outputs = listed[list(outputs)].tolist()
        listed[~np.isin(listed, self._outputs)] = self._outputs[0]
        _set_input_size(model, name, size)
        self._interpreter = Interpreter(model_content=bytes(content), num_threads=1)
        with _starting, _muted():
            self._interpreter.allocate_tensors()
        self._input = self._interpreter.tensor(int(model.Subgraphs(0).Inputs(0)))
        self._in_use = threading.Lock()
        self._levels = np.linspace(darkest, 1, 256, dtype=np.float32)

    def __call__(self, image: Image) -> list[Floats]:
        """Run the model on an RGB image of its input size, and return the chosen outputs."""
        with self._in_use:
            cv2.LUT(image, self._levels, dst=self._input()[0])
            self._interpreter.invoke()
            return [self._interpreter.get_tensor(output)[0] for output in self._outputs]


def _set_input_size(model: Any, name: str, size: tuple[int, int]) -> None:
    """Give a fully convolutional model another input width and height, by editing its constants."""
    graph = model.Subgraphs(0)
    own = graph.Tensors(graph.Inputs(0)).ShapeAsNumpy()[1:3]
    wanted = np.array(size[::-1])
    if (own == wanted).all():
        return
    for number, code in _sized_operators(name):
        operator = graph.Operators(number)
        constant = model.Buffers(graph.Tensors(operator.Inputs(1)).Buffer()).DataAsNumpy().view(np.int32)
        if code == schema.BuiltinOperator.RESHAPE:
            constant[1] = -1
        else:
            constant[:] = graph.Tensors(operator.Outputs(0)).ShapeAsNumpy()[1:3] * wanted // own
    own[:] = wanted


@cache
def _sized_operators(name: str) -> list[tuple[int, int]]:
    """Return the number and code of each of a model's operators that hold a size in a constant."""
    model = schema.Model.GetRootAs(_model(name))
    graph = model.Subgraphs(0)
    codes = [model.OperatorCodes(n).DeprecatedBuiltinCode() for n in range(model.OperatorCodesLength())]
    used = (codes[graph.Operators(n).OpcodeIndex()] for n in range(graph.OperatorsLength()))
    sized = schema.BuiltinOperator.RESIZE_BILINEAR, schema.BuiltinOperator.RESHAPE
    return [(number, code) for number, code in enumerate(used) if code in sized]


@contextmanager
def _muted() -> Iterator[None]:
    """LiteRT announces its delegate on the process's stderr, and has no switch for it."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def fitted(image: Image, area: int) -> tuple[Image, Floats]:
    """Return the image resized and padded to about `area` pixels, and its (2,) pixels per new pixel.

    Shapes are whole strides and come from a short ladder, because each one needs its own network.
    """
    own = np.array(image.shape[1::-1])
    aspect = ASPECT_STEP ** np.clip(np.rint(np.log(own[0] / own[1]) / np.log(ASPECT_STEP)), -4, 10)
    area = int(area * max(1, aspect / WIDEST_FILM))
    canvas = np.rint(np.sqrt(area * np.array([aspect, 1 / aspect])) / STRIDE).astype(int) * STRIDE
    size = np.maximum(np.rint(own * (canvas / own).min()).astype(int), 1)
    while image.shape[1] >= 2 * size[0] and image.shape[0] >= 2 * size[1]:
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    right, below = (canvas - size).tolist()
    padded = cv2.copyMakeBorder(cv2.resize(image, size.tolist()), 0, below, 0, right, cv2.BORDER_CONSTANT)
    return padded, (own / size).astype(np.float32)


def anchors(size: tuple[int, int], stride: int, repeats: int = 1) -> Floats:
    """Return the (N, 2) centres of the cells of one output layer, row by row, in input pixels."""
    rows, columns = np.indices((size[1] // stride, size[0] // stride), np.float32) + 0.5
    return np.stack([columns.ravel(), rows.ravel()], 1).repeat(repeats, 0) * stride


def sigmoid(logits: Floats) -> Floats:
    """Return the logistic function of logits, in a form that cannot overflow."""
    return 0.5 + 0.5 * np.tanh(logits / 2)
