"""Text files as editors and spreadsheets save them."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

import rapidjson
import webencodings

_DEEPEST = 50
_TOO_DEEP = f"it is nested over {_DEEPEST} levels deep"


def decoded(content: bytes, errors: str = "strict", encoding: str = "utf-8") -> str:
    """A byte order mark wins over `encoding`."""
    return webencodings.decode(content, encoding, errors)[0]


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
    decoder = (_Lenient if repeats else _Decoder)(parse_mode=rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS)
    try:
        return _shallow(decoder(text))
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None
    except rapidjson.JSONDecodeError as error:
        [(offset, problem)] = re.findall(r"offset (\d+): (.*)", str(error))
        line = text.encode()[: int(offset)].count(b"\n") + 1
        raise ValueError(f"line {line}: {problem.rstrip('.')}") from None


def stored_json(text: str | bytes) -> Any:
    """Plain JSON, as a dataset has it."""
    try:
        return _shallow(json.loads(text))
    except RecursionError:
        raise ValueError(_TOO_DEEP) from None


def _shallow(value: Any) -> Any:
    """All that walks it later may then recurse."""
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(_DEEPEST):
        members = (each.values() if type(each) is dict else each for each in level)
        if not (level := [inner for each in members for inner in each if type(inner) in (dict, list)]):
            return value
    raise ValueError(_TOO_DEEP)


def check_yaml_events(events: Iterable[Any], most_repeated: int) -> None:
    """Before a document is built: it must be shallow and small also with its aliases written out."""
    # The values and the levels of each anchored node, and of each open one with its anchor
    anchored: dict[str, tuple[int, int]] = {}
    unclosed: list[tuple[str | None, int, int]] = [(None, 0, 0)]
    repeated = 0
    for event in events:
        match type(event).__name__:
            case "SequenceStartEvent" | "MappingStartEvent":
                anchored.pop(event.anchor, None)
                unclosed.append((event.anchor, 0, 0))
                anchor, values, levels = None, 1, 0
            case "SequenceEndEvent" | "MappingEndEvent":
                anchor, values, levels = unclosed.pop()
                levels += 1
            case "ScalarEvent":
                anchor, values, levels = event.anchor, 1 + len(event.value) // 64, 0
            case "AliasEvent":
                if event.anchor not in anchored and any(event.anchor == each[0] for each in unclosed):
                    raise ValueError(f"the alias *{event.anchor} lies within its own anchor")
                anchor, (values, levels) = None, anchored.get(event.anchor, (1, 0))
                repeated += values
            case _:
                continue
        if anchor:
            anchored[anchor] = values, levels
        outer_anchor, outer_values, outer_levels = unclosed.pop()
        unclosed.append((outer_anchor, outer_values + values, max(outer_levels, levels)))
        if len(unclosed) - 1 + levels > _DEEPEST:
            raise ValueError(_TOO_DEEP)
        if repeated > most_repeated:
            raise ValueError(f"its aliases repeat over {most_repeated:,} values")


class Sheet(NamedTuple):
    """A CSV file. `rows` have the number of their line, and a cell for each name."""

    names: list[str]
    rows: Iterator[tuple[int, list[str]]]
    delimiter: str
    has_decimal_commas: bool

    def number(self, cell: str) -> float:
        """Spreadsheets take semicolons where the comma is the decimal mark."""
        if self.has_decimal_commas and re.fullmatch(r"[-+]?[1-9]\d{0,2}\.\d{3}", cell):
            raise ValueError(f"{cell!r} may have a thousands separator, since others have a decimal comma; remove it")
        with suppress(ValueError):
            return float(cell.replace(",", ".") if self.delimiter == ";" else cell)
        remedy = "; a decimal comma needs semicolons between the columns" if "," in cell else ""
        raise ValueError(f"{cell!r} is not a number{remedy}")


def parse_csv(text: str, header_line: int = 0) -> Sheet:
    """The header is the first line with anything in it, from `header_line` on, which counts from 0."""
    file = io.StringIO(text, newline="")
    header = next(filter(str.strip, islice(io.StringIO(text, newline=""), header_line, None)), "")
    for _ in range(header_line):
        file.readline()
    try:
        delimiter = csv.Sniffer().sniff(header.strip(), ",;\t" if re.search("[,;\t]", header) else " ").delimiter
    except csv.Error:
        raise ValueError("its first line should name the columns, between commas, semicolons or tabs") from None
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True)
    filled = ([cell.strip() for cell in row] for row in reader if any(map(str.strip, row)))
    names = next(filled, [])

    def rows() -> Iterator[tuple[int, list[str]]]:
        for cells in filled:
            line = header_line + reader.line_num
            if any(cells[len(names) :]) or len(cells) < len(names) - (not names[-1]):
                cause = "; is a comma its decimal mark?" if delimiter == "," and len(cells) > len(names) else ""
                raise ValueError(f"line {line} has {len(cells)} cells for {len(names)} columns{cause}")
            yield line, [*cells, ""][: len(names)]

    return Sheet(names, rows(), delimiter, delimiter == ";" and bool(re.search(r"(?m)(^|;)[-+ ]?\d+,\d", text)))


def aligned(rows: list[list[str]]) -> list[str]:
    """A table's lines, for a terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
