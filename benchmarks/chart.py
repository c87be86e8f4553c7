"""Draws the README's chart from the figures. report.py calls it."""

from matplotlib.figure import Figure

from benchmarks.figures import OURS, column_mean, format_ratio, peer_ratios

# The races in the chart, and their names there.
JOBS = {
    "Vectorizer, 20ng": "TF-IDF, 20ng*",
    "cluster, k=20, 20ng (long)": "Text to clusters, 20ng*",
    "cluster, k=20, stackoverflow (short)": "Text to clusters, short titles*",
    "KMeans, k=100, dense 50,000 x 256": "k-means, dense rows",
    "linkage, ward, 20ng": "Ward's linkage, 20ng*",
    "nearest_neighbors, top 10, 20ng": "Top 10 neighbours, 20ng*",
    "LDA, 20 topics, 20ng": "LDA, 20ng*",
}
# The bars of the quality suite. The fastest and the strongest peer are among them.
AT_TRUE_K = (OURS, "sIB", "LSA + KMeans", "KMeans", "MiniBatchKMeans")
BLUE, GREY = "#2563a8", "#a9b1ba"
FOOTNOTE = "* docclust was tuned on these sets, and the peers were not."


def speed_bars(figures):
    races = {job: race for section in figures.races.values() for job, race in section.items()}
    bars = []
    for job, name in JOBS.items():
        if job in races:
            peer, ratio = next(iter(peer_ratios(races[job]).items()))
            bars.append((f"{name}\n{peer}", ratio, format_ratio(ratio), BLUE))
    return bars


def true_k_bars(figures):
    rows = list(figures.tables.get("Quality suite", {}).values())
    return score_bars({side: column_mean(rows, side) for side in AT_TRUE_K} if rows else {})


def chosen_k_bars(figures):
    """Every bar is a mean over the sets that were clustered with vectors."""
    with_vectors = figures.tables.get("Field suite with vectors", {})
    on_words = figures.tables.get("Field suite on words", {})
    if not with_vectors or with_vectors.keys() - on_words.keys():
        return []
    rows = list(with_vectors.values())
    means = {
        f"{OURS}, with vectors": column_mean(rows, OURS),
        f"{OURS}, words alone": column_mean([on_words[name] for name in with_vectors], OURS),
        "EVoC": column_mean(rows, "EVoC"),
        "BERTopic": column_mean(rows, "BERTopic"),
    }
    return score_bars({side: ami for side, (ami, _) in means.items()})


def score_bars(scores):
    ranked = sorted(scores.items(), key=lambda pair: -pair[1])
    return [(side, score, f"{score:.3f}", BLUE if side.startswith(OURS) else GREY) for side, score in ranked]


def draw_panel(axes, title, bars):
    names, values, texts, colors = zip(*bars, strict=True)
    axes.bar_label(axes.barh(names, values, color=colors, height=0.62), texts, padding=3, fontsize=9)
    axes.set_title(title, loc="left", fontweight="bold", fontsize=10)
    axes.set(xticks=[], xlim=(0, 1.25 * max(values)))
    axes.invert_yaxis()
    axes.spines[["top", "right", "bottom"]].set_visible(False)
    axes.tick_params(length=0, labelsize=8.5)


def draw(figures):
    """Return the chart, with a panel for each kind of figure that was measured."""
    n_labelled, n_field = (
        len(figures.tables.get(table, ())) for table in ("Quality suite", "Field suite with vectors")
    )
    panels = {
        "Times as fast as\nthe fastest peer": speed_bars(figures),
        f"Mean NMI at the true k,\n{n_labelled} labelled sets*": true_k_bars(figures),
        f"Mean AMI with k chosen,\n{n_field} labelled sets*": chosen_k_bars(figures),
    }
    panels = {title: bars for title, bars in panels.items() if bars}
    figure = Figure(figsize=(11, 3.9), dpi=110, layout="constrained")
    for position, (title, bars) in enumerate(panels.items(), 1):
        draw_panel(figure.add_subplot(1, len(panels), position), title, bars)
    figure.supxlabel(FOOTNOTE, x=0.01, ha="left", fontsize=8.5)
    return figure
