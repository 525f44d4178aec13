"""What every vehicle needs while it runs. These modules load numba, and some PyChrono."""
