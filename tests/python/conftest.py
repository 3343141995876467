import pytest
from cases import Kind, kind_named


@pytest.fixture(params=["numpy", "torch-cpu", "torch-cuda", "cupy"])
def kind(request: pytest.FixtureRequest) -> Kind:
    return kind_named(request.param)
