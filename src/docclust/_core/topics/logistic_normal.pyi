from docclust._core.sparse.rows import _Floats

def climb(
    counts: _Floats,
    mean: _Floats,
    precision: _Floats,
    start: int,
    stop: int,
    logits: _Floats,
    shares: _Floats,
) -> None: ...
