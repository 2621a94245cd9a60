"""Which lines of a frozen list a newer list has lost. Only what a caller may pass can grow."""

import ast
import re

CONDITIONS = (
    "seed=0, deck=None, neighbours='all', mirrors=False, max_rounds=60, independent=False, "
    "move_time=10.0, start_time=30.0"
)
ENV_OPTIONS = (
    "seat=None, deck=None, neighbours='all', mirrors=False, reward='score', max_rounds=60, "
    "mask='sensible', move_features=False, on_illegal='forfeit', threads=1"
)
POLICY_OPTIONS = (
    "*, activation_fn, ortho_init, features_extractor_class, features_extractor_kwargs, "
    "share_features_extractor, normalize_images, optimizer_class, optimizer_kwargs"
)


def parameters(line):
    """Those that can be given by position, in order, and each one's default by name."""
    text = re.sub(r"<[^>]*>", "...", line[line.index("(") :]).replace("**conditions", CONDITIONS)
    if "MoveScorerPolicy(" in line or "CubistEnv(" in line or "Env(num_envs" in line:
        text = text.replace("**options", POLICY_OPTIONS if "Policy(" in line else ENV_OPTIONS)
    found = ast.parse(f"def f{text}: ...").body[0].args
    ordered = [each.arg for each in found.args]
    given = [None] * (len(ordered) - len(found.defaults)) + found.defaults + found.kw_defaults
    names = ordered + [each.arg for each in found.kwonlyargs]
    defaults = {name: part and ast.unparse(part) for name, part in zip(names, given, strict=True)}
    return ordered, defaults | {"*": found.vararg and "()", "**": found.kwarg and "{}"}


def still_takes(old, new):
    (was_ordered, was), (ordered, now) = parameters(old), parameters(new)
    kept = all(name in now and default in (None, now[name]) for name, default in was.items())
    optional = all(now[name] is not None for name in now.keys() - was.keys())
    return kept and optional and ordered[: len(was_ordered)] == was_ordered


def with_headings(lines):
    """An indented line, such as a flag, belongs to the last line that is not."""
    heading = ""
    for line in lines:
        heading = heading if line.startswith(" ") else line
        yield f"{heading}{line}" if line.startswith(" ") else line


def lost_lines(old, new):
    new = list(with_headings(new))
    signatures = {line.partition("(")[0]: line for line in new if re.match(r"[\w.]+\(", line)}

    def has_more_choices(line, grown):
        """A flag's choices, as in `a|b`, may grow at their end."""
        return re.fullmatch(re.sub(r"(\\\|\w+)(?=\\ |$)", r"\1(\\|\\w+)*", re.escape(line)), grown)

    def is_kept(line):
        if "|" in line and any(has_more_choices(line, grown) for grown in new):
            return True
        if line.endswith(" (required)") and line.replace("(required)", "= None") in new:
            return True
        grown = signatures.get(line.partition("(")[0])
        return line in new or (grown is not None and ("(" not in line or still_takes(line, grown)))

    return [line for line in with_headings(old) if not is_kept(line)]
