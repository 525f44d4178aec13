"""A judge behind an OpenAI-compatible server."""

import base64
import logging
import os
from typing import Any

import requests
import urllib3

from collect_base.text import stored_json
from collect_base.types import Json
from collectors.errors import InputError
from collectors.tools.judge.prompts import TEMPERATURE, Variant

_CONNECT_S, _READ_S = 30, 600


class _Retry(urllib3.Retry):
    def parse_retry_after(self, retry_after: str) -> float:
        """Servers send fractions too."""
        return super().parse_retry_after(retry_after) if ":" in retry_after else max(float(retry_after), 0.0)


# A busy server gets about two minutes, or what its Retry-After asks for.
_RETRY = _Retry(
    total=7,
    connect=2,
    backoff_factor=1,
    allowed_methods=None,
    status_forcelist=(408, 409, 429, *range(500, 600)),
    raise_on_status=False,
)
_REFUSALS = 400, 422


class Endpoint:
    """The key, where the server wants one, is in OPENAI_API_KEY."""

    def __init__(self, url: str, model: str) -> None:
        if not url.startswith(("http://", "https://")):
            raise InputError(f"--endpoint {url} is no web address; write it as http://localhost:8000/v1")
        self._url, self._model = f"{url.rstrip('/').removesuffix('/chat/completions')}/chat/completions", model
        self._session = requests.Session()
        self._session.mount(self._url, requests.adapters.HTTPAdapter(max_retries=_RETRY))
        self._session.auth = _with_key
        self._options = ["seed", "temperature"]

    def answer(self, strip: bytes, variant: Variant, seed: int) -> str | None:
        picture = {"url": f"data:image/png;base64,{base64.b64encode(strip).decode()}"}
        content = [{"type": "image_url", "image_url": picture}, {"type": "text", "text": variant.prompt}]
        try:
            reply = self._accepted({"model": self._model, "messages": [{"role": "user", "content": content}]}, seed)
            return _text_of(stored_json(reply)["choices"][0])
        except requests.exceptions.ChunkedEncodingError:  # the connection dropped within the answer
            return None
        except InputError:
            raise
        except (requests.RequestException, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{self._url} gave no chat answer ({error}); check it, and run the command again"
            ) from None

    def _accepted(self, body: Json, seed: int) -> bytes:
        """Some servers refuse a seed or a temperature. They get none from then on."""
        options, values = list(self._options), {"seed": seed, "temperature": TEMPERATURE}
        while (reply := self._post(body | {name: values[name] for name in options})).status_code != 200:
            said = " ".join(reply.content[:300].decode(errors="replace").split())
            if reply.status_code not in _REFUSALS or not options:
                raise InputError(f"{self._url} answered {reply.status_code} ({said}); check --model and OPENAI_API_KEY")
            options.remove(next((name for name in options if name in said.lower()), options[0]))
        for name in set(self._options).difference(options):
            logging.getLogger(__name__).warning("the server refuses a %s, so it chooses its own", name)
        self._options = options
        return reply.content

    def _post(self, body: Json) -> requests.Response:
        return self._session.post(self._url, json=body, timeout=(_CONNECT_S, _READ_S))


def _with_key(request: requests.PreparedRequest) -> requests.PreparedRequest:
    if key := os.environ.get("OPENAI_API_KEY", "").strip():
        request.headers["Authorization"] = f"Bearer {key}"
    return request


def _text_of(choice: Any) -> str | None:
    """None where the model said nothing, or was cut off: a number in unfinished reasoning is no score."""
    content = choice["message"].get("content")
    if isinstance(content, list):
        content = "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return (
        content
        if isinstance(content, str) and choice.get("finish_reason") not in ("length", "content_filter")
        else None
    )
