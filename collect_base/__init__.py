"""What every package needs, and none owns."""

PACKAGES = "collect_base", "collectors", "conf", "drivers", "scenarios", "terrain"
