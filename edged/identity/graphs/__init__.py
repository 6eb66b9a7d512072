"""The scoring graphs, one for each model.

Each is written in ONNX's text form, and shipped compiled beside it, so that the daemon starts without the
`onnx` package. They hold nobody's data. After an edit, run `python -m edged.identity.graphs`.
"""

from functools import cache
from importlib import resources
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import onnx

    from edged.models.runtime import Session

MODELS = ("visit", "shared", "per_person")


def parse_graph(model: str) -> "onnx.ModelProto":
    """Compile a graph from its text."""
    import onnx.inliner
    import onnx.parser

    text = (resources.files(__name__) / f"{model}.txt").read_text(encoding="utf-8")
    return onnx.inliner.inline_local_functions(onnx.parser.parse_model(text))


@cache
def open_graph(model: str) -> "Session":
    """Open a shipped graph, once."""
    from edged.models.runtime import open_session

    return open_session((resources.files(__name__) / f"{model}.onnx").read_bytes())
