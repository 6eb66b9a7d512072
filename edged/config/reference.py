"""Describes the keys to people and to editors, from the schema alone."""

import json
from collections.abc import Iterator
from typing import Any

from pydantic.fields import FieldInfo

from edged.config.loading import subsection
from edged.config.schema import Config, Section


def _spelled(value: object) -> str:
    if isinstance(value, tuple):
        return f"[{', '.join(map(_spelled, value))}]"
    return value if isinstance(value, str) else json.dumps(value)


def _yaml_lines(section: type[Section], indent: str) -> Iterator[str]:
    for key, field in section.model_fields.items():
        if inner := subsection(section, key):
            yield from [""] if not indent else []
            yield f"{indent}# {inner.__doc__}"
            yield f"{indent}{key}:"
            yield from _yaml_lines(inner, f"{indent}  ")
        elif field.examples:  # its default depends on the machine
            yield f"{indent}{f'# {key}: {field.examples[0]}':<36}  # {field.description}"
        else:
            yield f"{f'{indent}{key}: {_spelled(field.default)}':<36}  # {field.description}"


def commented_file() -> str:
    """Write a file that means the same as no file."""
    return "\n".join([f"# {Config.__doc__}", "", *_yaml_lines(Config, ""), ""])


def _leaves(section: type[Section], prefix: str = "") -> Iterator[tuple[str, FieldInfo]]:
    for key, field in section.model_fields.items():
        if inner := subsection(section, key):
            yield from _leaves(inner, f"{prefix}{key}.")
        else:
            yield prefix + key, field


def markdown_table() -> str:
    """Write the table of keys in docs/configuration.md."""
    rows = ["| key | default | meaning |", "|---|---|---|"]
    for key, field in _leaves(Config):
        default = "" if field.examples else f"`{_spelled(field.default)}`"
        rows.append(f"| `{key}` | {default} | {field.description} |")
    return "\n".join(rows)


def json_schema() -> dict[str, Any]:
    """Give the JSON Schema of the file."""
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Config.model_json_schema()}


if __name__ == "__main__":
    print(markdown_table())  # noqa: T201
