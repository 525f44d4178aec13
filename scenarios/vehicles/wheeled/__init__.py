"""Two-axle vehicles on pneumatic tires, built from Chrono's JSON files."""
