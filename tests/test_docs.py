"""The docs' links lead somewhere, and their collector commands and scenarios are accepted."""

import json
import re
import shlex

import pytest

from collectors.run.collection import Collection
from collectors.run.config import compose
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_collector_commands_are_accepted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = 0
    for page in PAGES:
        text = page.read_text()
        for example in re.findall(r'```json\n(\{\s*"scenarios".*?)```', text, re.DOTALL):
            (tmp_path / "mine.json").write_text(json.dumps(json.loads(example)))
        for collector, overrides in re.findall(r"python -m collectors\.(\w+)([^`\n#]*)", text):
            if "terrain.path" not in overrides:
                assert Collection(compose(collector, shlex.split(overrides))).plan.shard_sizes()
                commands += 1
    assert commands > 10
