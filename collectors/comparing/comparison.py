"""The result of a comparison, as text, JSON and a page."""

import os
from dataclasses import dataclass
from importlib import resources
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import jinja2

from collect_base.text import aligned
from collect_base.types import Json
from collectors.comparing.curves import panels
from collectors.store.files import write_file

# Pairs show the least bias for certain. One of under 1% is no finding.
SMALLEST = 0.01
_PRINTED_CHANNELS = 15
_SHARES = {"end": "share that ends as", "distribution": "share"}


def rounded(value: float) -> str:
    """To three digits, with thousands written out."""
    return f"{float(f'{value:.3g}'):,g}"


class Finding(NamedTuple):
    """What differs by more than sampling error. Without a channel, it is of the episodes.

    `size` is the logarithm of a ratio, a gap in standard deviations, or for an end the gap between its shares.
    """

    channel: str | None
    aspect: str
    where: str | None
    a: float
    b: float
    size: float

    @property
    def values(self) -> str:
        if self.aspect in _SHARES:
            return f"{self.a:.1%} → {self.b:.1%}"
        times = f" (× {self.b / self.a:.3g})" if self.aspect != "mean" and self.a > 0 else ""  # noqa: RUF001
        return f"{rounded(self.a)} → {rounded(self.b)}{times}"

    def __str__(self) -> str:
        name = _SHARES.get(self.aspect) or self.aspect.replace("t_", "t ")
        return f"{' '.join(filter(None, [name, self.where]))}: {self.values}"


@dataclass(frozen=True, repr=False)
class Comparison:
    findings: list[Finding]
    a: Json
    b: Json
    is_paired: bool
    channels: Json
    pairs: Json | None

    def as_json(self) -> Json:
        return vars(self) | {"findings": [each._asdict() for each in self.findings]}

    def save_page(self, path: str | os.PathLike[str]) -> None:
        template = resources.files(__package__).joinpath("page.html").read_text(encoding="utf-8")
        by_channel = self._by_channel()
        names = [*filter(None, by_channel), *(name for name in self.channels if name not in by_channel)]
        page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(
            vars(self),
            rounded=rounded,
            by_channel=by_channel,
            panels={name: panels(self.channels[name]) for name in names},
        )
        write_file(Path(path), page.encode(errors="replace"))

    def _by_channel(self) -> dict[str | None, list[Finding]]:
        return {channel: list(own) for channel, own in groupby(self.findings, lambda each: each.channel)}

    def __repr__(self) -> str:
        by_channel = self._by_channel()
        differing = len(by_channel.keys() - {None})
        lines = [f"{differing} of {len(self.channels)} channels differ by more than sampling error, from A to B."]
        rows = [["  episodes", str(each)] for each in by_channel.pop(None, [])]
        for channel, own in list(by_channel.items())[:_PRINTED_CHANNELS]:
            rows += [[f"  {channel}" * (each is own[0]), str(each)] for each in own]
        lines += aligned(rows) + [f"  and {differing - _PRINTED_CHANNELS} more"] * (differing > _PRINTED_CHANNELS)
        for label, side in (("A", self.a), ("B", self.b)):
            lines.append(
                f"{label} is {side['name']}, with {side['sampled']:,} of its {side['episodes']:,} episodes read."
            )
            if self.is_paired and side["without_partner"]:
                lines[-1] += f" The {side['without_partner']:,} without a partner are left out; --unpaired takes them."
        if self.pairs:
            count, worst = len(self.pairs["episodes"]), self.pairs["episodes"][0]
            ends = "" if self.pairs["same_end"] is None else f" and {self.pairs['same_end']:,} end alike"
            lines.append(
                f"Of {count:,} pairs, {self.pairs['same_rows']:,} are equally long{ends}. "
                f"{worst['episode_id']} differs most, by {worst['difference']:.2f} of a channel's spread."
            )
        return "\n".join(lines)
