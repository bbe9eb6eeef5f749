"""The manual's examples that need no framework. Each adapter's tests run its own."""

from guide import ROOT, run_examples


def test_the_examples_print_what_the_manual_says(monkeypatch):
    monkeypatch.chdir(ROOT)
    pages = ["README.md", "sdk/python/README.md", *(ROOT / "docs").glob("*.md")]
    assert sum(len(run_examples(page)) for page in pages) >= 4
