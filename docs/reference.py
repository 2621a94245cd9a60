"""Adjusts what the API reference reads from the source."""

import griffe

from cubist_agents.learning.hyperparameters import DECLARED, Hyperparameters


def describe(name):
    """A hyperparameter, as a line of a docstring."""
    declared = DECLARED[name]
    uses = ", ".join(f"`{value!r}` for `{method}`" for method, value in declared.defaults.items())
    return f"    {name}: {declared.help} By default {uses}."


class Reference(griffe.Extension):
    def on_class_members(self, *, cls, **_):
        if cls.name == "TrainConfig":
            cls.docstring.value += "\n\nAttributes:\n" + "\n".join(map(describe, DECLARED))
        for member in cls.members.values():
            if member.is_alias:
                continue
            # mkdocstrings' setting for undocumented members would also show every attribute.
            if member.is_function or "property" in member.labels:
                member.docstring = member.docstring or griffe.Docstring("", parent=member)
            # These declare a dataclass's field, and take its default first.
            elif str(getattr(member, "value", "")).startswith(("_setting(", "_option(")):
                member.value = member.value.arguments[0]
            elif cls.name == Hyperparameters.__name__:
                default, kind = getattr(Hyperparameters, member.name), DECLARED[member.name].kind
                member.value = repr(default)
                member.annotation = kind.__name__ + " | None" * (default is None)
