"""A file or folder behind a URL, which fsspec reads."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from collectors.errors import InputError


@dataclass(frozen=True)
class Url:
    """`within` may come from a stranger's manifest, so fsspec never parses it as a URL.

    It holds no connection, which would not survive the fork into a loader's worker.
    """

    root: str
    within: tuple[str, ...] = ()

    def __truediv__(self, name: str) -> "Url":
        return Url(self.root, (*self.within, name))

    def __str__(self) -> str:
        """Without a password or a signature, since it goes into messages and pages."""
        return "/".join([re.sub(r"(?<=://)[^/]*@|\?.*", "", self.root), *self.within])

    @property
    def name(self) -> str:
        return str(self).rpartition("/")[2]

    @contextmanager
    def opened(self) -> Iterator[IO[bytes]]:
        """Only the bytes that are read are fetched."""
        import fsspec

        try:
            files, root = fsspec.url_to_fs(self.root)
            with files.open("/".join([root, *self.within]), cache_type="none") as file:
                yield file
        except (FileNotFoundError, InputError, MemoryError):
            raise
        except Exception as error:  # each protocol has errors of its own
            cause = str(error).strip().partition("\n")[0].replace(self.root, str(Url(self.root)))
            raise InputError(f"cannot read {self} ({cause}); check the URL, your network and credentials") from None

    def read_bytes(self) -> bytes:
        with self.opened() as file:
            return file.read()

    def is_file(self) -> bool:
        try:
            with self.opened():
                return True
        except FileNotFoundError:
            return False


type Place = Path | Url


def place_of(text: str) -> Place:
    return Url(text.rstrip("/")) if re.match(r"[\w:+]+://", text) else Path(text).expanduser()
