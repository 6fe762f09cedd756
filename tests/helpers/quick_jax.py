"""JAX for tests, which spend far longer compiling than running. Without the extra `jax`, importing this skips them."""

import os

import pytest

QUICK_COMPILING = [
    "--xla_backend_optimization_level=0",
    "--xla_cpu_use_fusion_emitters=false",
    "--xla_cpu_parallel_codegen_split_count=1",
    "--xla_llvm_disable_expensive_passes=true",
]
os.environ.setdefault("XLA_FLAGS", " ".join(QUICK_COMPILING))
os.environ["PJRT_NPROC"] = "4"  # as a benchmark's worker sets it, which in a test's process would be too late
jax = pytest.importorskip("jax")
pgx = pytest.importorskip("pgx")
