"""Collect arm episodes:  python -m collectors.arm +driver=coverage seed=3"""

from collectors.run.cli import main

if __name__ == "__main__":
    main("arm")
