"""Weights files: safetensors with a version stamp.

`input_scale` multiplies the inputs. `layers.N.weight` and `layers.N.bias` are dense layers, each
but the last followed by a ReLU. A policy's `critic` tensors are used only in training.
The kind "master" holds both networks, with `policy.` or `value.` before each name. The kind
"network" is the state dict of a user's own module.

Quantised weights have no `input_scale`. Each layer has an int16 `weight`, an int32 `bias` and an
int32 `shift`, as in quantised.py.
"""

import json
import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import safetensors.numpy

from cubist_env import CubistError, Rules
from cubist_env.checks import quote
from cubist_env.formats.files import read_bytes, write_atomic
from cubist_env.rules.options import OPTIONS, PUBLISHED

from ..names import NETWORK_LABEL
from .network import Network, pack_network
from .policy import BOUNDS, INPUTS
from .quantised import MAX_WIDTH, Layer, quantise
from .seat_features import SEAT
from .value import SEAT_FIELDS, SUMMARY, TOWER_LAYERS

FORMAT, FORMAT_0_2 = "cubist-weights/2", "cubist-weights/1"
ENV = "cubist_v0"
MAX_BYTES = 64_000_000

EVERY_RULE = "*"
KINDS = ("policy", "value", "master", "network")


def seen_in(rules: Rules) -> frozenset[str]:
    return frozenset(f"{name}={OPTIONS[name].spell(value)}" for name, value in vars(rules).items())


@dataclass(frozen=True)
class Weights:
    kind: str  # one of KINDS
    tensors: dict[str, Any]
    rules: frozenset[str] = seen_in(PUBLISHED)  # the options' values that training met
    label: str = ""  # of a user's own module

    def part(self, kind: str) -> "Weights":
        """The policy or the value network of master's weights. Other weights are one already."""
        if self.kind != "master":
            return self
        names = [name for name in self.tensors if name.startswith(f"{kind}.")]
        tensors = {name.partition(".")[2]: self.tensors[name] for name in names}
        return Weights(kind, tensors, self.rules)

    @property
    def is_quantised(self) -> bool:
        return self.kind != "network" and any(name.endswith(".shift") for name in self.tensors)

    def layers(self) -> list[Any]:
        """Each layer's weight and bias, with the input scale folded into the first, or `Layer`s."""
        if self.kind == "network":
            raise CubistError("a network of your own cannot be quantised or exported by Cubist")
        layers: list[Any] = []
        while f"{(name := f'layers.{len(layers)}')}.weight" in self.tensors:
            if self.is_quantised:
                layers.append(Layer(*(self.tensors[f"{name}.{part}"] for part in Layer._fields)))
                continue
            scale = 1 if layers else self.tensors["input_scale"]
            layers.append((self.tensors[f"{name}.weight"] * scale, self.tensors[f"{name}.bias"]))
        return layers

    def network(self) -> Network:
        return pack_network(self.layers())

    def quantised(self) -> "Weights":
        """The same networks in integers, without what only training uses."""
        if self.is_quantised:
            return self
        tensors: dict[str, Any] = {}
        for kind in ("policy", "value") if self.kind == "master" else (self.kind,):
            layers, prefix = self.part(kind).layers(), f"{kind}." * (self.kind == "master")
            bounds = BOUNDS if kind == "policy" else SEAT_FIELDS[layers[0][0].shape[1]].high
            for number, layer in enumerate(quantise(layers, bounds)):
                tensors |= {f"{prefix}layers.{number}.{k}": v for k, v in layer._asdict().items()}
        return replace(self, tensors=tensors)

    def save(self, path: str | os.PathLike[str]) -> None:
        stamp = {"format": FORMAT, "kind": self.kind, "env": ENV}
        stamp["rules"] = " ".join(sorted(self.rules))
        stamp |= {"network": self.label} if self.label else {}
        if len(data := stamped_bytes(stamp, self.tensors)) > MAX_BYTES:
            raise CubistError(
                f"{path}: these weights take {len(data):,} bytes, and the limit is {MAX_BYTES:,}"
            )
        write_atomic(path, data)

    @staticmethod
    def load(path: str | os.PathLike[str]) -> "Weights":
        stamp, tensors = read_stamped(path, [FORMAT, FORMAT_0_2])
        if stamp.get("env") != ENV:
            raise CubistError(f"{path}: the weights are for {quote(stamp.get('env'))}, not {ENV}")
        if stamp.get("kind") not in KINDS:
            kind = quote(stamp.get("kind"))
            raise CubistError(f"{path}: the kind {kind} is not {' or '.join(KINDS)}")
        weights = Weights(stamp["kind"], tensors, label=stamp.get("network", ""))
        if "rules" in stamp:
            weights = replace(weights, rules=frozenset(stamp["rules"].split()))
        if problem := weights.problem():
            raise CubistError(f"{path}: {problem}")
        return weights

    def problem(self) -> str | None:
        """Why kernels cannot be given these tensors, if they cannot."""
        if (self.label or self.kind == "network") and not NETWORK_LABEL.fullmatch(self.label):
            return f"the network's label {quote(self.label)} is not one that training gives"
        if self.kind == "network":
            faulty = (name for name, tensor in self.tensors.items() if np.isnan(tensor).any())
            return next((f"the tensor {quote(name)} holds NaN" for name in faulty), None)
        for name, tensor in self.tensors.items():
            if self.is_quantised:
                if tensor.dtype != (due := np.dtype("i2" if name.endswith("weight") else "i4")):
                    return f"the quantised tensor {quote(name)} must hold {due} numbers"
            elif tensor.dtype != np.float32 or not (np.abs(tensor) < 1e6).all():
                return f"the tensor {quote(name)} must hold float32 numbers of less than a million"
        if self.kind != "master":
            return self._misfit([SEAT.size] if self.kind == "value" else [INPUTS])
        for kind, inputs in (("policy", [INPUTS]), ("value", list(SEAT_FIELDS)[1:])):
            if problem := Weights._misfit(self.part(kind), inputs):
                return f"in the {kind} network, {problem}"
        extra = [name for name in self.tensors if not name.startswith(("policy.", "value."))]
        return f"the tensor {quote(extra[0])} is no part of either network" if extra else None

    def _misfit(self, sizes: list[int]) -> str | None:
        """`sizes` are the numbers of inputs that it may have."""
        given = self.tensors.get("layers.0.weight", np.zeros(2)).shape[-1:]
        is_value, inputs = (
            self.kind == "value",
            given[0] if given and given[0] in sizes else sizes[0],
        )
        shapes: dict[str, tuple[int, ...]] = {} if self.is_quantised else {"input_scale": (inputs,)}
        depth = max(
            sum(name.startswith("layers.") for name in self.tensors) // (3 - len(shapes)), 2
        )
        for layer in range(max(depth, TOWER_LAYERS + 2) if is_value else depth):
            found = self.tensors.get(f"layers.{layer}.bias", np.zeros(2)).size
            width = 1 if layer == depth - 1 else min(max(found, 2), MAX_WIDTH)
            ends_tower = is_value and layer == TOWER_LAYERS - 1
            width = SUMMARY if ends_tower else width
            shapes |= {f"layers.{layer}.weight": (width, inputs), f"layers.{layer}.bias": (width,)}
            shapes |= {f"layers.{layer}.shift": (1,)} if self.is_quantised else {}
            inputs = 2 * width if ends_tower else width
        for name, shape in shapes.items():
            if name not in self.tensors:
                return f"the tensor {name!r} is missing"
            if self.tensors[name].shape != shape:
                return f"the tensor {name!r} has the shape {self.tensors[name].shape}, not {shape}"
            shifts = range(-200, 201) if name == f"layers.{depth - 1}.shift" else range(32)
            if name.endswith("shift") and int(self.tensors[name][0]) not in shifts:
                return f"the tensor {name!r} must be from {shifts[0]} to {shifts[-1]}"
        extra = [name for name in self.tensors if name not in shapes and "critic" not in name]
        return f"the tensor {quote(extra[0])} is no part of the network" if extra else None


def stamped_bytes(stamp: dict[str, str], tensors: dict[str, Any]) -> bytes:
    """A safetensors file whose header is sorted: the library writes a stamp in a random order."""
    data = safetensors.numpy.save(tensors, stamp)
    header, end = _header(data)
    text = json.dumps(header, sort_keys=True, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + data[end:]


def _header(data: bytes) -> tuple[dict[str, Any], int]:
    end = 8 + int.from_bytes(data[:8], "little")
    return json.loads(data[8:end]), end


def read_stamped(
    path: str | os.PathLike[str], expected: list[str], limit: int = MAX_BYTES
) -> tuple[dict[str, str], Any]:
    """The stamp and the tensors of a safetensors file in one of our formats."""
    data = read_bytes(path, limit)
    if data.startswith(b"PK"):
        raise CubistError(
            f"{path}: this is a zip file, as SB3 and torch write, and opening one can run any "
            f"code in it. If it is a MaskablePPO model that you trust, name it as sb3:{path}"
        )
    try:
        tensors = safetensors.numpy.load(data)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
        cause = "is cut short or damaged" if data[8:9] == b"{" else "is not a safetensors file"
        raise CubistError(f"{path}: the file {cause} ({quote(str(error))})") from None
    stamp = _header(data)[0].get("__metadata__") or {}
    if stamp.get("format") not in expected:
        found = f"is {quote(stamp['format'])}" if "format" in stamp else "has no Cubist stamp"
        raise CubistError(f"{path}: the file {found}, and this release reads {expected[0]!r}")
    return stamp, tensors
