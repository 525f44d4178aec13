from html.parser import HTMLParser

import pytest

from tests.support import TOY, collect, environment, scenario, tool, write_scenarios


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.sources, self.text = set(), [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += f" {data.strip()}"


@pytest.mark.slow
def test_the_page_is_self_contained_and_counts_the_episodes(pristine, tmp_path):
    tool("report", pristine, "--out", tmp_path / "page.html")
    page = Page(tmp_path / "page.html")
    # Three maps, two kinds of coverage, four episodes
    assert [source[:22] for source in page.sources] == ["data:image/png;base64,"] * 9
    for expected in ("time_limit 18", "bumpy_field_002.bmp", "multi_steer", "Action coverage"):
        assert expected in page.text


@pytest.mark.slow
def test_user_text_stays_text(tmp_path):
    family = '<script>alert("$\\x$")</script> {{ 7 * 7 }}'
    file = write_scenarios(tmp_path / "mine.json", scenario() | {"family": family})
    collect(out := tmp_path / "<marquee>", TOY[0], f"scenario_file={file}")
    tool("report", out)
    page = Page(out / "report.html")
    assert not page.tags & {"script", "marquee"}
    assert family in page.text


@pytest.mark.slow
def test_it_names_a_column_whose_variance_sits_in_a_few_rows(tmp_path):
    (tmp_path / "hmmwv_flat_seed0_000000").write_text("spike")
    collect(tmp_path / "out", *TOY, "episodes=8", env=environment(TOY_FAULTS=str(tmp_path)))
    tool("report", tmp_path / "out")
    values, _, changes = Page(tmp_path / "out/report.html").text.partition("The row-to-row changes of 1 column")
    assert "The values of 1 column have most of their variance" in values
    assert "level_m 100% 1e+06" in values
    assert "level_m 100%" in changes
