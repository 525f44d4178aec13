"""Have a vision-language model score the exported windows. Each answer is saved as it comes."""

import hashlib
import json
import logging
import os
import zlib
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from collect_base.text import stored_json
from collect_base.types import Json
from collectors.errors import InputError
from collectors.store.files import blamed_on, inside
from collectors.tools import user_path, with_bar
from collectors.tools.judge.endpoint import Endpoint
from collectors.tools.judge.local import Local
from collectors.tools.judge.prompts import VARIANTS, score_in
from collectors.tools.scores import read_labels

_ATTEMPTS = 3


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("windows", type=user_path, help="the folder that `windows` wrote")
    parser.add_argument("--model", required=True, help="its name on the Hub or at the endpoint, or its folder")
    parser.add_argument("--endpoint", help="an OpenAI-compatible server, such as http://localhost:8000/v1")
    parser.add_argument("--out", type=user_path, help="a .jsonl file, which it resumes (default: WINDOWS/scores.jsonl)")
    parser.add_argument("--device", help="for a local model, as PyTorch names it (default: cuda where there is one)")


def run(arguments: Namespace) -> int:
    out = arguments.out or arguments.windows / "scores.jsonl"
    if out.suffix != ".jsonl":
        raise InputError(f"--out {out} should end in .jsonl; rename it")
    strips = {name: inside(arguments.windows, f"{name}.png") for name in read_labels(arguments.windows)}
    for path in (path for path in strips.values() if not path.is_file()):
        raise InputError(f"{path} is missing; export the windows again")
    digests = {name: hashlib.sha256(path.read_bytes()).hexdigest()[:16] for name, path in strips.items()}
    answers, whole_bytes = _earlier(out, arguments.model, digests)
    tried = Counter((each["window"], each["variant"]) for each in answers)
    if wanted := _unscored(strips, answers):
        remote = arguments.endpoint
        judge = Endpoint(remote, arguments.model) if remote else Local(arguments.model, arguments.device)
        for name, variant in with_bar(wanted, "Judging", "answer"):
            answer = _asked(judge, name, strips[name].read_bytes(), variant, tried[name, variant])
            answers.append(answer | {"labelled_by_model": arguments.model, "strip_sha256": digests[name]})
            whole_bytes = _append(out, whole_bytes, answers[-1])
    lacking, total = len(_unscored(strips, answers)), len(strips) * len(VARIANTS)
    print(f"{total - lacking:,} model-labelled scores ({len(wanted) - lacking:,} new) are in {out}")
    if lacking:
        logging.getLogger(__name__).warning("%d answers have no score; the same command asks for them again", lacking)
    return 0


def _unscored(names: Iterable[str], answers: list[Json]) -> list[tuple[str, str]]:
    done = {(each["window"], each["variant"]) for each in answers if each["score"] is not None}
    return [(name, variant) for name in names for variant in VARIANTS if (name, variant) not in done]


def _asked(judge: Endpoint | Local, name: str, strip: bytes, variant: str, earlier_runs: int) -> Json:
    """Each attempt has a seed of its own, or a model would repeat what it said."""
    for attempt in range(earlier_runs * _ATTEMPTS, (earlier_runs + 1) * _ATTEMPTS):
        text = judge.answer(strip, VARIANTS[variant], zlib.crc32(f"{name} {variant} {attempt}".encode()) >> 1)
        if (score := score_in(text or "")) is not None:
            break
    return {"window": name, "variant": variant, "score": score, "answer": text}


def _earlier(out: Path, model: str, digests: dict[str, str]) -> tuple[list[Json], int]:
    """The answers so far, and the size of their lines. A kill may have cut the last one short."""
    content = out.read_bytes() if out.exists() else b""
    whole, _, rest = content.rpartition(b"\n")
    try:
        answers = [stored_json(line) for line in whole.splitlines() if line.strip()]
        ours = [
            (each["labelled_by_model"], each["strip_sha256"]) == (model, digests.get(each["window"]))
            and each.keys() >= {"variant", "score"}
            for each in answers
        ]
    except (ValueError, KeyError, TypeError):
        ours = [False]
    if not all(ours) or not b'{"window"'.startswith(rest[:9]):
        raise InputError(f"{out} holds something else than this model's scores of these strips; choose a new --out")
    return answers, len(content) - len(rest)


def _append(out: Path, at: int, answer: Json) -> int:
    out.parent.mkdir(parents=True, exist_ok=True)
    with blamed_on(out), out.open("ab") as file:
        file.truncate(at)
        size = file.write(json.dumps(answer).encode() + b"\n")
        file.flush()
        os.fsync(file.fileno())
    return at + size
