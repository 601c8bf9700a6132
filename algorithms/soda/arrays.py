"""The types that SODA's numbers have in memory, and the checks on them when stored."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import BeforeValidator, Field, PlainSerializer

from algorithms.snapshot import array

NO_ACTION = -1
LARGEST = 1e30  # of a reading or reward, so that float32 holds what is worked out from it
UNMEASURED = -(2.0**99)  # the reading of a sensor that the body did not have yet

Rows = NDArray[np.void]
Floats = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Vector = Annotated[Floats, array("f", 1)]
Matrix = Annotated[Floats, array("f", 2)]
IndexVector = Annotated[Indices, array("i", 1)]
Flags = Annotated[NDArray[np.bool_], array("b", 1)]
Number = Annotated[float, Field(allow_inf_nan=False)]
Action = Annotated[int, Field(ge=NO_ACTION)]
Points = Annotated[  # lists in memory, and one array when stored
    list[list[Number]],
    BeforeValidator(lambda rows: rows.tolist() if isinstance(rows, np.ndarray) else rows),
    PlainSerializer(lambda rows: np.array(rows, np.float64)),
]


def within(indices: Any, count: int) -> bool:
    return bool(np.all((indices >= 0) & (indices < count)))


def rearranged(values: NDArray[Any], sources: Indices, fill: Any) -> NDArray[Any]:
    """Reorders the last axis by channel. `sources` holds each channel's old place, or -1 for a new one to fill."""
    return np.where(sources >= 0, values[..., sources], fill).astype(values.dtype)
