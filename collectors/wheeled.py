"""Collect episodes of any wheeled vehicle:  python -m collectors.wheeled vehicle=polaris +terrain=bumpy"""

from collectors.run.cli import main

if __name__ == "__main__":
    main("wheeled")
