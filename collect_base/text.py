"""Text files as editors and spreadsheets save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import rapidjson
import webencodings


def decoded(content: bytes, errors: str = "strict") -> str:
    """UTF-8, or what a byte order mark says."""
    return webencodings.decode(content, webencodings.UTF8, errors)[0]


class _Decoder(rapidjson.Decoder):
    def start_object(self) -> list[tuple[str, Any]]:
        return []

    def end_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(mapping := dict(pairs)) < len(pairs):
            raise ValueError(f"the key {Counter(key for key, _ in pairs).most_common(1)[0][0]} appears twice")
        return mapping


class _Lenient(_Decoder):
    def end_object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return dict(pairs) | dict(reversed(pairs))


def parse_json(text: str, repeats: bool = False) -> Any:
    """It may have comments, as Chrono's files do. With `repeats`, the first of two equal keys counts, as in Chrono."""
    try:
        return (_Lenient if repeats else _Decoder)(parse_mode=rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS)(
            text
        )
    except rapidjson.JSONDecodeError as error:
        [(offset, problem)] = re.findall(r"offset (\d+): (.*)", str(error))
        line = text.encode()[: int(offset)].count(b"\n") + 1
        raise ValueError(f"line {line}: {problem.rstrip('.')}") from None


class Sheet(NamedTuple):
    """A CSV file. `rows` have the number of their line, and a cell for each name."""

    names: list[str]
    rows: Iterator[tuple[int, list[str]]]
    delimiter: str

    def number(self, cell: str) -> float:
        """Spreadsheets take semicolons where the comma is the decimal mark."""
        with suppress(ValueError):
            return float(cell.replace(",", ".") if self.delimiter == ";" else cell)
        remedy = "; a decimal comma needs semicolons between the columns" if "," in cell else ""
        raise ValueError(f"{cell!r} is not a number{remedy}")


def parse_csv(content: bytes) -> Sheet:
    # Names and numbers are ASCII. A stray byte of a code page, in a unit or a comment, does no harm.
    text = decoded(content, "replace")
    try:
        delimiter = csv.Sniffer().sniff(text.strip().partition("\n")[0], ",;\t").delimiter
    except csv.Error:
        raise ValueError("its first line should name the columns, between commas, semicolons or tabs") from None
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    filled = ([cell.strip() for cell in row] for row in reader if any(map(str.strip, row)))
    names = next(filled, [])

    def rows() -> Iterator[tuple[int, list[str]]]:
        for cells in filled:
            if any(cells[len(names) :]) or len(cells) < len(names) - (not names[-1]):
                cause = "; is a comma its decimal mark?" if delimiter == "," and len(cells) > len(names) else ""
                raise ValueError(f"line {reader.line_num} has {len(cells)} cells for {len(names)} columns{cause}")
            yield reader.line_num, [*cells, ""][: len(names)]

    return Sheet(names, rows(), delimiter)
