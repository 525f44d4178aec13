"""Run a kernel for several episodes at once, one in each SIMD lane, with the bits that numba's own code gives."""
