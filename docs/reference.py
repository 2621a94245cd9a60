"""The generated parts of the reference: options, commands, hyperparameters and tables of fields."""

import dataclasses
import re
from importlib import import_module
from itertools import groupby
from pkgutil import resolve_name
from typing import get_args, get_type_hints

import click
import griffe

from cubist_env.declared import options_of
from cubist_env.encoding.fields import Fields


def generate(module, name):
    """The Markdown that takes the place of a link "Generated from `name`"."""
    value = getattr(import_module(module), name)
    if isinstance(value, Fields):
        return _fields(value)
    if isinstance(value, click.Group):
        return "\n\n".join(_commands(value, "cubist"))
    if dataclasses.is_dataclass(value):
        return "\n\n".join(_groups(options_of(value)))
    return _table(("term", "meaning"), ((f"*{term}*", text) for term, text in value.items()))


def _table(head, rows):
    lines = [head, ["---"] * len(head), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)


def _fields(table):
    rows = [
        (
            f"`{field.name}`",
            table.entries(field.name).min(),
            " × ".join(map(str, field.shape)),
            f"{field.low} to {field.high}",
            field.meaning,
        )
        for field in table.fields
        if not re.match("(first|second|third|fourth)_", field.name)  # projects have their own table
    ]
    return _table(("field", "starts at", "shape", "range", "meaning"), rows)


def _commands(group, words):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from _commands(command, f"{words} {name}")
        else:
            context = click.Context(command, info_name=f"{words} {name}", terminal_width=100)
            yield f"## {words} {name}\n\n```text\n{command.get_help(context)}\n```"


def _groups(options):
    for title, group in groupby(options.items(), lambda each: each[1].group):
        rows = [(f"`{o.flag_of(name)}`", o.shown, o.check.span, o.help) for name, o in group]
        yield f"## {title}\n\n" + _table(("flag", "default", "range", "meaning"), rows)


def _options(heading, kind):
    """A section of a docstring, with each option's type, help, values and default."""
    hints, lines = get_type_hints(kind), []
    for name, option in options_of(kind).items():
        # A hyperparameter's annotation is a type variable.
        hint = getattr(hints[name], "__bound__", hints[name])
        spelt = hint.__name__ if type(hint) is type else re.sub(r"\b(\w+\.)+(?=\w)", "", str(hint))
        values = f" Values: {option.check.span}." if option.check.span and name != "rules" else ""
        default = option.shown or f"`{option.default!r}`"
        lines.append(f"    {name} ({spelt}): {option.help}{values} Default: {default}.")
    return f"\n\n{heading}:\n" + "\n".join(lines)


def _extend(entry, text):
    entry.docstring = entry.docstring or griffe.Docstring("", parent=entry)
    entry.docstring.value += text


class Reference(griffe.Extension):
    def on_function_instance(self, *, func, **_):
        last = [*func.parameters][-1:]
        if last and str(last[0].annotation).startswith("Unpack["):
            (kind,) = get_args(get_type_hints(resolve_name(func.path))[last[0].name])
            _extend(func, _options("Keyword Args", kind))

    def on_class_members(self, *, cls, **_):
        if cls.name == "TrainConfig":
            _extend(cls, _options("Attributes", resolve_name(cls.path)))
        for member in cls.members.values():
            if member.is_alias:
                continue
            # mkdocstrings' setting for undocumented members would also show every attribute.
            if member.is_function or "property" in member.labels:
                _extend(member, "")
            elif cls.name in ("Rules", "TrainConfig", "Hyperparameters") and member.is_attribute:
                member.value = repr(getattr(resolve_name(cls.path), member.name))
