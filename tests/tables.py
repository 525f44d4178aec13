"""Bare Parquet files of made-up episodes, whose right answers are known."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from collectors import open_dataset


def table_of(episodes, step_s=0.01, **labels):
    """`episodes` has each id's columns. A label is one value for all, or a function of the episode's number."""
    tables = []
    for number, (name, columns) in enumerate(episodes.items()):
        rows = len(next(iter(columns.values())))
        own = {key: [label(number) if callable(label) else label] * rows for key, label in labels.items()}
        clock = {"time_s": step_s * np.arange(rows)} if step_s else {}
        tables.append(pa.table({"episode_id": [name] * rows, **own, **clock, **columns}))
    return pa.concat_tables(tables)


def file_of(path, episodes, step_s=0.01, **labels):
    pq.write_table(table_of(episodes, step_s, **labels), path, row_group_size=700)
    return open_dataset(path)
