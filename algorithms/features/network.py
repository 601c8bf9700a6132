"""A pretrained network, run on one thread."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


class Network:
    def __init__(self, model: bytes, side: int | None = None) -> None:
        from ai_edge_litert.interpreter import Interpreter  # slow to import, and the demo needs no network

        self._interpreter = Interpreter(model_content=model, num_threads=1)
        self._input = self._interpreter.get_input_details()[0]["index"]
        if side is not None:
            self._interpreter.resize_tensor_input(self._input, [1, side, side, 3])
        self._interpreter.allocate_tensors()
        self._outputs = [output["index"] for output in self._interpreter.get_output_details()]

    def __call__(self, picture: NDArray[Any]) -> list[NDArray[np.float32]]:
        self._interpreter.set_tensor(self._input, np.asarray(picture, np.float32)[None])
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(output)[0] for output in self._outputs]
