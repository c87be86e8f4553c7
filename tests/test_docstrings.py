"""Everything that a user can call or is given has a full docstring, as numpydoc's validator judges it."""

import ast
import dataclasses
import functools
import inspect
import re
import sys
import textwrap

import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import get_doc_object, validate

import docclust
import docclust.datasets
import docclust.labeling

# The codes are explained at https://numpydoc.readthedocs.io/en/latest/validation.html.
SECTION_CHECKS = {"GL06", "GL07", "GL08", "SS01", "SS03"}
PARAMETER_CHECKS = {"PR01", "PR02", "PR03", "PR04", "PR07", "PR09", "PR10"}
RETURN_CHECKS = {"RT01", "RT03", "RT05", "YD01"}
PROPERTIES = (property, functools.cached_property)


def is_ours(item):
    return getattr(item, "__module__", "").startswith("docclust.")


def is_record(cls):
    """Whether this class is a result whose fields are its attributes, and which users do not construct."""
    return dataclasses.is_dataclass(cls) or issubclass(cls, tuple)


def public_members(cls):
    """Return the methods and properties by name, with those inherited from docclust's own classes."""
    members = {}
    for base in filter(is_ours, reversed(cls.__mro__)):
        for name, member in vars(base).items():
            is_public = not name.startswith("_") or name == "__call__"
            is_field = name in getattr(cls, "_fields", ())
            if is_public and not is_field and (inspect.isroutine(member) or isinstance(member, PROPERTIES)):
                members[name] = member
    return members


def public_fields(cls):
    """Return the annotations of the class's public attributes, by name."""
    fields = {}
    for base in filter(is_ours, reversed(cls.__mro__)):
        fields |= {name: (kind, base) for name, kind in inspect.get_annotations(base).items()}
    return {name: field for name, field in fields.items() if not name.startswith("_")}


def classes_in(annotation, owner):
    """Return docclust's classes that an annotation names, at any depth. It may be a string."""
    names = re.findall(r"\w+", annotation if isinstance(annotation, str) else repr(annotation))
    found = [vars(sys.modules[owner.__module__]).get(name) for name in names]
    return [item for item in found if inspect.isclass(item) and is_ours(item)]


def function_of(member):
    """Return the function behind a method or a property."""
    for attribute in ("fget", "func", "__func__"):
        member = getattr(member, attribute, member)
    return member


def returned_classes(item):
    """Return the classes that a function returns, or that a class's methods and attributes give."""
    if not inspect.isclass(item):
        return classes_in(inspect.signature(item).return_annotation, item)
    found = [cls for kind, base in public_fields(item).values() for cls in classes_in(kind, base)]
    for member in public_members(item).values():
        found += returned_classes(function_of(member))
    return found


def public_items():
    """Return the exported functions and classes, and every class that can be reached from them."""
    items = [docclust.labeling.ClusterInContext]  # the argument of a function that `rename` calls
    for module in (docclust, docclust.metrics, docclust.distributed, docclust.datasets):
        names = getattr(module, "__all__", [name for name in vars(module) if not name.startswith("_")])
        items += [getattr(module, name) for name in names]
    items = [item for item in dict.fromkeys(items) if callable(item) and is_ours(item)]
    for item in items:  # the list grows as it is read
        items += [cls for cls in dict.fromkeys(returned_classes(item)) if cls not in items]
    return items


def full_name(item):
    return f"{item.__module__}.{item.__qualname__}"


def assigned_attributes(cls):
    """Return the public names that the class's code assigns to `self`."""
    names = set()
    for base in filter(is_ours, cls.__mro__):
        for node in ast.walk(ast.parse(textwrap.dedent(inspect.getsource(base)))):
            is_assigned = isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)
            if is_assigned and getattr(node.value, "id", None) == "self" and not node.attr.startswith("_"):
                names.add(node.attr)
    return names


def validation_errors(item, checks):
    errors = validate(get_doc_object(item))["errors"]
    return [message for code, message in errors if code in checks]


def attribute_errors(cls):
    """Every attribute is listed with a type and a description, unless it only stores a parameter."""
    # A record that extends another lists only its own fields.
    documented = filter(is_ours, cls.__mro__) if is_record(cls) else [cls]
    entries = [entry for one in documented for entry in NumpyDocString(inspect.getdoc(one))["Attributes"]]
    listed = {name: entry for entry in entries for name in entry.name.split(", ")}
    expected = set(public_fields(cls)) | assigned_attributes(cls)
    if not is_record(cls):
        expected -= set(inspect.signature(cls).parameters)
    if getattr(cls, "_input_tags", {}).get("two_d_array") is False:  # these read texts, which have no columns
        expected -= {"n_features_in_", "feature_names_in_"}
    missing = expected - set(listed) - set(public_members(cls))
    errors = [f"Attribute {name} is not documented" for name in sorted(missing)]
    errors += [f"Attribute {name} has no type" for name, entry in listed.items() if not entry.type]
    return errors + [f"Attribute {name} has no description" for name, one in listed.items() if not one.desc]


def docstring_errors(item):
    """Return what is wrong with the docstrings of a function, or of a class and its members."""
    if not inspect.isclass(item):
        errors = validation_errors(item, SECTION_CHECKS | PARAMETER_CHECKS | RETURN_CHECKS)
        return [f"{full_name(item)}: {error}" for error in errors]
    checks = SECTION_CHECKS if is_record(item) else SECTION_CHECKS | PARAMETER_CHECKS
    errors = [
        f"{full_name(item)}: {error}" for error in validation_errors(item, checks) + attribute_errors(item)
    ]
    for name, member in public_members(item).items():
        if isinstance(member, PROPERTIES):
            found = validation_errors(function_of(member), SECTION_CHECKS)
        else:
            found = validation_errors(getattr(item, name), SECTION_CHECKS | PARAMETER_CHECKS | RETURN_CHECKS)
        errors += [f"{full_name(function_of(member))}: {error}" for error in found]
    return errors


@pytest.mark.parametrize("item", public_items(), ids=full_name)
def test_docstrings_are_complete(item):
    assert docstring_errors(item) == []


def test_every_function_and_every_class_that_users_construct_has_an_example():
    items = [item for item in public_items() if not (inspect.isclass(item) and is_record(item))]
    assert [full_name(item) for item in items if validation_errors(item, {"EX01"})] == []


def test_the_classes_that_calls_return_are_checked():
    names = {item.__name__ for item in public_items()}
    assert names >= {"DistributedClustering", "Removed", "ResultGroup", "WordTopics"}


def test_gaps_are_found():
    def scale(values, factor):
        """Multiply the values.

        Parameters
        ----------
        values : array
        """
        return values * factor

    assert [error.partition(": ")[2] for error in docstring_errors(scale)] == [
        "Parameters {'factor'} not documented",
        'Parameter "values" has no description',
        "No Returns section found",
    ]
