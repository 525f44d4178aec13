"""Releases that lie on a server, on loopback: MinIO's S3, and a stand-in for the Hub."""

import json
import os
import shutil
import socket
import subprocess
import threading
import urllib.request
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest

from collectors import open_dataset
from collectors.store.urls import Url
from tests.support import TOY, collect, environment, error_line, in_process, python, tool, tool_json, wait_for

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("minio"), reason="needs MinIO's server")]
URL, USER, PASSWORD = "s3://data/release", "tester", "only-for-this-test"


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("urls")
    collect(folder / "data", *TOY, "driver.duration_s_range=[100,120]", "episodes=120", "shards=40")
    in_process("release", folder / "data", "--out", folder / "release")
    return folder / "release"


@pytest.fixture(scope="module")
def server(release, tmp_path_factory):
    """Its address. The variables that lead there are set meanwhile."""
    import s3fs

    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    home = tmp_path_factory.mktemp("minio")
    own = {"MINIO_ROOT_USER": USER, "MINIO_ROOT_PASSWORD": PASSWORD, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    own |= {"MINIO_PROMETHEUS_AUTH_TYPE": "public", "HOME": str(home)}
    command = ["minio", "server", home / "objects", "--address", address, "--quiet"]
    ours = {"AWS_ENDPOINT_URL": f"http://{address}", "AWS_ACCESS_KEY_ID": USER, "AWS_SECRET_ACCESS_KEY": PASSWORD}

    def is_ready():
        with suppress(OSError):
            return fetched(f"http://{address}/minio/health/cluster") is not None

    with subprocess.Popen(command, env=os.environ | own) as process, pytest.MonkeyPatch.context() as patch:
        try:
            for name, value in (ours | {"AWS_EC2_METADATA_DISABLED": "true", "NO_PROXY": "127.0.0.1"}).items():
                patch.setenv(name, value)
            wait_for(is_ready)
            (files := s3fs.S3FileSystem()).mkdir("data")
            files.put(str(release), URL, recursive=True)
            yield address
        finally:
            process.kill()


def fetched(url):
    with urllib.request.urlopen(url) as response:
        return response.read().decode()


def sent_bytes(address):
    """By the server's own count."""
    lines = fetched(f"http://{address}/minio/metrics/v3/api/requests").splitlines()
    return sum(float(line.split()[-1]) for line in lines if line.startswith("minio_api_requests_traffic_sent_bytes"))


def test_a_release_by_url_has_the_same_episodes(server, release):
    far, near = open_dataset(URL), open_dataset(release)
    assert (far.ids, far.columns, far.schema) == (near.ids, near.columns, near.schema)
    assert (far[77].table(), far[77].metadata) == (near[77].table(), near[77].metadata)
    name = next(release.glob("raw/*/train/*.parquet")).relative_to(release)
    assert open_dataset(f"{URL}/{name}")[0].table() == open_dataset(release / name)[0].table()


def test_only_what_is_asked_for_is_fetched(server, release):
    sizes = [path.stat().st_size for path in release.glob("raw/*/train/*.parquet")]
    dataset, before = open_dataset(URL).filter(split="train"), sent_bytes(server)
    dataset[5].numpy(["level_m"])
    assert 10_000 < sent_bytes(server) - before < 0.6 * np.median(sizes)
    before = sent_bytes(server)
    found = tool_json("compare", URL, release, "--columns", "level_m", "--episodes", 20)
    assert (found["findings"], found["pairs"]["same_rows"]) == ([], 20)
    assert sent_bytes(server) - before < 0.3 * sum(sizes)


def test_a_loaders_workers_fetch_their_own_windows(server, release):
    program = f"""
import json
from torch.utils.data import DataLoader
from collectors import open_dataset
for place in {[URL, str(release)]}:
    windows = open_dataset(place).filter(split="val").windows(4, ["level_m"], stride=2000).shuffled(0)
    print(json.dumps([each.tolist() for each in DataLoader(windows, num_workers=2)]))
"""
    far, near = map(json.loads, python("-c", program).stdout.splitlines())
    assert far == near != []


@pytest.mark.parametrize(
    ("url", "variables", "message"),
    [
        ("s3://data/nothing", {}, "has no release_manifest.json"),
        (URL, {"AWS_SECRET_ACCESS_KEY": "wrong"}, "check the URL, your network and credentials"),
        ("s4://data/release", {}, "Protocol not known"),
    ],
)
def test_a_url_that_leads_nowhere_gets_one_line(server, release, url, variables, message):
    assert message in error_line(tool("compare", url, release, "--json", status=2, env=environment(**variables)))


def test_a_tool_that_needs_the_files_says_so():
    assert "is a URL, where this takes a path" in error_line(tool("verify", URL, status=2))


def test_a_password_in_a_url_is_never_shown():
    assert str(Url("https://me:secret@host/data?signature=1") / "raw") == "https://host/data/raw"


def hub_of(release, sent):
    """What the Hub's client asks of a dataset named lab/data, and no more. `sent` gets the size of each answer."""

    def entry(name):
        return {"type": "file", "path": name, "size": (release / name).stat().st_size, "oid": "0"}

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            path = unquote(urlsplit(self.path).path)
            if "/resolve/main/" in path:
                first, last = map(int, self.headers.get("Range", "0-9999999").removeprefix("bytes=").split("-"))
                self.answer((release / path.partition("/resolve/main/")[2]).read_bytes()[first : last + 1], 206)
            elif "/tree/main" in path:
                files = (release / path.partition("/tree/main")[2].strip("/")).iterdir()
                names = [str(each.relative_to(release)) for each in files if each.is_file()]
                self.answer(json.dumps(list(map(entry, names))).encode())
            else:
                self.answer(b'{"id": "lab/data"}')

        def answer(self, content, status=200):
            sent.append(len(content))
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    return ThreadingHTTPServer(("127.0.0.1", 0), Hub)


def test_a_release_on_a_stand_in_for_the_hub(release):
    with hub_of(release, sent := []) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        own = environment(HF_ENDPOINT=f"http://127.0.0.1:{hub.server_port}", NO_PROXY="127.0.0.1", HF_TOKEN="none")
        options = "--columns", "level_m", "--episodes", 20, "--json"
        found = json.loads(tool("compare", "hf://datasets/lab/data", release, *options, env=own).stdout)
        hub.shutdown()
    assert (found["findings"], found["pairs"]["same_rows"]) == ([], 20)
    assert sum(sent) < 0.3 * sum(path.stat().st_size for path in release.glob("raw/*/*/*.parquet"))
