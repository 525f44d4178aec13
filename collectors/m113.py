"""Collect M113 episodes:  python -m collectors.m113 seed=3"""

from collectors.run.cli import main

if __name__ == "__main__":
    main("m113")
