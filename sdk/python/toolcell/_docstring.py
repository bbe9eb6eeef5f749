"""Takes the descriptions of a function's parameters out of its docstring."""

import re
from collections.abc import Collection

# An entry is one line, and those after it that are indented further.
_MORE = r"(?:\n(?P=indent)[ \t]+\S.*)*"
_SPHINX_ENTRY = re.compile(rf"^(?P<indent> *):param (?:[^:\n]* )?(?P<name>\w+):(?P<text>.*{_MORE})\n?", re.MULTILINE)
_GOOGLE_ENTRY = re.compile(rf"^(?P<indent> +)(?P<name>\w+)(?: \(.*?\))?:(?P<text>.*{_MORE})\n?", re.MULTILINE)
_NUMPY_ENTRY = re.compile(rf"^(?P<indent>)(?P<name>\w+)(?: ?:.*)?$(?P<text>{_MORE})\n?", re.MULTILINE)

_GOOGLE_SECTION = re.compile(r"^(?P<head>(?:Args|Arguments|Parameters):\n)(?P<body>(?: .*\n|\n)+)", re.MULTILINE)
_NUMPY_SECTION = re.compile(r"^(?P<head>Parameters\n-+\n)(?P<body>(?:(?!.*\n-+\n).*\n)+)", re.MULTILINE)


def split_docstring(docstring: str, parameters: Collection[str]) -> tuple[str, dict[str, str]]:
    """Returns the rest of the text, and what it says of each parameter in Google's, NumPy's or Sphinx's style."""
    descriptions = {}

    def take_entry(entry: re.Match[str]) -> str:
        if entry["name"] not in parameters:
            return entry[0]
        descriptions[entry["name"]] = " ".join(entry["text"].split())
        return ""

    def take_section(section: re.Match[str]) -> str:
        entry = _GOOGLE_ENTRY if section.re is _GOOGLE_SECTION else _NUMPY_ENTRY
        left = entry.sub(take_entry, section["body"])
        return section["head"] + left if left.strip() else ""

    text = _SPHINX_ENTRY.sub(take_entry, docstring + "\n")
    text = _NUMPY_SECTION.sub(take_section, _GOOGLE_SECTION.sub(take_section, text))
    return text.strip(), descriptions
