"""A user's torch module as an agent. It needs torch.

A run's folder holds no code. What makes its module is pickled into the data folder of the user who
trains it, and the weights hold only its label there. So a stranger's weights can run nothing.
"""

import copy
import pickle
import sys
from functools import partial
from pathlib import Path
from typing import Any, cast

import cloudpickle
import torch
from torch import nn

from cubist_env import CubistError, States
from cubist_env.checks import quote
from cubist_env.formats.files import write_atomic

from ..names import data_folder, parse_class
from ..networks.weights import Weights
from .classes import describe, find_object, with_options

_makers: dict[str, Any] = {}  # by label. Unpickling a class would rewrite the user's live one.


def maker_of(given: Any) -> Any:
    """A copy of a module, or a function that makes one, from either or from `file.py:Class`."""
    if isinstance(given, str):
        given = find_object(spec := parse_class(given))
        if not callable(given):
            raise CubistError(f"{spec}: {spec.member} is no torch module, nor a class of one")
        with_options(given, spec)  # which refuses those that it does not take
        given = partial(given, **spec.options()) if spec.options() else given
    return copy.deepcopy(given).cpu() if isinstance(given, nn.Module) else given


def _file_of(label: str) -> Path:
    # Pickled code is for one version of Python.
    return data_folder() / "networks" / f"{label}.{sys.implementation.cache_tag}.pickle"


def keep(label: str, maker: Any, path: list[str]) -> None:
    """`path` has the folders that it imports from."""
    data = pickle.dumps((path, cloudpickle.dumps(maker)))
    _file_of(label).parent.mkdir(parents=True, exist_ok=True)
    write_atomic(_file_of(label), data)
    _makers[label] = maker


def kept(label: str, advice: str) -> Any:
    if label not in _makers:
        if not _file_of(label).is_file():
            raise CubistError(
                f"the network {quote(label)} was not trained by this user with this Python, and "
                f"a run holds no code. If you trust its class, name it: {advice}"
            )
        try:
            path, data = pickle.loads(_file_of(label).read_bytes())
            sys.path += [folder for folder in path if folder not in sys.path]
            _makers[label] = pickle.loads(data)
        except Exception as error:
            cause = f"{_file_of(label)}: it cannot be loaded ({describe(error)})"
            raise CubistError(f"{cause}. Name the network's class: {advice}") from error
    return _makers[label]


def new_module(maker: Any) -> nn.Module:
    try:
        module = copy.deepcopy(maker) if isinstance(maker, nn.Module) else maker()
    except Exception as error:
        raise CubistError(f"making the network failed: {describe(error)}") from error
    has_both = all(callable(getattr(module, name, None)) for name in ("priors", "values"))
    if not (isinstance(module, nn.Module) and has_both):
        raise CubistError(
            "a network is a torch module with the methods priors(states) and values(states), "
            f"and {type(module).__name__} is not"
        )
    return module


def fill(module: nn.Module, weights: Weights, name: str) -> None:
    try:
        module.load_state_dict({key: torch.tensor(part) for key, part in weights.tensors.items()})
    except RuntimeError as error:
        cause = str(error).splitlines()[-1].strip()[:300]
        raise CubistError(f"{name}: its weights do not fit the network ({cause})") from None


def answer(module: nn.Module, method: str, states: States) -> Any:
    try:
        return getattr(module, method)(states)
    except Exception as error:
        raise CubistError(f"the network's {method} failed: {describe(error)}") from error


class Model:
    """A module as `search_with` takes it: on the processor, in eval mode and with no gradients."""

    def __init__(self, module: nn.Module) -> None:
        self.module = module.cpu().eval()

    @classmethod
    def of(cls, weights: Weights, name: str, named: str | None) -> "Model":
        advice = f"{name},network=FILE.py:CLASS"
        with torch.random.fork_rng([]):
            module = new_module(maker_of(named) if named else kept(weights.label, advice))
        fill(module, weights, name)
        return cls(module)

    def __getstate__(self) -> bytes:
        return cast(bytes, cloudpickle.dumps(self.module))  # so that any executor can send it

    def __setstate__(self, state: bytes) -> None:
        self.module = pickle.loads(state)

    @torch.no_grad()
    def priors(self, states: States) -> Any:
        return answer(self.module, "priors", states)

    @torch.no_grad()
    def values(self, states: States) -> Any:
        return answer(self.module, "values", states)
