"""Draws the README's chart: python -m benchmarks.chart FIGURES.json docs/images/peers.png"""

import json
import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

JOBS = {
    "Vectorizer, 20ng": "Text to TF-IDF",
    "cluster, k=20, 20ng": "Text to named clusters",
    "KMeans, 15 Lloyd passes, k=100, 20ng": "k-means, k = 100",
    "linkage, ward, 20ng": "Ward's linkage",
    "nearest_neighbors, top 10, 20ng": "Top 10 neighbours",
    "LDA, 20 topics, 20ng": "LDA, 20 topics",
    "LSA, 100 components, 20ng": "LSA, 100 components",
}
METHODS = {
    "docclust": "docclust",
    "sib": "sIB",
    "sklearn_lsa": "scikit-learn + LSA",
    "sklearn": "scikit-learn",
}
OURS, THEIRS = "#2563a8", "#a9b1ba"


def bars(axes, title, names, values, colors, style):
    axes.bar_label(axes.barh(names, values, color=colors, height=0.62), fmt=style, padding=3)
    axes.set_title(title, loc="left", fontweight="bold", fontsize=10)
    axes.set(xticks=[], xlim=(0, 1.15 * max(values)))
    axes.invert_yaxis()
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.tick_params(length=0)


def draw(figures):
    figure = Figure(figsize=(10, 3), dpi=110, layout="constrained")
    speed, quality = figure.subplots(1, 2, width_ratios=(5, 4))
    names, ratios = [], []
    for job, name in JOBS.items():
        seconds = {side: result[0] for side, result in figures["races"][job]["sides"].items()}
        ours, peer = seconds.pop("docclust"), min(seconds, key=seconds.get)
        names.append(f"{name} ({peer})")
        ratios.append(seconds[peer] / ours)
    bars(speed, "Times faster than the peer, 20 Newsgroups", names, ratios, OURS, "{:.1f}x")
    means = [np.mean([row[method] for row in figures["tables"]["NMI at the true k"]]) for method in METHODS]
    bars(
        quality,
        "Mean NMI on 20 labelled sets",
        list(METHODS.values()),
        means,
        [OURS] + 3 * [THEIRS],
        "{:.3f}",
    )
    return figure


if __name__ == "__main__":
    draw(json.loads(Path(sys.argv[1]).read_text())).savefig(sys.argv[2])
