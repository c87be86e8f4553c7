"""How labels are scored against the true classes. The label -1 counts as one cluster in NMI and AMI."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_mutual_info_score, normalized_mutual_info_score
from sklearn.metrics.cluster import contingency_matrix

SEEDS = range(3)
# A class with fewer documents is no theme.
MIN_THEME_SIZE = 5


def mean_nmi(truth, labellings):
    return float(np.mean([normalized_mutual_info_score(truth, labels) for labels in labellings]))


def theme_f1(truth, labels):
    """Match each true theme with a cluster of its own, and return the mean F1.

    A small theme counts as much as a large one. The strays are no theme, and -1 is no cluster.
    """
    table = contingency_matrix(truth, labels)
    sizes = table.sum(axis=1)
    f1 = 2 * table / (sizes[:, None] + table.sum(axis=0))
    is_theme = (np.unique(truth) >= 0) & (sizes >= MIN_THEME_SIZE)
    f1 = f1[is_theme][:, np.unique(labels) >= 0]
    return float(f1[linear_sum_assignment(f1, maximize=True)].sum() / len(f1))


def field_scores(truth, labels):
    """Return [AMI, theme F1]."""
    return [float(adjusted_mutual_info_score(truth, labels)), theme_f1(truth, labels)]


def nmi_of(truth):
    """Return a race's `quality` for labels, or for the mean over several labellings."""
    return lambda labels: f"NMI {mean_nmi(truth, np.atleast_2d(labels)):.3f}"


def ami_of(truth):
    """Return a race's `quality` for labels."""
    return lambda labels: f"AMI {adjusted_mutual_info_score(truth, labels):.2f}"
