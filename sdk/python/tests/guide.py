"""Runs the Python examples of the manual."""

import contextlib
import io
import re
from pathlib import Path

ROOT = Path(__file__).parents[3]
FENCE = re.compile(r"^```python ?(.*)\n((?s:.*?))^```\n(?:\n```text\n((?s:.*?))^```$)?", re.MULTILINE)


def run_examples(page, framework="", **names):
    """Runs those that need no framework, or this one, in order. A `text` block after one is what it must print."""
    examples = [example for example in FENCE.finditer((ROOT / page).read_text()) if example[1] in ("", framework)]
    names["__name__"] = "__main__"
    for example in examples:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            exec(compile(example[2], page, "exec"), names)
        assert example[3] in (None, printed.getvalue())
    return examples
