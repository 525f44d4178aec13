"""What every channel is: it declares its columns, reads the world, and has a snapshot."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from collect_base.types import Columns, Floats

# Some rows of the world's own columns, in double precision
type Rows = Mapping[str, Floats]


class ByName(Mapping[str, Floats]):
    """Rows as an array, with the columns at their `places`."""

    def __init__(self, values: Floats, places: Mapping[str, int]) -> None:
        self.array, self.places = values, places

    def __getitem__(self, name: str) -> Floats:
        return self.array[:, self.places[name]]

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


def matrix_of(rows: Rows, names: Sequence[str]) -> Floats:
    """With a column for each name."""
    if isinstance(rows, ByName):
        return rows.array.take([rows.places[name] for name in names], axis=1)
    return np.column_stack([rows[name] for name in names]).astype(float, order="C")


class Reader[W](ABC):
    """A channel in one episode. It gets each row once and in order, and gives the same however the rows are batched."""

    @abstractmethod
    def read(self, rows: Rows, world: W) -> Columns:
        """Its columns for the next one or more rows. Ground that deforms is as it was at the last of them."""

    def complete(self, columns: Columns, world: W) -> None:
        """Do the costly work that `read` has put off for these cells, now that they are to be stored."""
        return

    def observed(self, cell: Any, name: str, world: W) -> Any:
        """What an observer gets of a cell in this column."""
        return cell

    def restart(self) -> None:
        """The next row is the first that will be stored."""
        return

    def snapshot(self) -> Self:
        """A reader that goes on from here. This serves one that replaces its attributes and never alters them."""
        return copy.copy(self)


class Channel[W](ABC):
    """A frozen dataclass of settings. `W` is what it needs of the world beside its rows."""

    # Whether it samples at the rows' rate, as a sensor does. Otherwise an observation between two rows gets new values.
    HOLDS_BETWEEN_ROWS: ClassVar[bool] = False
    # Whether its reader looks at more than the rows
    READS_THE_WORLD: ClassVar[bool] = False

    @abstractmethod
    def fields(self) -> list[pa.Field]: ...

    @abstractmethod
    def reader(self, episode_id: str) -> Reader[W]: ...

    def check_rows(self, rows: int) -> None:
        """Raises ValueError if it cannot hold an episode of so many."""
        return


def field(name: str, kind: type = np.float32, shape: tuple[int, ...] = ()) -> pa.Field:
    """A column with an array of this shape in each row."""
    arrow_type = pa.from_numpy_dtype(kind)
    for size in reversed(shape):
        arrow_type = pa.list_(pa.field("element", arrow_type), size)  # the name that Parquet gives it
    return pa.field(name, arrow_type, nullable=False)


def fields(names: Iterable[str]) -> list[pa.Field]:
    return list(map(field, names))


def cell_type(arrow_type: pa.DataType) -> np.dtype[Any]:
    """NumPy's type of one row's value in such a column, with its shape."""
    if pa.types.is_struct(arrow_type):
        return np.dtype(object)
    shape = []
    while pa.types.is_fixed_size_list(arrow_type):
        shape.append(arrow_type.list_size)
        arrow_type = arrow_type.value_type
    kind = "f" if pa.types.is_floating(arrow_type) else "u" if pa.types.is_unsigned_integer(arrow_type) else "i"
    return np.dtype((f"{kind}{arrow_type.byte_width}", tuple(shape)))


def nested(values: NDArray[Any], arrow_type: pa.DataType) -> pa.Array:
    """An array for each row, as Arrow's lists. It copies nothing."""
    if not pa.types.is_fixed_size_list(arrow_type):
        return pa.Array.from_buffers(arrow_type, len(values), [None, pa.py_buffer(values)])
    inner = values.reshape(math.prod(values.shape[:2]), *values.shape[2:])
    return pa.FixedSizeListArray.from_arrays(nested(inner, arrow_type.value_type), type=arrow_type)


def axis_names(*patterns: str) -> list[str]:
    return [pattern.format(axis) for pattern in patterns for axis in "xyz"]


def components(pattern: str, vectors: Floats) -> Columns:
    return dict(zip(axis_names(pattern), vectors.T, strict=True))
