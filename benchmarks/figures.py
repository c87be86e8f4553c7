"""The measured figures, their JSON file, and their tables as rows of text."""

import json
from dataclasses import dataclass, field

import numpy as np

OURS = "docclust"
RACE_HEADERS = ["Job", OURS, "Against", "Its time", "Ratio", "Target", "Calls", "Peak MB", "Quality"]
# A table whose first column has this name ends with the mean of each other column.
SET = "Set"


@dataclass
class Figures:
    """`races` holds each section's races by job. `tables` holds each table's rows by their first cell."""

    races: dict = field(default_factory=dict)
    tables: dict = field(default_factory=dict)

    @classmethod
    def read(cls, path):
        return cls(**json.loads(path.read_text())) if path.exists() else cls()

    def write(self, path):
        path.write_text(json.dumps(vars(self), indent=1) + "\n")

    def add_race(self, section, job, race):
        self.races.setdefault(section, {})[job] = race

    def add_row(self, table, row):
        """Add a row, or add cells to the row that has the same first cell."""
        key = next(iter(row.values()))
        self.tables.setdefault(table, {}).setdefault(key, {}).update(row)

    def update(self, other):
        for section, races in other.races.items():
            self.races.setdefault(section, {}).update(races)
        for table, rows in other.tables.items():
            for row in rows.values():
                self.add_row(table, row)

    def titles(self):
        return [*self.races, *self.tables]

    def cells(self, title):
        """Return the headers and the rows of a section of races, or of a table."""
        if title in self.races:
            return RACE_HEADERS, [
                row for job, race in self.races[title].items() for row in race_rows(job, race)
            ]
        rows = list(self.tables[title].values())
        headers = list(dict.fromkeys(column for row in rows for column in row))
        if headers[0] == SET and len(rows) > 1:
            rows.append({SET: "mean"} | {column: column_mean(rows, column) for column in headers[1:]})
        return headers, [[format_cell(row.get(column)) for column in headers] for row in rows]


def column_mean(rows, column):
    """Return None unless every row has a score or a pair of scores, so that all means cover the same sets."""
    values = [row.get(column) for row in rows]
    if all(isinstance(value, float | list) for value in values):
        return np.mean(values, axis=0).tolist()
    return None


def peer_ratios(race):
    """Return each peer's time as a multiple of docclust's, the fastest peer first."""
    sides = race["sides"]
    peers = sorted(sides.keys() - {OURS}, key=lambda peer: sides[peer]["seconds"])
    return {peer: sides[peer]["seconds"] / sides[OURS]["seconds"] for peer in peers}


def race_rows(job, race):
    """Return a row for each peer. Only the first names the job."""
    ours, calls = race["sides"][OURS], str(race["calls"])
    lead = [job, format_time(ours["seconds"])]
    rows = []
    for peer, ratio in peer_ratios(race).items():
        theirs, target = race["sides"][peer], ""
        if least := race["targets"].get(peer):
            target = f"{least:.3g}x" if ratio >= least else f"{least:.3g}x, **missed**"
        memory = f"{ours['peak'] / 1e6:,.0f} / {theirs['peak'] / 1e6:,.0f}"
        quality = pair_qualities(ours["quality"], theirs["quality"])
        rows.append(
            [*lead, peer, format_time(theirs["seconds"]), format_ratio(ratio), target, calls, memory, quality]
        )
        lead = ["", ""]
    return rows or [[*lead, "", "", "", "", calls, f"{ours['peak'] / 1e6:,.0f}", ours["quality"]]]


def pair_qualities(ours, theirs):
    """Join two texts such as "NMI 0.7" and "NMI 0.5" as "NMI 0.7 / 0.5"."""
    words = zip(ours.split(), theirs.split(), strict=True)
    return " ".join(
        f"{one.rstrip(',')} / {other}" if one[-1].isdigit() or one != other else one for one, other in words
    )


def format_time(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def format_ratio(ratio):
    return f"{ratio:.{2 if ratio < 3 else 1 if ratio < 20 else 0}f}x"


def format_cell(value):
    if isinstance(value, list):
        return " / ".join(map(format_cell, value))
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else str(value)
