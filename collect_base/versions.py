"""A model's version rises with any change that alters its rows, so that no dataset mixes two models."""

from pydantic import AfterValidator


def only_version(current: int) -> AfterValidator:
    """The check of a `model_version` field."""

    def check(version: int) -> int:
        if version != current:
            raise ValueError(f"this release computes version {current} only; leave the key out")
        return version

    return AfterValidator(check)
