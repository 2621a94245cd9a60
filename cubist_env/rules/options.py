"""`Rules`: the rulings that a game may change.

An option is declared here alone. The flags, the stored files, the table's pages and the manual's
table follow from it, and kernels find its value's place among `values` in a field of `Cards`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, NamedTuple

from ..arguments import flag, one_of
from ..errors import CubistError
from ..messages import quote, suggest


class Option(NamedTuple):
    name: str
    values: tuple[Any, ...]  # the first is the default
    help: str
    effect: str  # what a value other than the default does, in a few words
    kernel_field: str

    def checked(self, value: Any) -> Any:
        if isinstance(self.values[0], bool):
            return flag(self.name, value)
        return self.values[self.spellings.index(one_of(self.name, value, self.spellings))]

    @property
    def spellings(self) -> list[str]:
        """The values as they are typed."""
        return [str(value).lower() for value in self.values]


def _option(*values: Any, **words: str) -> Any:
    return field(default=values[0], metadata={"values": values, **words})


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The rule options of a game. `Rules()` is the published game. It is frozen and hashable.

    Attributes:
        neighbours: `"all"` if a die on the table must suit every column that it touches, or
            `"any"` if one is enough.
        mirrors: Whether a mirror image counts as a card's shape.
    """

    neighbours: str = _option(
        "all",
        "any",
        help="Must a die on the table suit all the columns that it touches, or any one?",
        effect="one suitable neighbour is enough",
        kernel_field="any_neighbour",
    )
    mirrors: bool = _option(
        False,
        True,
        help="Does a mirror image count as a card's shape?",
        effect="mirror images count",
        kernel_field="mirrors",
    )

    def __post_init__(self) -> None:
        vars(self).update({name: OPTIONS[name].checked(vars(self)[name]) for name in vars(self)})

    def to_dict(self) -> dict[str, Any]:
        """The options by name, as files hold them. `Rules(**options)` reads them back."""
        return {name: vars(self)[name] for name in ALWAYS_WRITTEN} | changed_options(self)


OPTIONS = {each.name: Option(each.name, **each.metadata) for each in fields(Rules)}
# Later options are written only where they are changed, so that stored games keep their text.
ALWAYS_WRITTEN = ("neighbours", "mirrors")
PUBLISHED = Rules()


def changed_options(rules: Rules) -> dict[str, Any]:
    return {name: value for name, value in vars(rules).items() if value != OPTIONS[name].values[0]}


def as_rules(rules: Any, neighbours: Any = "all", mirrors: Any = False) -> Rules:
    """The rules in force: `rules`, with any change that the two short arguments ask for."""
    if isinstance(rules, Mapping):
        rules = Rules(**{one_of("a rule option", name, OPTIONS): rules[name] for name in rules})
    if not isinstance(rules, Rules | None):
        raise CubistError(f"rules must be like Rules(mirrors=True), not {quote(rules)}")
    if type(neighbours) is str and neighbours == "all" and mirrors is False:
        return rules or PUBLISHED
    changes = changed_options(Rules(neighbours=neighbours, mirrors=mirrors))
    return replace(rules or PUBLISHED, **changes)


def parse_options(texts: Iterable[str]) -> dict[str, Any]:
    """Options as they are typed: `mirrors=true`."""
    found = {}
    for text in texts:
        name, equals, value = (part.strip() for part in text.lower().partition("="))
        if not equals:
            raise CubistError(f"a rule is NAME=VALUE, not {quote(text)}{suggest(name, OPTIONS)}")
        option = OPTIONS[one_of("a rule option", name, OPTIONS)]
        found[name] = option.values[option.spellings.index(one_of(name, value, option.spellings))]
    return found


def name_options(rules: Rules) -> list[str]:
    """The changed options, for a heading: `neighbours any`, `mirrors`."""
    changed = changed_options(rules).items()
    return [name if value is True else f"{name} {value}" for name, value in changed]
