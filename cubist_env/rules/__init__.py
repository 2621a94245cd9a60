"""The rules of Cubist, as numba kernels over one fixed-size record."""
