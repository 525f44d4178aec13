"""The M113 with its arm locked at home."""
