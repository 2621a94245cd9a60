"""The optional parts of the install."""

from importlib.util import find_spec

from cubist_env import CubistError

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard"),
    "web": ("fastapi", "uvicorn"),
    "cluster": ("distributed",),
    "export": ("onnx", "onnxruntime", "ziglang"),
    "llm": ("openai",),
    "openspiel": ("pyspiel",),
    "bench": ("pyspiel", "pgx", "pygame"),
}


class MissingExtra(CubistError, ImportError):
    """A feature needs packages that the base install leaves out."""


def require(extra: str) -> None:
    """Name the extra to install if any of its packages is missing. Imports none of them."""
    missing = [module for module in _MODULES[extra] if find_spec(module) is None]
    if missing:
        raise MissingExtra(
            f"this needs the extra cubist-env[{extra}] (missing: {', '.join(missing)}); "
            f'in a clone of the project, run: pip install ".[{extra}]"'
        )
