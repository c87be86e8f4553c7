"""Fuzzes the loader of saved files, and uses whatever loads: python -m tests.fuzz.loader SECONDS"""

import contextlib
import functools
import io
import json
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np

import docclust
from tests.fuzz.driver import main
from tests.saving.models import BUILDERS, FIXTURES, answers
from tests.saving.test_damage import MANIFEST, mutated, npy, rewrite

VALUES = [None, -1, 0, 2, 2**31, 2**63, 10**400, 0.5, 1e308, float("nan"), True, "", "auto", [], [1, 9], {}]
NUMBERS = [-(2**31), -1, 0, 1, 2, 3, 25, 128, 2**31 - 1, 2**62, 1e-45, 3e38, 1e308]


@functools.cache
def saved(name, migrated):
    """The bytes of a sound file of the oldest version, or of the same model saved again; and its members."""
    path = min(FIXTURES.glob(f"v*/{name}.docclust"))
    with tempfile.TemporaryDirectory() as folder:
        if migrated:
            docclust.load(path).save(path := Path(folder, path.name))
        with zipfile.ZipFile(path) as file:
            return path.read_bytes(), {member: file.read(member) for member in file.namelist()}


def with_bytes_changed(data, rng):
    """Half the changes fall near an end, where the headers are."""
    data = bytearray(data)
    for _ in range(rng.randint(1, 3)):
        near = rng.randrange(130)
        at = rng.choice([near, -near, rng.getrandbits(30), rng.getrandbits(30)]) % (len(data) or 1)
        new = rng.choice([rng.randbytes(1), rng.randbytes(4), b"\xff" * 4, bytes(4), b"9", b"-"])
        data[at : at + (len(new) if rng.random() < 0.9 else rng.randrange(40))] = new
    return bytes(data)


def with_value_changed(members, rng):
    """Any value of the manifest, parameters included."""
    node = manifest = json.loads(members[MANIFEST])
    while True:
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list)) or rng.random() < 0.03:
            break
        node = node[key]
    node[key] = rng.choice(VALUES)
    return members | {MANIFEST: json.dumps(manifest)}


def with_element_changed(members, rng):
    name = rng.choice(list(members)[1:])
    array = np.load(io.BytesIO(members[name]))
    if array.size and array.dtype.kind in "biuf":
        own = array.flat[rng.randrange(array.size)].item()
        array.flat[rng.randrange(array.size)] = np.array(
            rng.choice([own, own + 1, rng.choice(NUMBERS)])
        ).astype(array.dtype)
    return members | {name: npy(array)}


def with_member_changed(members, rng):
    name = rng.choice(list(members))
    return members | {name: with_bytes_changed(members[name], rng)}


def with_shape_changed(members, rng):
    return mutated(members, np.random.default_rng(rng.getrandbits(32)))


def use(name, model):
    uses = [lambda: answers(name, model), lambda: str(model)]
    if isinstance(model, docclust.Clustering):
        uses += [lambda: model.scatter(2), lambda: str(model.tree)]
        uses += [lambda: str(model.gather([cluster.id for cluster in model][:2]))]
    for call in uses:
        with contextlib.suppress(ValueError, TypeError, MemoryError):
            call()


def case(rng):
    name = rng.choice(list(BUILDERS))
    whole, members = saved(name, rng.random() < 0.5)
    changes = [None, with_value_changed, with_element_changed, with_member_changed, with_shape_changed]
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "model.docclust")
        if change := rng.choice(changes):
            rewrite(path, change(members, rng))
        else:
            path.write_bytes(with_bytes_changed(whole, rng))
        try:
            model = docclust.load(path)
        except ValueError:
            return "refused"
        use(name, model)
    return "loaded"


if __name__ == "__main__":
    main(case, __doc__)
