"""What the judge is asked, and how its answer is read."""

import json
import re
from typing import NamedTuple

from collect_base.types import Json
from collectors.tools.scores import HIGHEST, LOWEST

TEMPERATURE = 0.2

_NUMBER = r"(-?\d{1,9}(?:\.\d+)?)"
# All up to a closing tag, since some servers leave the opening one out, and all after one that is never closed
_THOUGHTS = re.compile(r"\A.*</(?:think|thinking|reasoning)>|<(?:think|thinking|reasoning)>.*", re.DOTALL)
# Models leave out their JSON's quotes, or its last brace. An escaped quote is within some other text.
_IN_BROKEN_JSON = re.compile(rf"""(?:(?<!\\)["']score["']|\{{\s*score)\s*:\s*["']?{_NUMBER}""", re.IGNORECASE)
_OPEN_JSON = re.compile(r"""\{\s*["']""")
# The word before it must not make it another score, such as of confidence. Nor is a range a score.
_IN_PROSE = re.compile(
    rf"(?:(?<![\w-])(?<!\w )|\b(?:a|the|my|final|overall|collision|hit) )score[*_` ]*(?:[:=\n]|\bis\b|\bof\b)[*_`\s]*"
    rf"{_NUMBER}(?![.\d]*\s*(?:to|-)\s*\d)",
    re.IGNORECASE,
)

_SHARED = """\
The picture is a strip of 16 video frames, from left to right, 0.6 s apart. A camera on a robot arm filmed them. \
The first 8 are the past and the last 8 the future. Decide whether the gripper, at the end of the arm, hits an \
object during the future frames.

The camera moves with the arm, so a shift of the whole scene means nothing. Count only an object beside the gripper \
that keeps moving against the table, falls or bends. Blur and flicker are flaws of the picture. Without such a sign, \
assume that nothing was hit.

Examples:
- The table slides across the view, and all objects keep their places on it: 1.
- The gripper passes high above a can, which stays upright: 1.
- An object is smeared in one frame, and as before in the next: 2.
- The gripper hides an object for a while, and it may have turned a little: 3.
- A box beside the gripper ends up some way from its neighbours: 4.
- The gripper reaches a bottle, which tips over and rolls away: 5.

Scores run from 1 (surely no hit) through 3 (cannot tell) to 5 (surely a hit).
"""


class Variant(NamedTuple):
    """`first_key` is that of some text that the answer has before its score."""

    request: str
    first_key: str | None = None

    @property
    def prompt(self) -> str:
        text = f'"{self.first_key}": "<one sentence>", ' if self.first_key else ""
        return f'{_SHARED}{self.request}\nAnswer with JSON alone: {{{text}"score": <1 to 5>}}'


VARIANTS = {
    "plain": Variant("Give your score."),
    "evidence": Variant("First say what you see near the gripper, and only then give your score.", "evidence"),
    "strict": Variant("Give 4 or 5 only if nothing but a hit explains what you see."),
    "future": Variant("Use the past frames only to learn where things stood, and judge the last 8 alone."),
    "counterfactual": Variant("First name the sign without which your score would be lower.", "decisive_sign"),
}


def score_in(answer: str) -> int | None:
    """The last one after any thinking aloud: that of its JSON, or else that of its prose."""
    objects, rest = _split_off_json(_THOUGHTS.sub("", answer))
    own = (str(value) for each in objects for key, value in each.items() if key.lower() == "score")
    found = [number[0] for value in own if (number := re.match(_NUMBER, value))] or _IN_BROKEN_JSON.findall(rest)[:1]
    found = found or _IN_PROSE.findall(_OPEN_JSON.split(rest)[0])
    return min(max(round(float(found[-1])), LOWEST), HIGHEST) if found else None


def _split_off_json(text: str) -> tuple[list[Json], str]:
    """Its whole outermost objects, and all else."""
    objects, before = [], ""
    while start := _OPEN_JSON.search(text):
        try:
            value, end = json.JSONDecoder().raw_decode(text, start.start())
        except (ValueError, RecursionError):
            break
        objects.append(value)
        before, text = f"{before}{text[: start.start()]}\n", text[end:]
    return objects, before + text
