"""The plain data that packages hand to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Json = dict[str, Any]
type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]
# An array with named fields
type Structured = NDArray[Any]
type Columns = dict[str, NDArray[Any]]
# Places on the map, as x + iy
type Places = NDArray[Any]
