"""Opening a saved MaskablePPO model in order to play it."""

import base64
import json
import os
import re
import sys
import zipfile
from typing import Any

from sb3_contrib import MaskablePPO

from cubist_env import CubistError
from cubist_env.checks import quote

from ..generators import Generators

# In place of what only training needs. A saved schedule is bytecode, which may crash another
# Python, and a saved seed would reseed the caller's generators.
_FOR_PLAY: dict[str, Any] = {
    **dict.fromkeys(("learning_rate", "lr_schedule", "clip_range"), 0.0),
    **{"clip_range_vf": None, "seed": None, "n_steps": 1, "n_envs": 1, "verbose": 0},
}


class _PlayingModel(MaskablePPO):
    def set_parameters(self, load_path_or_dict: Any, *_: Any, **__: Any) -> None:
        """Only the policy's, without the prefix that `torch.compile` gives their names."""
        saved = load_path_or_dict["policy"].items()
        self.policy.load_state_dict({name.replace("_orig_mod.", ""): part for name, part in saved})


def split_option(spec: str) -> tuple[str, str | None]:
    """The model's file, and that of `normalize=`."""
    path, *named = re.split(r"(?i),\s*normali[sz]e\s*=", spec, maxsplit=1)
    if os.path.isfile(spec):
        return spec, None
    before, _, option = path.rpartition(",")
    if os.path.isfile(before.strip()) and not os.path.isfile(path.strip()):
        raise CubistError(f"the one option of sb3: is normalize=FILE, not {quote(option)}")
    if named and not named[0].strip():
        raise CubistError("normalize= needs the file of a saved VecNormalize")
    return path.strip(), named[0].strip() if named else None


def open_model(path: str) -> MaskablePPO:
    if not (os.path.isfile(path) and zipfile.is_zipfile(path)):
        cause = "not a zip file as SB3 writes" if os.path.exists(path) else "no such file"
        raise CubistError(f"{path}: {cause}")
    try:
        if not (python := _python_needed(path)):
            with Generators().in_use():  # a new network draws its first weights
                return _PlayingModel.load(path, device="cpu", custom_objects=_FOR_PLAY)
    except Exception as error:  # a pickle can raise anything
        raise CubistError(f"{path}: not a MaskablePPO model ({quote(error)})") from None
    raise CubistError(
        f"{path}: its policy holds code that runs only under Python {python}. Play it there, or "
        "move the policy's own classes and functions to a module, and save it again."
    )


def _python_needed(path: str) -> str | None:
    """The version that saved it, if that is another and the policy's code is in the file."""
    with zipfile.ZipFile(path) as archive:
        data = json.loads(archive.read("data"))
        system = archive.read("system_info.txt") if "system_info.txt" in archive.namelist() else b""
    found = re.search(rb"Python: (\d+)\.(\d+)", system)
    if not found or tuple(map(int, found.groups())) == sys.version_info[:2]:
        return None
    pickles = [data[name].get(":serialized:", "") for name in ("policy_class", "policy_kwargs")]
    has_code = any(b"CodeType" in base64.b64decode(each) for each in pickles)
    return b".".join(found.groups()).decode() if has_code else None
