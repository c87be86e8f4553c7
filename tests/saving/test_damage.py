import contextlib
import copy
import io
import json
import pickle
import tracemalloc
import zipfile

import numpy as np
import pytest

import docclust
from tests.saving.models import BUILDERS, answers, build, result

MANIFEST = "docclust.json"
N_CHANGES = 30


def members_of(model, path):
    model.save(path)
    with zipfile.ZipFile(path) as file:
        return {name: file.read(name) for name in file.namelist()}


def rewrite(path, members, compression=zipfile.ZIP_STORED):
    """With true checksums, so that only the checks of the fields stand in the way."""
    with zipfile.ZipFile(path, "w", compression) as file:
        for name, data in members.items():
            file.writestr(name, data)


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def with_last(array, value):
    array = array.copy()
    array.flat[-1] = value
    return array


@pytest.mark.parametrize("data", [b"", b"text,label\n", pickle.dumps([1]), b"PK\x05\x06" + bytes(18)])
def test_a_foreign_file(data, path):
    path.write_bytes(data)
    with pytest.raises(ValueError, match="not a model saved by docclust"):
        docclust.load(path)


def test_a_cut_off_file(path):
    result().save(path)
    whole = path.read_bytes()
    for size in [*range(50, len(whole), 997), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(ValueError, match="cut off"):
            docclust.load(path)


@pytest.mark.parametrize(
    ("manifest", "message"),
    [
        ('{"version": 3}', "version 3.*upgrade"),
        ('{"version": 1, "content": {"os.system": {}}}', "unknown class"),
        ('{"version": 2, "content": {"class": "os.system"}}', "unknown class"),
        ('{"version": "1", "content": {}}', "no format version"),
        ("[" * 100_000, "damaged"),
    ],
    ids=["newer", "old class", "class", "version", "deep"],
)
def test_a_manifest_that_cannot_be_read(manifest, message, path):
    rewrite(path, {MANIFEST: manifest})
    with pytest.raises(ValueError, match=message):
        docclust.load(path)


def test_a_changed_byte_is_refused_or_harmless(path):
    expected = answers("Vectorizer", build("Vectorizer"))
    build("Vectorizer").save(path)
    whole = path.read_bytes()
    for at in range(0, len(whole), 5):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :])
        try:
            loaded = docclust.load(path)
        except ValueError:
            continue
        assert answers("Vectorizer", loaded) == expected


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("model/classifier/word_sums/indices", lambda a: with_last(a, 10**6), "out of range"),
        ("model/classifier/word_sums/indices", lambda a: a[::-1], "out of order"),
        ("model/classifier/word_sums/data", lambda a: with_last(a, np.nan), "NaN"),
        ("model/classifier/word_sums/data", lambda a: -a, "positive"),
        ("model/classifier/word_sums/indptr", lambda a: with_last(a, 10**6), "offsets"),
        ("model/weighting/weighter/fit/document_frequencies", lambda a: a[1:], "shape"),
        ("featurizer/counter/fit/vocabulary/terms/utf8", lambda a: with_last(a, 255), "UTF-8"),
        ("model/sizes", lambda a: a.astype(float), "int64"),
        ("model/sizes", lambda a: a.astype(object), "plain type"),
        ("documents/labels", lambda a: with_last(a, 99), "out of range"),
        ("documents/labels", lambda a: with_last(a, 0), "wrong size"),
        ("documents/corpus/indices", lambda a: a[::-1], "ascending"),
        ("documents/corpus/texts/offsets", lambda a: np.delete(a, 1), "shape"),
        ("documents/corpus/counts/indices", lambda a: a + 10**6, "counts.*out of range"),
    ],
)
def test_the_error_names_the_field_and_the_flaw(member, change, message, path):
    members = members_of(result(), path)
    rewrite(path, members | {f"{member}.npy": npy(change(np.load(io.BytesIO(members[f"{member}.npy"]))))})
    with pytest.raises(ValueError, match=f"damaged: .*{message}"):
        docclust.load(path)


def test_a_string_cannot_start_inside_a_character(path):
    members = members_of(docclust.TermCounter().fit(["éé øø"]), path)
    rewrite(path, members | {"fit/vocabulary/terms/offsets.npy": npy(np.array([0, 3, 8], np.int64))})
    with pytest.raises(ValueError, match="UTF-8"):
        docclust.load(path)


def test_a_missing_or_unknown_field_is_refused(path):
    members = members_of(build("LSA"), path)
    for change, message in [
        (lambda fit: fit.pop("shares"), "no field"),
        (lambda fit: fit.update(x=1), "unknown"),
    ]:
        manifest = json.loads(members[MANIFEST])
        change(manifest["content"]["fit"])
        rewrite(path, members | {MANIFEST: json.dumps(manifest)})
        with pytest.raises(ValueError, match=f"is damaged: fit: .*{message}"):
            docclust.load(path)


@pytest.mark.parametrize("claim", [(3, 10**9), (0, 2**31 - 1), (2**31 - 1, 0), "member", "compressed"])
def test_huge_claims_are_refused_before_they_allocate(claim, path):
    members = members_of(build("LSA"), path)
    if claim == "member":
        data = bytearray(path.read_bytes())
        size_at = data.rindex(b"PK\x01\x02") + 24
        data[size_at : size_at + 4] = (2**31).to_bytes(4, "little")
        path.write_bytes(data)
    elif claim == "compressed":
        rewrite(path, members | {"fit/components.npy": bytes(1 << 23)}, zipfile.ZIP_DEFLATED)
    else:
        header = io.BytesIO()
        np.lib.format.write_array_header_1_0(header, {"descr": "<f4", "fortran_order": False, "shape": claim})
        rewrite(path, members | {"fit/components.npy": header.getvalue()})
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"claims|compressed"):
            docclust.load(path)
        assert tracemalloc.get_traced_memory()[1] < 1 << 20
    finally:
        tracemalloc.stop()


def slots(node):
    """Every (container, key) in a JSON document, apart from parameters, which their estimators check."""
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list) and key != "parameters":
            yield from slots(node[key])


def mutated(members, rng):
    """The members with one value or array changed."""
    if rng.random() < 0.5:
        manifest = json.loads(members[MANIFEST])
        found = list(slots(manifest["content"]))
        node, key = found[rng.integers(len(found))]
        values = [None, -1, 0, 1, 7, 10**400, 0.0, float("nan"), True, False, "array", "rule", [], {}]
        node[key] = copy.copy(values[rng.integers(len(values))])
        return members | {MANIFEST: json.dumps(manifest)}
    name = list(members)[rng.integers(1, len(members))]
    array = np.load(io.BytesIO(members[name]))
    changes = [
        array[1:],
        array[::-1],
        array[:0],
        array[None],
        np.zeros_like(array),
        np.repeat(array, 2, axis=0),
    ]
    if array.size:
        changes += [with_last(array, value) for value in np.array([-2, 100, 2**31 - 1]).astype(array.dtype)]
    return members | {name: npy(changes[rng.integers(len(changes))])}


@pytest.mark.filterwarnings("ignore::RuntimeWarning", "ignore::UserWarning")
@pytest.mark.parametrize("name", BUILDERS)
def test_any_change_is_refused_or_gives_a_model_that_is_safe_to_use(name, path):
    members, rng, n_refused = members_of(build(name), path), np.random.default_rng(0), 0
    for _ in range(N_CHANGES):
        rewrite(path, mutated(members, rng))
        try:
            loaded = docclust.load(path)
        except ValueError:
            n_refused += 1
            continue
        with contextlib.suppress(ValueError, TypeError):
            answers(name, loaded)
            str(loaded)
            if isinstance(loaded, docclust.Clustering):
                loaded.scatter(2)
    assert n_refused >= N_CHANGES // 4
