"""The deck of a command that names none."""

import typer


def shipped_by_default(context: typer.Context, option: typer.CallbackParam, name: str) -> str:
    """A default means the shipped deck, whatever files the current folder has."""
    source = context.get_parameter_source(option.name or "")
    return f"builtin:{name}" if source and source.name == "DEFAULT" else name
