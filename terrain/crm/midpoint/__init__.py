"""Midpoint steps with boundary markers: Chrono's CRM method, as it is or with its quirks mended."""
