import pytest
from hypothesis import HealthCheck, settings

from docclust._core.cpu import allow_avx2

settings.register_profile(
    "docclust",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("docclust")


@pytest.fixture(params=["portable", "avx2"])
def vector_path(request):
    """Run the test once on each path of the vector loops."""
    wanted = request.param == "avx2"
    if allow_avx2(wanted) != wanted:
        pytest.skip("this processor has no AVX2")
    yield request.param
    allow_avx2(True)
