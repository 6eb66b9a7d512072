"""Compile each graph's text into the file beside it."""

from pathlib import Path

from edged.identity.graphs import MODELS, parse_graph

for model in MODELS:
    Path(__file__).with_name(f"{model}.onnx").write_bytes(parse_graph(model).SerializeToString())
