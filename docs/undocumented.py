"""Keeps methods and properties in the API reference even if they have no docstring.

mkdocstrings' own setting for that would also show every attribute, public or not.
"""

import griffe


class ShowMethods(griffe.Extension):
    def on_class_members(self, *, cls, **_):
        for member in cls.members.values():
            if not member.is_alias and (member.is_function or "property" in member.labels):
                member.docstring = member.docstring or griffe.Docstring("", parent=member)
