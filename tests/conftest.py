import pytest
from hypothesis import HealthCheck, settings

from docclust._core.simd.cpu import PATHS, use_at_most

settings.register_profile(
    "docclust",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("docclust")


def _on_path(path):
    if use_at_most(path) != path:
        use_at_most(PATHS[-1])
        pytest.skip(f"this processor has no {path}")
    yield path
    use_at_most(PATHS[-1])


@pytest.fixture(params=PATHS[:2])
def vector_path(request):
    """Run the test once on each path that every vector loop has: portable and AVX2, or NEON."""
    yield from _on_path(request.param)


@pytest.fixture(params=PATHS)
def dense_path(request):
    """Run the test once on each path of the dense product."""
    yield from _on_path(request.param)
