import pytest

# Otherwise a failed assertion in these helpers would not show its values.
pytest.register_assert_rewrite("cases")

from cases import Kind, kind_named  # noqa: E402


@pytest.fixture(params=["numpy", "torch-cpu", "torch-cuda", "cupy"])
def kind(request: pytest.FixtureRequest) -> Kind:
    return kind_named(request.param)
