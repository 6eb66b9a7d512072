"""YAML as text, lists and mappings, with the line of each.

YAML's own guesses at types are left out, so `0123` and `no` stay as typed until the schema asks for a number
or a truth value. No message quotes the file, since any part of it may be a password.
"""

import re
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import yaml

MAX_BYTES = 128 * 1024  # a full file with comments takes 3 KiB
MAX_VALUES = 20_000  # counted with aliases expanded, since a few lines of them can stand for billions
MAX_DEPTH = 16  # a polygon's corner, the deepest value, lies at 5

_NULLS = ("", "~", "null", "Null", "NULL")
_HASH_FIRST = re.compile(r": +#\S")
_NO_BREAK_SPACE = re.compile(rb"^[ \w-]*:?\xc2\xa0", re.MULTILINE)
_QUOTE = "If a value holds any of : # * & ! % @ [ {, put it in quotes."

Location: TypeAlias = tuple[str | int, ...]


class DocumentError(Exception):
    """The file is not YAML that can be used."""

    def __init__(self, line: int | None, complaint: str) -> None:
        super().__init__(complaint)
        self.line = line


class _Loader(yaml.BaseLoader):
    """Reads `source: -` as the text that it looks like, and stops at runaway nesting."""

    depth = 0

    def check_block_entry(self) -> bool:
        return bool(self.allow_simple_key and super().check_block_entry())

    def check_plain(self) -> bool:
        return bool(self.peek() == "-" or super().check_plain())

    def fetch_flow_collection_start(self, TokenClass: Any) -> None:  # noqa: ANN401, N803
        _check_depth(self.flow_level, self.line + 1)
        super().fetch_flow_collection_start(TokenClass)

    def scan_flow_scalar(self, style: str) -> yaml.ScalarToken:
        try:
            return super().scan_flow_scalar(style)
        except (OverflowError, ValueError):  # an escape beyond Unicode, which PyYAML does not check
            raise DocumentError(
                self.line + 1, "not valid YAML. Use single quotes around a backslash."
            ) from None

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        line = event.start_mark.line + 1
        _check_depth(self.depth, line)
        tag = getattr(event, "tag", None)
        bare_anchor = isinstance(event, yaml.ScalarEvent) and event.anchor and not event.value
        if bare_anchor or (tag and not tag.startswith("tag:yaml.org,2002:")):
            raise DocumentError(line, f"a value cannot start with ! or &. {_QUOTE}")
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _check_depth(depth: int, line: int) -> None:
    if depth > MAX_DEPTH:
        raise DocumentError(
            line, f"values are nested more than {MAX_DEPTH} deep. Check brackets and aliases."
        )


@dataclass
class Document:
    """A parsed file. `lines` counts from 1."""

    data: Any = None
    lines: dict[Location, int] = field(default_factory=dict)
    _values: int = 0

    def line_of(self, location: Location) -> int | None:
        """Find the line of a value, or else of the nearest one that holds it."""
        while location and location not in self.lines:
            location = location[:-1]
        return self.lines.get(location)

    def read(self, node: yaml.Node, location: Location, depth: int = 0) -> Any:  # noqa: ANN401
        line = self.lines.setdefault(location, node.start_mark.line + 1)
        _check_depth(depth, line)
        self._values += 1
        if self._values > MAX_VALUES:
            raise DocumentError(
                line, f"there are more than {MAX_VALUES} values, counting aliases. Use fewer."
            )
        if isinstance(node, yaml.SequenceNode):
            return [self.read(item, (*location, i), depth + 1) for i, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, location, depth)
        return None if _is_plain(node, *_NULLS) else node.value

    def _mapping(self, node: yaml.MappingNode, location: Location, depth: int) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            line = key.start_mark.line + 1
            # In braces, a key with no value is the tail of a value that a comma cut in two.
            if not isinstance(key, yaml.ScalarNode) or (node.flow_style and _is_plain(value, "")):
                raise DocumentError(line, f"expected `key: value`. {_QUOTE}")
            if key.value == "<<":
                for parent in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    if not isinstance(inherited := self.read(parent, location, depth + 1), dict):
                        raise DocumentError(line, "<< must be followed by keys to merge.")
                    merged = inherited | merged
                continue
            if key.value == "password" and _is_followed_by_hash(key):
                raise DocumentError(line, f"a password that starts with # would be a comment. {_QUOTE}")
            place = (*location, key.value)
            if key.value in own:
                raise DocumentError(line, f"this key was given on line {self.lines[place]} too. Keep one.")
            self.lines[place] = line
            own[key.value] = self.read(value, place, depth + 1)
        return merged | own


def _is_followed_by_hash(key: yaml.Node) -> bool:
    mark: Any = key.end_mark
    return _HASH_FIRST.match(mark.buffer, mark.pointer) is not None


def _is_plain(node: yaml.Node, *texts: str) -> bool:
    return isinstance(node, yaml.ScalarNode) and node.style is None and node.value in texts


def parse(content: bytes) -> Document:
    """Read UTF-8, or UTF-16 with its byte-order mark."""
    if len(content) > MAX_BYTES:
        raise DocumentError(None, f"larger than {MAX_BYTES // 1024} KiB, so it is not a configuration file.")
    if pasted := _NO_BREAK_SPACE.search(content):
        line = content.count(b"\n", 0, pasted.start()) + 1
        raise DocumentError(
            line, "there is a no-break space, as web pages give. Type a plain space in its place."
        )
    try:
        root = yaml.compose(content, _Loader)
    except yaml.reader.ReaderError as error:
        line = content[: error.position].count(b"\n") + 1
        raise DocumentError(line, "this is not UTF-8 text. Save the file as UTF-8.") from None
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error) from None
    document = Document()
    if root is not None:
        document.data = document.read(root, ())
    return document


def _syntax_error(error: yaml.MarkedYAMLError) -> DocumentError:
    unfinished = (error.context or "").startswith(("while scanning a", "while parsing a flow"))
    mark = error.context_mark if unfinished else error.problem_mark
    line = mark.line + 1 if mark else None
    if "'\\t'" in (error.problem or ""):
        return DocumentError(line, "YAML does not allow a tab here. Use spaces.")
    if "single document" in (error.context or ""):
        return DocumentError(line, "a second YAML document starts here. Remove the ---.")
    return DocumentError(
        line, f"not valid YAML. Check the indentation and the space after each colon.\n{_QUOTE}"
    )
