"""A command's flags, made from the declaration of its function's options."""

from collections.abc import Callable, Collection
from functools import partial
from itertools import groupby
from typing import Any

import click

from cubist_env.declared import Option, options_of

_METAVARS = {int: "N", float: "X"}


class Command(click.Command):
    """Its help has a heading for each group of flags."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        listed = [each for each in self.get_params(ctx) if isinstance(each, click.Option)]
        headings = list(dict.fromkeys(["Options", *map(_heading, listed)]))
        listed.sort(key=lambda each: headings.index(_heading(each)))
        for heading, group in groupby(listed, _heading):
            with formatter.section(heading):
                formatter.write_dl([row for each in group if (row := each.get_help_record(ctx))])


command = partial(click.command, cls=Command)


def flags(kind: type, without: Collection[str] = ()) -> Callable[[Any], Any]:
    """Give a command a flag for each option. Only those that were typed reach its `**given`."""

    def add(function: Any) -> Any:
        for name, option in reversed(options_of(kind).items()):
            if option.flag_of(name) and name not in without:
                function = click.option(name, cls=_Flag, declared=option)(function)
        return function

    return add


def _heading(flag: click.Option) -> str:
    return (isinstance(flag, _Flag) and flag.declared.group) or "Options"


class _Flag(click.Option):
    def __init__(self, names: list[str], declared: Option) -> None:
        self.declared, check, spelt = declared, declared.check, declared.flag_of(names[0])
        default = declared.shown or declared.default
        notes = [check.span] * (not check.choices)
        notes += [f"default: {default}"] * (default not in (None, (), False) or check.kind is int)
        note = "; ".join(each for each in notes if each and each != "default: None")
        text = declared.help.replace("`", "") + " Repeat for more." * (check.kind is list)
        super().__init__(
            [*names, f"{spelt}/--no-{spelt[2:]}" if declared.default is True else spelt],
            type=check.kind if check.kind in _METAVARS else None,
            is_flag=check.kind is bool or None,
            multiple=check.kind is list,
            default=None,
            metavar=declared.metavar or "|".join(check.choices) or _METAVARS.get(check.kind),
            help=f"{text}  [{note}]" if note else text,
            expose_value=False,
            callback=self._keep,
        )

    def _keep(self, context: click.Context, _: click.Parameter, value: Any) -> None:
        if value is None or value == ():
            return
        check = self.declared.check
        value = check.parse(value.strip().lower() if check.choices else value)
        if check.span:  # checked now, so that an error has the flag's own spelling
            check.read(self.opts[0], value)
        if self.name == "executor":
            from ..play.cluster import connect

            value = context.with_resource(connect(value))
        context.params[str(self.name)] = value
