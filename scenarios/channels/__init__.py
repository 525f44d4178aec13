"""Optional columns. A channel only reads, so no choice of channels changes another column."""
