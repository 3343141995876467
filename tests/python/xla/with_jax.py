"""JAX, or a reason to skip the module that asks for it."""

import os

import pytest

import stiction

if stiction._core.XLA is None:
    pytest.skip("stiction was built without JAX", allow_module_level=True)

# PyTorch, CuPy and the solver's own workspaces may need the same GPU.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax = pytest.importorskip("jax", reason="JAX is not installed")
jnp = jax.numpy
# Compiling is nearly all of these tests' time, and the older emitters need less than half of it.
# XLA aborts on a flag that it does not know, so only the release that CI installs gets it.
if jax.__version__ == "0.10.2":
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_use_fusion_emitters=false")
