"""Ways to spoil a sample: as bytes, as a tree of JSON or TOML values, and as tensors."""

import copy
import json
import re
from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np

VALUES = [
    *(None, True, False, [], {}, [[]], [None], {"": None}, [1] * 100, [[1, 2, 3, 4, 5, 6]] * 8),
    *(-1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 20, 50, 64, 127, 128, 255, 256, 2_000_000, -129),
    *(2**31, 2**63, -(2**63), 2**64, 10**400, 0.5, 1.0, -0.0, 1e308, float("inf"), float("nan")),
    *(
        "",
        " ",
        "\0",
        "\n",
        "A",
        "b",
        "0,0",
        "3,3",
        "-1,-1",
        "4444",
        "1.1",
        "....",
        "end",
        "a" * 300,
    ),
    *("standard", "any", "move", "adjust", "copy", "{0}", "%s", "<b>", "=1", "../x", "\x1b[2J"),
    *("\ud800", "İ", "ß", "²", "٣", "１", "\u2028", "\u202e", "\U0001f3b2"),
]
SCRAPS = [
    *(b"\0", b"\xff", b"\xef\xbb\xbf", b"\xff\xfe", b"\r", b"\n", b"\r\n", b"\t", b"\xc2\xa0"),
    *(b'"', b"'", b'"""', b"\\", b"\\u", b"\\ud800", b",", b":", b"=", b"#", b".", b"-", b"+"),
    *(b"[", b"]", b"{", b"}", b"[" * 2000, b'{"a":' * 2000, b"a." * 2000, b"9" * 5000, b"1e999"),
    *(b"null", b"NaN", b"inf", b"true", b"0x10", b"1979-05-27", b"07:32:00", "²٣İ".encode()),
]
NUMBERS = [0, -1, 1e-45, 999_999, -999_999, 1e6, 3e38, np.inf, np.nan]


def few(random: Random) -> range:
    """Mostly one or two changes, which a reader may well accept."""
    return range(1 + int(random.expovariate(0.8)))


def spoil_bytes(data: bytes, random: Random, within: int | None = None) -> bytes:
    for _ in few(random):
        start = random.randint(0, min(len(data), within or len(data)))
        stop = start + int(random.expovariate(0.2))
        head, part, tail = data[:start], data[start:stop], data[stop:]
        match random.randrange(8):
            case 0:
                data = head + tail
            case 1:
                data = head + part * random.choice((2, 3, 1000)) + tail
            case 2:
                data = head + random.randbytes(len(part)) + tail
            case 3:
                data = head + random.choice(SCRAPS) + random.choice((part, b"")) + tail
            case 4:
                data = head + part.swapcase() + tail
            case 5:
                data = head if random.random() < 0.3 else head + b" " + part + tail
            case 6:
                word = random.choice(SCRAPS) if random.random() < 0.5 else b"%d" % len(part)
                data = head + re.sub(rb"\d+", word.replace(b"\\", b"\\\\"), part + tail, count=1)
            case 7:
                encoding = random.choice(("utf-8-sig", "utf-16", "utf-16-be", "utf-32"))
                data = data.decode("latin-1").encode(encoding)
    return data


def _places(tree: Any) -> Iterator[tuple[Any, Any]]:
    """Every value's container and key."""
    if isinstance(tree, dict | list):
        for key in tree if isinstance(tree, dict) else range(len(tree)):
            yield tree, key
            yield from _places(tree[key])


def spoil_tree(tree: Any, other: Any, random: Random) -> Any:
    """Change a copy of `tree`, sometimes with parts of `other`."""
    root = [copy.deepcopy(tree)]
    for _ in few(random):
        places = list(_places(root))
        (parent, key), (elsewhere, spot) = random.choice(places), random.choice(places)
        value = parent[key]
        match random.randrange(10):
            case 0 | 1:
                parent[key] = copy.deepcopy(random.choice(VALUES))
            case 2 if parent is not root:
                del parent[key]
            case 3 if isinstance(parent, dict):
                parent[str(_nudged(key, random))] = parent.pop(key)
            case 4 if isinstance(value, list) and value:
                value.insert(0, copy.deepcopy(random.choice(value)))
            case 5:  # the same field of another sample
                alike = [box[name] for box, name in _places([other]) if name == key]
                parent[key] = copy.deepcopy(random.choice(alike or [elsewhere[spot]]))
            case 6 if isinstance(parent, list) and parent is not root:  # a card or a die moves
                lists = [box[name] for box, name in places if isinstance(box[name], list)]
                fit = [each for each in lists if all(type(x) is type(value) for x in each)]
                random.choice(fit or lists).append(copy.deepcopy(parent.pop(key)))
            case _:
                parent[key] = _nudged(value, random)
    return root[0]


def _nudged(value: Any, random: Random) -> Any:
    """A near miss."""
    if isinstance(value, bool):
        return not value
    if isinstance(value, int):
        return value + random.choice((-2, -1, 1, 2))
    if isinstance(value, str) and value:
        at = random.randrange(len(value))
        return value[:at] + random.choice([*"01234.,- ", "", value[at].upper()]) + value[at + 1 :]
    if isinstance(value, list):
        return random.choice((value[::-1], value[1:], [*value, random.randint(1, 6)]))
    if isinstance(value, dict):
        return value | {f"{random.randint(0, 3)},{random.randint(0, 3)}": [random.randint(1, 6)]}
    bid = {"player": random.randrange(4), "value": random.randint(1, 6), "ready": True}
    lifted = {"slot": random.randrange(4), "value": 1, "room": "B", "cell": "-1,3"}
    return random.choice((bid, lifted, {"slot": random.randrange(4)}, 0))


def as_json(tree: Any) -> bytes:
    # A parser meets infinity as a number that is too large, since JSON has no word for it.
    return json.dumps(tree).replace("Infinity", "1e999").encode()


def as_toml(tree: Any, top: bool = True) -> str:
    """Any tree at all, which a TOML library would refuse to write."""
    if isinstance(tree, dict):
        pairs = [f"{json.dumps(key)} = {as_toml(value, False)}" for key, value in tree.items()]
        return "\n".join(pairs) if top else "{" + ", ".join(pairs) + "}"
    if isinstance(tree, list):
        return "[" + ", ".join(as_toml(value, False) for value in tree) + "]"
    if tree is None:
        return "1979-05-27"
    return repr(tree) if isinstance(tree, float) else json.dumps(tree, ensure_ascii=False)


def spoil_tensors(tensors: dict[str, Any], random: Random) -> dict[str, Any]:
    tensors = {name: tensor.copy() for name, tensor in sorted(tensors.items())}
    for _ in few(random):
        name = random.choice(list(tensors))
        tensor = tensors[name]
        match random.randrange(8):
            case 0 if tensor.size and tensor.dtype == np.float32:
                tensor.flat[random.randrange(tensor.size)] = random.choice(NUMBERS)
            case 1:  # large enough that the sums overflow
                for each in random.sample(list(tensors), random.randint(1, len(tensors))):
                    signs = np.where(tensors[each] < 0, -1, 1)
                    tensors[each] = (signs * random.choice((0, 999_999))).astype(np.float32)
            case 2:
                tensors[name] = (tensor > 0).astype(random.choice(("f2", "f8", "i4", "u1", "?")))
            case 3:
                shapes = [(), (0,), (1,), (tensor.size,), tensor.shape[::-1], (*tensor.shape, 1)]
                tensors[name] = np.zeros(random.choice(shapes), np.float32)
            case 4:
                tensors[str(_nudged(name, random))] = tensors.pop(name)
            case 5:
                tensors[random.choice(("critic", "layers.9.bias", "layers.critic", ""))] = tensor
            case _:
                _resize_layer(tensors, random)
    return {name: np.ascontiguousarray(tensor) for name, tensor in tensors.items()}


def _resize_layer(tensors: dict[str, Any], random: Random) -> None:
    """Give a layer another width, and the next one inputs to match."""
    layer, width = random.randrange(4), random.choice((0, 1, 2, 15, 63, 64, 65, 1023, 1024, 1025))
    weight, bias, following = (
        f"layers.{layer}.weight",
        f"layers.{layer}.bias",
        f"layers.{layer + 1}.weight",
    )
    if all(name in tensors and tensors[name].ndim == 2 for name in (weight, following)):
        tensors[bias] = np.zeros(width, np.float32)
        tensors[weight] = np.resize(tensors[weight], (width, tensors[weight].shape[1]))
        tensors[following] = np.resize(tensors[following], (len(tensors[following]), width))
