from docclust._core.sparse.rows import _Floats

def coordinate_ascent(
    counts: _Floats,
    mean: _Floats,
    precision: _Floats,
    start: int,
    stop: int,
    logits: _Floats,
    proportions: _Floats,
) -> None: ...
