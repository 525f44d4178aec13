"""From a vehicle's files to its parts. Reading them loads neither PyChrono nor numba."""
