"""The schema of a class, which drives saving, loading and validation alike."""

import copy
import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeAlias

from docclust._base.format.kinds import Kind, Reader, Writer, expect, require
from docclust._base.format.plain import PLAIN
from docclust._base.parameters import as_generator

Values: TypeAlias = dict[str, Any]

# They say how to run on one machine, and are no part of a model.
_UNSAVED = ("n_threads", "progress")


@dataclass(frozen=True)
class Record:
    """An object of class `cls`.

    `fields` gives the kind of each saved attribute, in the order of reading. Its name in the file is the
    attribute's without outer underscores, unless `saved_as` has another. `derived` lists the attributes that
    are left out on purpose. `finish` gets the values read, checks what ties them together, and adds any that
    the constructor lacks.
    """

    cls: type
    fields: Mapping[str, Kind]
    derived: tuple[str, ...] = ()
    finish: Callable[[Values, Reader], None] | None = None
    saved_as: Mapping[str, str] = field(default_factory=dict)

    def write(self, value: Any, at: str, out: Writer) -> Values:
        return {
            name: self.fields[attribute].write(getattr(value, attribute), _join(at, name), out)
            for name, attribute in self._attributes.items()
        }

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        values = self._read_values(saved, at, source)
        keywords = {"encoder": "featurizer", "sharpness": "inverse_temperature"}
        arguments = {
            keywords.get(name, name): values.pop(at) for name, at in self._attributes.items()
        } | values
        pending = {name: value for name, value in arguments.items() if isinstance(value, _Pending)}
        if not pending:
            return self.cls(**arguments)
        record = _lazy_class(self.cls, tuple(pending))(**arguments)
        vars(record)["_pending"] = {name: vars(record).pop(name) for name in pending}
        return record

    @functools.cached_property
    def _attributes(self) -> dict[str, str]:
        return {self.saved_as.get(attribute, attribute.strip("_")): attribute for attribute in self.fields}

    def _read_values(self, saved: Any, at: str, source: Reader) -> Values:
        if strays := expect(saved, dict).keys() ^ self._attributes.keys():
            raise ValueError(f"has a missing or unknown field, {min(strays)!r:.40}")
        values = {
            attribute: source.read(self.fields[attribute], saved[name], _join(at, name))
            for name, attribute in self._attributes.items()
        }
        if self.finish:
            self.finish(values, source)
        return values


class Fitted(Record):
    """An estimator: its parameters go to the constructor, and its fields are then set as attributes.

    Parameters are validated where they are used, as those from `set_params` are.
    """

    def write(self, value: Any, at: str, out: Writer) -> Values:
        value._check_fitted()
        given = {name: item for name, item in value.get_params().items() if name not in _UNSAVED}
        if not isinstance(seed := given.get("random_state"), int | None):
            given["random_state"] = _as_int(seed)
        parameters = {name: PLAIN.write(item, _join(at, name), out) for name, item in given.items()}
        return {"parameters": parameters, "fit": super().write(value, _join(at, "fit"), out)}

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        given = expect(expect(saved, dict).get("parameters"), dict)
        require(given.keys().isdisjoint(_UNSAVED), "has a parameter that is never saved")
        model = self.cls(**{name: source.read(PLAIN, item, _join(at, name)) for name, item in given.items()})
        vars(model).update(self._read_values(saved.get("fit"), _join(at, "fit"), source))
        return model


def _as_int(seed: Any) -> int:
    """A generator gives way to a seed drawn from a copy of it."""
    if hasattr(seed, "__index__"):
        return int(seed)
    return int(as_generator(copy.deepcopy(seed)).integers(2**31))


@dataclass(frozen=True)
class OneOf:
    """An object of one of several classes, each under a name that never changes."""

    records: dict[str, Record]

    def write(self, value: Any, at: str, out: Writer) -> Values:
        for name, record in self.records.items():
            if type(value) is record.cls:
                return {name: record.write(value, at, out)}
        raise TypeError(
            f"Cannot save {at or 'model'}={value!r:.60}: a saved file holds only docclust's own classes, "
            "and no callable. Use pickle for this model."
        )

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        require(len(expect(saved, dict)) == 1, "must name one class")
        [(name, content)] = saved.items()
        require(name in self.records, f"has the unknown class {name!r:.40}; a newer docclust may know it")
        return self.records[name].read(content, at, source)


@dataclass(frozen=True)
class Later:
    """A bulky field of a dataclass, which in a large file is checked and decoded on first use.

    All its dimensions must be set by other fields.
    """

    kind: Kind

    def write(self, value: Any, at: str, out: Writer) -> Any:
        return self.kind.write(value, at, out)

    def read(self, saved: Any, at: str, source: Reader) -> Any:
        pending = _Pending(source.read, self.kind, saved, at)
        return pending if source.lazy else pending()


class _Pending(functools.partial[Any]):
    pass


@functools.cache
def _lazy_class(cls: Any, names: tuple[str, ...]) -> type:
    """A subclass that makes these attributes on first use. Its copies and pickles are of `cls` itself."""

    def attribute(name: str) -> Any:
        return functools.cached_property(lambda self: self._pending[name]())

    def reduce(self: Any) -> tuple[Any, ...]:
        return cls, tuple(getattr(self, one.name) for one in fields(cls) if one.init)

    return type(cls.__name__, (cls,), {name: attribute(name) for name in names} | {"__reduce__": reduce})


def _join(at: str, name: str) -> str:
    return f"{at}/{name}" if at else name
