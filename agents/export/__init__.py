"""Agents for games that are not in Python: as an npm package, a C library or ONNX."""
