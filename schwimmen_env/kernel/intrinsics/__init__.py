"""Bit and SIMD operations that Numba cannot express, each with a plain form for `NUMBA_DISABLE_JIT=1`."""
