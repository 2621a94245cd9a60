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
from cubist_env.rules.options import OPTIONS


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
            context = click.Context(command, info_name=f"{words} {name}", terminal_width=88)
            yield f"## {words} {name}\n\n```text\n{command.get_help(context)}\n```"


def _groups(options):
    for title, group in groupby(options.items(), lambda each: each[1].group):
        rows = [(f"`{o.flag_of(name)}`", o.shown, o.check.span, o.help) for name, o in group]
        yield f"## {title}\n\n" + _table(("flag", "default", "range", "meaning"), rows)


def _list_options(entry, kind, section):
    """Add each option's type, help and values to a section of the entry's docstring."""
    hints, text, lines = get_type_hints(kind), entry.docstring.value + "\n", ""
    for name, option in options_of(kind).items():
        hint = getattr(hints[name], "__bound__", hints[name])  # a hyperparameter's is a variable
        spelt = hint.__name__ if type(hint) is type else re.sub(r"\b(\w+\.)+(?=\w)", "", str(hint))
        notes = [option.help]
        if option.check.span and option.check.kind is not list:
            notes.append(f"Values: {option.check.span}.")
        if option.shown or section == "Attributes":  # a signature shows the other defaults
            notes.append(f"By default: {option.shown or option.default}.")
        if f"\n    {name}:" not in text:
            lines += f"    {name} ({spelt}): {' '.join(notes)}\n"
    if listed := re.search(rf"^{section}:\n(    .*\n)+", text, re.MULTILINE):
        entry.docstring.value = text[: listed.end()] + lines + text[listed.end() :]
    else:
        entry.docstring.value = f"{text}\n{section}:\n{lines}"


class Reference(griffe.Extension):
    def on_function_instance(self, *, func, **_):
        """Show `**given: Unpack[Kind]` as the keywords that it stands for."""
        if not any(str(each.annotation).startswith("Unpack[") for each in func.parameters):
            return
        *named, given = func.parameters
        (kind,) = get_args(get_type_hints(resolve_name(func.path))[given.name])
        keywords = [
            griffe.Parameter(name, kind=griffe.ParameterKind.keyword_only, default=repr(o.default))
            for name, o in options_of(kind).items()
        ]
        func.parameters = griffe.Parameters(*named, *keywords)
        if (entry := func if func.docstring else func.parent).docstring:
            is_result = "\nAttributes:" in entry.docstring.value
            _list_options(entry, kind, "Attributes" if is_result else "Args")

    def on_class_members(self, *, cls, **_):
        if cls.name == "Rules":
            lines = (f"\n    {n}: {o.help} Values: {list(o.values)}." for n, o in OPTIONS.items())
            cls.docstring.value += "\n\nAttributes:" + "".join(lines)
        if cls.name == "TrainConfig":
            _list_options(cls, resolve_name(cls.path), "Attributes")
        for member in cls.members.values():
            if member.is_alias:
                continue
            # mkdocstrings' setting for undocumented members would also show every attribute.
            if member.is_function or "property" in member.labels:
                member.docstring = member.docstring or griffe.Docstring("", parent=member)
            elif cls.name == "Rules" and member.is_attribute:  # its source is a declaration
                member.value = repr(OPTIONS[member.name].default)
