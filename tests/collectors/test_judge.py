"""The VLM-AUC protocol, from predicted frames to the comparison of conditions."""

import base64
import csv
import json
import threading
import time
from argparse import Namespace
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from PIL import Image

from collectors import collect
from collectors.errors import InputError
from collectors.tools.judge.prompts import score_in
from collectors.tools.windows import _Strips
from tests.support import in_process, write_scenarios


def labelled(folder, collisions):
    with (folder / "labels.csv").open("w") as file:
        rows = [(f"w{k}", "scene", f"e{k}", 0, each) for k, each in enumerate(collisions)]
        csv.writer(file).writerows([("window", "scene", "episode_id", "start", "collision"), *rows])
    for number, collision in enumerate(collisions):
        Image.new("RGB", (64, 4), (200 * collision, number, 0)).save(folder / f"w{number}.png")
    return folder


def choice(only):
    return 200, {}, json.dumps({"choices": [only]}).encode()


def scores(folder):
    return [json.loads(line)["score"] for line in (folder / "scores.jsonl").read_text().splitlines()]


@pytest.fixture
def endpoint(tmp_path):
    """A server of our own, which knows the strip w0 for a hit. It answers `left` requests, and then refuses.

    It first gives the replies in its `script`, where None drops the connection.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.seeds.append(request.get("seed"))
            if reply := server.script.pop(0) if server.script else self.usual_reply(request):
                status, headers, body = reply
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

        def usual_reply(self, request):
            for name in set(server.refused) & request.keys():
                return 400, {}, f"Unsupported parameter {name * server.says_why}".encode()
            picture, prompt = request["messages"][0]["content"]
            server.seen.append((self.path, self.headers["Authorization"], request.get("temperature"), prompt["text"]))
            strip = base64.b64decode(picture["image_url"]["url"].partition(",")[2])
            score = 9 * (strip == (tmp_path / "w0.png").read_bytes())
            text = "I cannot say." if "Give 4 or 5 only" in prompt["text"] else f'```json\n{{"score": {score}}}```'
            server.left -= 1
            return choice({"message": {"content": text}}) if server.left >= 0 else (401, {}, b"")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.left, server.url = [], 99, f"http://127.0.0.1:{server.server_port}/v1"
        server.script, server.seeds, server.refused = [], [], []
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_an_endpoint_is_asked_five_ways_and_a_stopped_run_resumes(tmp_path, endpoint, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "ours")
    command, out = ("judge", labelled(tmp_path, [1, 0]), "--endpoint", endpoint.url), tmp_path / "scores.jsonl"
    endpoint.left = 8
    with pytest.raises(InputError, match="answered 401"):
        in_process(*command, "--model=m")
    out.write_bytes(out.read_bytes()[:-20])
    endpoint.left, endpoint.seen = 99, []
    in_process(*command, "--model=m")
    assert [each[:3] for each in endpoint.seen] == [("/v1/chat/completions", "Bearer ours", 0.2)] * (3 + 4 + 3)
    assert len({each[3] for each in endpoint.seen}) == 5
    assert scores(tmp_path) == [5, 5, None, 5, 5, None, 1, 1, None, 1, 1]
    in_process("auc", tmp_path, out)
    assert "AUC 1.000" in capsys.readouterr().out
    with pytest.raises(InputError, match="choose a new --out"):
        in_process(*command, "--model=another")


def test_an_answer_without_a_score_is_asked_for_again_with_other_seeds(tmp_path, endpoint):
    command = "judge", labelled(tmp_path, [1]), "--endpoint", endpoint.url, "--model=m"
    cut_off = {"message": {"content": "Frame 9 alone would be Score: 2, but"}, "finish_reason": "length"}
    endpoint.script = [choice({"message": {"content": None}})] * 3 + [choice(cut_off)] * 3
    in_process(*command)
    assert scores(tmp_path) == [None, None, None, 5, 5]
    first_seeds, endpoint.seeds = endpoint.seeds, []
    endpoint.script = [choice({"message": {"content": [{"type": "text", "text": "**Score:** 4"}]}})] * 3
    in_process(*command)
    assert scores(tmp_path)[5:] == [4, 4, 4]
    assert not set(first_seeds) & set(endpoint.seeds)
    in_process(*command)
    assert len(endpoint.seeds) == 3


def test_it_waits_as_the_server_asks_and_outlasts_dropped_connections(tmp_path, endpoint, monkeypatch):
    monkeypatch.setattr(time, "sleep", (waits_s := []).append)
    endpoint.script = [(429, {"Retry-After": "37.5"}, b""), None, (200, {"Content-Length": "99"}, b"{"), (503, {}, b"")]
    in_process("judge", labelled(tmp_path, [1]), "--endpoint", endpoint.url, "--model=m")
    assert (waits_s[0], scores(tmp_path)) == (37.5, [5, 5, None, 5, 5])


@pytest.mark.parametrize("refused", [["seed"], ["temperature"], ["seed", "temperature"]])
@pytest.mark.parametrize("says_why", [True, False])
def test_what_a_server_refuses_is_left_out(tmp_path, endpoint, refused, says_why, caplog):
    endpoint.refused, endpoint.says_why = refused, says_why
    in_process("judge", labelled(tmp_path, [1]), "--endpoint", endpoint.url, "--model=m")
    assert scores(tmp_path) == [5, 5, None, 5, 5]
    assert len(endpoint.seeds) <= 7 + 2
    assert all(f"refuses a {name}" in caplog.text for name in refused)
    assert ("temperature" in caplog.text) == ("temperature" in refused)


@pytest.mark.parametrize(
    ("answer", "score"),
    [
        ('{"evidence": "a score: 1 at first", "score": "4"}', 4),
        ('{"score": 2, "evidence": "for a score: 5 it would have to fall"}', 2),
        ('{"score":5,"confidence_score":0.9}', 5),
        ('```json\n{"score": 4\n```', 4),
        ("{score: 3}", 3),
        ('{"score":5,"confidence":{"score":0.9}}', 5),
        ("Score: 5\nCertainty score: 0.9", 5),
        ("The score is 1 to 5, and I cannot see the picture.", None),
        ('Score: 4/5. {"note":"x"}', 4),
        ("## Score\n4", 4),
        ("I would give a score of 3.", 3),
        ("Score: 2.6", 3),
        ("**Score:** 4", 4),
        ("**Final score**: **2**/5\nConfidence score: 0.9", 2),
        ('<think>{"score": 1}? No.</think>Score: 5', 5),
        ("<think>So far, score: 1", None),
        ('{"evidence": "that is a score: 1 unless', None),
        ('{"score": null}', None),
        ("4", None),
    ],
)
def test_an_answers_score_is_found(answer, score):
    assert score_in(answer) == score


def test_conditions_are_compared_with_intervals(tmp_path, capsys):
    """Two normal classes a distance d apart have an AUC of Phi(d / sqrt 2), with Hanley and McNeil's error."""
    collisions, noise = [0, 1] * 50, np.random.default_rng(0).normal(size=100)
    for name, distance in (("true", 1.0), ("predicted", 0.0)):
        scores = 2.8 + 0.4 * (noise + distance * np.array(collisions))
        rows = [{"window": f"w{number}", "score": each} for number, each in enumerate(scores)]
        (tmp_path / f"{name}.json").write_text(json.dumps(rows))
    in_process("auc", labelled(tmp_path, collisions), tmp_path / "true.json", tmp_path / "predicted.json", "--json")
    true, predicted = json.loads(capsys.readouterr().out)["conditions"].values()
    assert true["auc_interval"][0] < 0.760 < true["auc_interval"][1]
    assert np.ptp(true["auc_interval"]) == pytest.approx(2 * 1.96 * 0.048, rel=0.2)
    assert predicted["difference"] == pytest.approx(predicted["auc"] - true["auc"])
    assert predicted["difference_interval"][0] < predicted["difference"] < predicted["difference_interval"][1] < 0


@pytest.mark.slow
def test_a_strips_future_may_be_predicted_frames(tmp_path):
    file = write_scenarios(tmp_path / "a.json", {"name": "d", "seed": 0, "frames": 226, "settling_frames": 0})
    keys = "cameras.size_px=32", "scene.objects=[{kind:box,x_m:0.5,y_m:0.3}]"
    data = collect("tabletop", *keys, scenario_file=file, validation_ratio=1, out=tmp_path / "data")
    command = "windows", data.path, "--predicted", tmp_path, "--out", tmp_path / "strips"
    np.save(tmp_path / "d_00000.npy", np.zeros((8, 32, 32, 3)))
    with pytest.raises(InputError, match="save 8 or 16 frames, as uint8"):
        in_process(*command)
    np.save(tmp_path / "d_00000.npy", predicted := np.random.default_rng(0).integers(0, 256, (16, 32, 32, 3), np.uint8))
    in_process(*command)
    past = data.windows(8, ["ego"], frame_skip=15)[0]["ego"]
    assert np.array_equal(Image.open(tmp_path / "strips" / "d_00000.png"), np.hstack([*past, *predicted[8:]]))


@pytest.mark.filterwarnings("ignore:.*torch.jit")
@pytest.mark.slow
def test_tokens_and_true_frames_pass_through_the_decoder(tmp_path):
    torch = pytest.importorskip("torch")

    class Encoder(torch.nn.Module):
        def forward(self, pictures):
            return ((pictures[:, 0, ::8, ::8].float() + 1) * 127.5).round().int(), pictures

    class Decoder(torch.nn.Module):
        def forward(self, tokens):
            return (tokens / 127.5 - 1).repeat_interleave(8, 1).repeat_interleave(8, 2)[:, None].repeat(1, 3, 1, 1)

    halves = {"encoder": tmp_path / "encoder.jit", "decoder": tmp_path / "decoder.jit"}
    for module, path in zip((Encoder(), Decoder()), halves.values(), strict=True):
        torch.jit.script(module).save(path)
    np.save(tmp_path / "w.npy", np.full((8, 32, 32), 77, np.uint32))
    true = np.full((16, 256, 256, 3), (200, 0, 0), np.uint8)
    shown = _Strips(Namespace(predicted=tmp_path, device="cpu", **halves)).frames("w", true)
    assert shown[:, 100, 100].tolist() == [[200] * 3] * 8 + [[77] * 3] * 8


@pytest.mark.slow
def test_a_real_model_answers_every_variant(tmp_path):
    pytest.importorskip("transformers")
    try:
        in_process("judge", labelled(tmp_path, [1]), "--model=HuggingFaceTB/SmolVLM-256M-Instruct")
    except InputError as error:
        if "cannot load" not in str(error):
            raise
        pytest.skip(f"it needs the model from the Hub: {error}")
    answers = [json.loads(line) for line in (tmp_path / "scores.jsonl").read_text().splitlines()]
    assert [json.loads(each["answer"])["score"] for each in answers] == [each["score"] for each in answers]
    assert len(answers) == 5
