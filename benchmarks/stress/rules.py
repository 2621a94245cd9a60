"""Rule options for the stress runs."""

from random import Random

from cubist_env import Rules
from cubist_env.rules.options import OPTIONS


def varied_rules(seed: int) -> Rules:
    """Each option is at its default half the time, or else at any other value."""
    random, options = Random(seed), {}
    for name, option in OPTIONS.items():
        others = [value for value in option.values if value != option.default]
        if random.random() < 0.5:
            options[name] = (
                random.choices(others, k=4) if option.is_by_seat else random.choice(others)
            )
    return Rules(**options)
