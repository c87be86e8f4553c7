import io

import matplotlib.pyplot as plt

from docclust.views.dendrogram import Branch, draw_dendrogram

BRANCHES = [
    Branch("$x^^$ and $5", 1, 0, ()),
    Branch("long " * 40, 1200, 0, ()),
    Branch("cats", 30, 0, ()),
    Branch("", 31, 0.5, (0, 2)),
    Branch("", 1231, 0.9, (3, 1)),
]


def test_tips_are_labelled_larger_side_first_and_fit_the_figure():
    plt.switch_backend("agg")
    ax = draw_dendrogram(BRANCHES)
    ax.figure.savefig(io.BytesIO())
    labels = ax.get_yticklabels()
    assert [label.get_text()[-13:] for label in labels] == ["ong…  (1,200)", "cats  (30)", "$ and $5  (1)"]
    assert all(label.get_window_extent().x1 <= ax.figure.bbox.x1 for label in labels)
    assert [line.get_xdata()[1] for line in ax.lines] == [0.5, 0.9]
    plt.close(ax.figure)
