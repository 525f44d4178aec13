"""Collect tabletop episodes with cameras:  python -m collectors.tabletop +scene=flashlight_box"""

from collectors.run.cli import main

if __name__ == "__main__":
    main("tabletop")
