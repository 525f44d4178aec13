"""Create a conda environment without a conda tool:  rattler_install.py RATTLER_SITE PREFIX PACKAGE..."""

from __future__ import annotations

import asyncio
import os
import sys


async def create(prefix: str, packages: list[str]) -> None:
    import rattler

    records = await rattler.solve(["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":
    site, prefix, *packages = sys.argv[1:]
    sys.path.insert(0, site)
    asyncio.run(create(prefix, packages))
    # rattler's threads can crash the interpreter while it shuts down.
    os._exit(0)
