"""Collect HMMWV episodes:  python -m collectors.hmmwv +terrain=bumpy seed=3"""

from collectors.run.cli import main

if __name__ == "__main__":
    main("hmmwv")
