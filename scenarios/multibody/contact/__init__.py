"""Kernels that find where convex solids touch, and the forces there. A stepper then integrates under those."""
