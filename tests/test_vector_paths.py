"""Every vector path gives the same bits. `.ci/arm` makes the same comparison between NEON and x86."""

import pytest

from docclust._core.simd.cpu import PATHS, use_at_most
from tests.digests import JOBS, digest


@pytest.mark.parametrize("job", JOBS)
def test_every_path_gives_the_same_bits(job):
    paths = [path for path in PATHS if use_at_most(path) == path]
    if len(paths) == 1:
        pytest.skip("this processor has only one path")
    digests = {}
    try:
        for path in paths:
            use_at_most(path)
            digests[path] = digest(job)
    finally:
        use_at_most(PATHS[-1])
    assert len(set(digests.values())) == 1, digests
