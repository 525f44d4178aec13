"""The docs' links lead somewhere, their commands are accepted, and their examples run."""

import ast
import importlib
import importlib.util
import json
import re
import shlex
import shutil
import tomllib

import numpy as np
import pytest
import trimesh
import yaml
from PIL import Image

import collectors
from collectors import open_dataset
from collectors.errors import Parser
from collectors.run.cli import parser_of
from collectors.run.sweep import sweep
from collectors.store.files import write_file
from terrain import Bumpy
from tests.support import INPUTS, ROOT, python, tool_json

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
EXTENDING, TOOLS, ENVIRONMENTS = (ROOT / "docs" / f"{name}.md" for name in ("extending", "tools", "environments"))
TUTORIAL_PLOT = ROOT / "docs/images/tutorial.png"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    """The arguments after `python`, of those in code blocks and in backticks."""
    lines = [line for block in blocks(page, "bash") for line in block.splitlines()]
    lines += re.findall(r"`((?:\./run )?python -m [^`]+)`", page.read_text())
    return [shlex.split(line.partition("python ")[2], comments=True) for line in lines if "python -m" in line]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, heading in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if page != EXTENDING and commands(page)], ids=lambda page: page.name
)
@pytest.mark.slow
def test_commands_are_accepted(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.new("L", (4, 4)).save("hills.png")
    Image.new("L", (4, 4), 1).save("cover.tif")
    trimesh.creation.box((0.1, 0.1, 0.1)).export("mug.obj")
    shutil.copy(INPUTS / "north_up.tif", "site.tif")
    (tmp_path / "log.csv").write_text("time,wheel_deg,throttle\n0,0,10\n1,90,20\n")
    for name, content in Bumpy().assets().items() if page.name == "terrain.md" else ():
        write_file(tmp_path / "NeDM" / name, content())
    for example in blocks(page, "json"):
        (tmp_path / "mine.json").write_text(json.dumps(json.loads(example)))
    for _, module, *arguments in commands(page):
        if module.startswith("benchmarks."):
            assert importlib.import_module(module).main
        elif module.startswith("tests."):
            assert importlib.util.find_spec(f"{module}.__main__")
        elif module == "collectors":
            tool, parser = importlib.import_module(f"collectors.tools.{arguments[0]}"), Parser()
            tool.add_arguments(parser)
            options = parser.parse_intermixed_args(arguments[1:])
            assert arguments[0] != "submit" or sweep(options.collector, options.overrides, None)
        else:
            options = parser_of(module).parse_intermixed_args(arguments)
            jobs = sweep(module.removeprefix("collectors."), options.overrides, None)
            assert options.multirun == (len(jobs) > 1)


@pytest.fixture
def quick_start(tmp_path):
    """A folder in which the README's first command has run, for fewer episodes."""
    python(*commands(PAGES[0])[0], "episodes=6", cwd=tmp_path)
    return tmp_path


@pytest.mark.slow
def test_the_readmes_path_from_collecting_to_reading(quick_start):
    [report] = [arguments for arguments in commands(PAGES[0]) if "report" in arguments]
    python(*report, cwd=quick_start)
    program = "\n".join([*blocks(PAGES[0], "python"), "print(windows[0].shape)"])
    assert python("-c", program, cwd=quick_start).stdout == "(16, 2)\n"


@pytest.mark.slow
def test_the_tutorial_leads_to_its_plot(tmp_path):
    tutorial = ROOT / "docs/tutorial.md"
    for arguments in commands(tutorial):
        python(*arguments, cwd=tmp_path)
    python("-c", *blocks(tutorial, "python"), cwd=tmp_path)
    drawn, shown = (np.asarray(Image.open(each), float) for each in (tmp_path / "first.png", TUTORIAL_PLOT))
    assert drawn.shape == shown.shape
    assert (
        np.corrcoef(*(each[..., :3].reshape(20, 20, 50, 20, 3).mean((1, 3)).ravel() for each in (drawn, shown)))[0, 1]
        > 0.9
    )


def test_the_reference_lists_the_public_names():
    text = (ROOT / "docs/reference.md").read_text()
    for module, name in re.findall(r"^\| `(\w+)\.(\w+)`", text, re.MULTILINE):
        assert getattr(importlib.import_module(module), name)
    assert [name for name in collectors.__all__ if f"| `{name}(" not in text] == []


def test_the_reader_and_the_citation_are_of_this_version():
    whole, reader = (
        tomllib.loads((each / "pyproject.toml").read_text())["project"] for each in (ROOT, ROOT / "reader")
    )
    assert whole["version"] == reader["version"] == yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"]
    assert set(reader["dependencies"]) < set(whole["dependencies"])


@pytest.mark.slow
def test_the_tools_page_works_from_top_to_bottom(quick_start):
    for arguments in commands(TOOLS):
        python(*arguments, cwd=quick_start)
    program = "\n".join([*blocks(TOOLS, "python"), "print(windows[0].shape, len(next(iter(rows['train']))))"])
    assert python("-c", program, cwd=quick_start).stdout == "(16, 2) 105\n"


@pytest.mark.slow
def test_the_training_page_scores_its_model(tmp_path):
    pytest.importorskip("torch")
    python(*commands(PAGES[0])[0], cwd=tmp_path)
    [program] = blocks(ROOT / "docs/training.md", "python")
    assert 0.01 < float(python("-c", program, cwd=tmp_path).stdout) < 1
    assert (tmp_path / "score.png").is_file()


@pytest.mark.slow
def test_the_environments_snippets_run():
    program = "\n".join([*blocks(ENVIRONMENTS, "python")[:-2], "env.reset()", "print(env.step([0, 0, 1])[1:3])"])
    reward, done = ast.literal_eval(python("-c", program).stdout)
    assert (reward, done) == (pytest.approx(-8, abs=0.01), False)


@pytest.mark.slow
def test_the_planner_tracks_its_path():
    planner = blocks(ENVIRONMENTS, "python")[-2]
    assert planner.count("\n") < 50
    [error_m] = re.findall(r"success: at most (\S+) m", python("-c", planner).stdout)
    assert float(error_m) < 0.5


@pytest.mark.slow
def test_the_student_learns_from_dagger(tmp_path):
    dagger = blocks(ENVIRONMENTS, "python")[-1]
    assert dagger.count("\n") < 50
    first_m, _, last_m = map(float, re.findall(r"ends (\S+) m", python("-c", dagger, cwd=tmp_path).stdout))
    assert last_m < 0.3 < 2 < first_m
    assert (
        len(open_dataset(tmp_path / "datasets/dagger")),
        tool_json("verify", tmp_path / "datasets/dagger")["ok"],
    ) == (15, True)


@pytest.mark.slow
def test_the_plugin_examples_run(tmp_path):
    text = EXTENDING.read_text()
    for name, content in re.findall(
        r"^`([\w/.]+)`(?:, continued)?:\n\n```\w+\n(.*?)```", text, re.DOTALL | re.MULTILINE
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        with (tmp_path / name).open("a") as file:
            file.write(content)
    *_, submitted = (python(*arguments, cwd=tmp_path) for arguments in commands(EXTENDING))
    assert "--array=0-15" in submitted.stdout
    assert submitted.stdout.endswith(
        "-m collectors run swing --config-dir=my_conf episodes=4096 seed=1 out=datasets/swing_seed1\n"
    )
    assert python("-c", blocks(EXTENDING, "python")[-1], cwd=tmp_path).stdout.endswith("(2001, 2)\n")

    data = tmp_path / "datasets"
    assert np.ptp(open_dataset(data / "hmmwv_washboard_seed0")[0].numpy(["pos_z_m"])) > 0.03
    assert open_dataset(data / "hmmwv_flat_circle_seed0")[0].numpy(["speed_mps"])[-1] == pytest.approx(5, abs=0.6)
    for episode in open_dataset(data / "swing_seed0"):
        times_s, angles_rad = episode.numpy(["time_s", "angle_rad"]).T
        quarter_s = np.pi / 2 * np.sqrt(episode.metadata["drawn_scene_length_m"] / 9.81)
        assert times_s[np.argmax(angles_rad < 0)] == pytest.approx(quarter_s, abs=0.012)
    python(
        "-m",
        "collectors",
        "replay",
        data / "hmmwv_flat_circle_seed0",
        "hmmwv_flat_circle_seed0_000001",
        "--trust",
        cwd=tmp_path,
    )
