"""Adjusts what the API reference reads from the source."""

import griffe


class Reference(griffe.Extension):
    def on_class_members(self, *, cls, **_):
        for member in cls.members.values():
            if member.is_alias:
                continue
            # mkdocstrings' setting for undocumented members would also show every attribute.
            if member.is_function or "property" in member.labels:
                member.docstring = member.docstring or griffe.Docstring("", parent=member)
            # These declare a dataclass's field, and take its default first.
            elif str(getattr(member, "value", "")).startswith(("_setting(", "_option(")):
                member.value = member.value.arguments[0]
