"""Chrono's CRM method, quirks and all: midpoint steps with boundary markers."""
