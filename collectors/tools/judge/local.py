"""A judge that is a `transformers` model in this process."""

import io
import json
from collections.abc import Callable
from functools import partial
from typing import Any

from PIL import Image

from collectors.errors import InputError
from collectors.tools.judge.prompts import TEMPERATURE, Variant
from collectors.tools.scores import HIGHEST, LOWEST

_MOST_REASONING_TOKENS = 48


class Local:
    """It writes the JSON around the model's words itself, so that a small model always answers."""

    def __init__(self, name: str, device: str | None) -> None:
        try:
            import torch
            import transformers
        except ImportError:
            raise InputError(
                "a local judge needs transformers; use ./run --checks, or the judge extra of pip"
            ) from None
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        try:
            self._processor = transformers.AutoProcessor.from_pretrained(name)
            kind = torch.float32 if device == "cpu" else "auto"
            self._model = transformers.AutoModelForImageTextToText.from_pretrained(name, dtype=kind).to(device).eval()
        except (OSError, ValueError, RuntimeError, AssertionError, ImportError) as error:
            problem = str(error).strip().splitlines()[0]
            raise InputError(f"cannot load --model {name} on {device} ({problem}); name a vision model") from None
        self._torch, self._scores = torch, [str(each) for each in range(LOWEST, HIGHEST + 1)]
        self._digits = [self._processor.tokenizer.encode(each, add_special_tokens=False)[-1] for each in self._scores]

        self._strip, self._features = b"", None
        if look := getattr(self._model.base_model, "get_image_features", None):
            self._model.base_model.get_image_features = partial(self._looked_once, look)

    def answer(self, strip: bytes, variant: Variant, seed: int) -> str:
        if strip != self._strip:
            self._strip, self._features = strip, None
        self._torch.manual_seed(seed)
        content = [{"type": "image"}, {"type": "text", "text": variant.prompt}]
        asked = self._processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        asked, picture, said = asked + " " * asked.endswith(":"), Image.open(io.BytesIO(strip)).convert("RGB"), "{"
        if variant.first_key:
            said += f'"{variant.first_key}": "'
            words = self._continued(asked + said, picture, max_new_tokens=_MOST_REASONING_TOKENS)
            said += json.dumps(words.partition('"')[0].strip())[1:] + ", "
        said += '"score": '
        digit = self._continued(
            asked + said, picture, max_new_tokens=1, prefix_allowed_tokens_fn=lambda *_: self._digits
        )
        return f"{said}{digit.strip()}}}"

    def _looked_once(self, look: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        """Looking at a strip takes longer than answering, and is the same for all variants."""
        if self._features is None:
            self._features = look(*arguments, **options)
        return self._features

    def _continued(self, text: str, picture: Image.Image, **options: Any) -> str:
        inputs = self._processor(text=text, images=[picture], return_tensors="pt")
        inputs = inputs.to(self._model.device, self._model.dtype)
        with self._torch.no_grad():
            tokens = self._model.generate(**inputs, do_sample=True, temperature=TEMPERATURE, **options)
        return self._processor.decode(tokens[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
