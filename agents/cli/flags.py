"""A command's flags and help, made from the declaration of its function's options."""

import inspect
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from cubist_env.declared import Option, options_of, whole

from ..names import PRESETS

PATH = click.Path(readable=False, path_type=Path)  # whoever opens it says what is wrong with it
SEED = replace(whole(0, 2**63 - 1), span="0 to 2^63 - 1")
AGENT_FORMS = (
    "An agent is a weights file, a run's folder, file.py:Class, module:Class, cmd:PROGRAM, "
    f"llm:MODEL,url=URL or one of these: {', '.join(name for name in PRESETS if '-' not in name)}."
)

_METAVARS = {int: "N", float: "X"}


class Command(click.Command):
    """Its help ends with `note`, and lists the flags by group, after those named in `first`."""

    def __init__(self, *, first: Sequence[str] = (), note: str = "", **settings: Any) -> None:
        super().__init__(**settings)
        self._first = first
        self.help = f"{inspect.cleandoc(self.help or '')}\n\n{note}".strip()
        self.short_help = self.help.partition("\n\n")[0]  # which click would cut short

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        listed = {each.name: each for each in self.get_params(ctx)}
        groups: dict[str, list[tuple[str, str]]] = {"Options": []}
        for name in dict.fromkeys([*self._first, *listed]):
            each = listed[name]
            heading = isinstance(each, _Flag) and name not in self._first and each.declared.group
            if isinstance(each, click.Option) and (row := each.get_help_record(ctx)):
                groups.setdefault(heading or "Options", []).append(row)
        for heading, rows in groups.items():
            with formatter.section(heading):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> Any:
        """`--cluster` is an address, and the command gets the executor that is connected to it."""
        if "executor" not in ctx.params:
            return super().invoke(ctx)
        from ..play.cluster import connect

        with connect(ctx.params["executor"]) as ctx.params["executor"]:
            return super().invoke(ctx)


command = partial(click.command, cls=Command)


def flags(kind: type, without: Collection[str] = ()) -> Callable[[Any], Any]:
    """Give a command a flag for each option. Only those that were typed reach its `**given`."""

    def add(function: Any) -> Any:
        options = options_of(kind)
        for name, option in reversed(options.items()):
            if option.flag_of(name) and name not in without:
                function = click.option(name, cls=_Flag, declared=option, beside=options)(function)
        return function

    return add


def own_flag(name: str, option: Option) -> Callable[[Any], Any]:
    """A flag of the command alone, which gets it as an argument whether it was typed or not."""
    return click.option(name, cls=_Flag, declared=option, beside=(), expose_value=True)


class _Flag(click.Option):
    def __init__(
        self,
        names: Sequence[str],
        declared: Option,
        beside: Collection[str],
        expose_value: bool = False,
    ) -> None:
        self.declared, check = declared, declared.check
        super().__init__(
            [*names, declared.flag_of(names[0])],
            type=check.kind if check.kind in _METAVARS else None,
            is_flag=check.kind is bool or None,
            multiple=check.kind is list,
            default=None,
            metavar=declared.metavar or "|".join(check.choices) or _METAVARS.get(check.kind),
            help=_help(declared, beside),
            expose_value=expose_value,
            callback=self._read,
        )

    def _read(self, context: click.Context, _: click.Parameter, value: Any) -> Any:
        if value is None or value == ():
            return self.declared.default
        check = self.declared.check
        value = check.parse(value.strip().lower() if check.choices else value)
        if check.span:  # checked now, so that an error has the flag's own spelling
            check.read(self.opts[0], value)
        if not self.expose_value:
            context.params[str(self.name)] = value
        return value


def _help(option: Option, beside: Collection[str]) -> str:
    """The option's text for a command line, where the other options that it names are flags."""

    def without_python(text: object) -> str:
        return re.split(r";? [Ii]n Python", str(text))[0]

    def spelt(code: re.Match[str]) -> str:
        return "--" + code[1].replace("_", "-") if code[1] in beside else code[1]

    check, default = option.check, option.shown or option.default
    text = re.sub("`(.+?)`", spelt, without_python(option.help))
    notes = [check.span] if check.span and not check.choices else []
    if default not in (None, ()) and check.kind is not bool:
        notes.append(f"default: {without_python(default)}")
    if check.kind is list:
        text += " Repeat for more."
    return f"{text}  [{'; '.join(notes)}]" if notes else text
