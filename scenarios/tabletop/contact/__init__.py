"""Kernels that find where solids touch, and the forces there. Chrono then integrates under those."""
