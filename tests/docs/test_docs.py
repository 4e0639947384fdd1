"""Checks the links of the README and the manual, and that the manual names every flag and metric."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
README = ROOT / "README.md"
PAGES = sorted((ROOT / "docs").glob("*.md"))


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """Those that GitHub gives the page's headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """The file and the anchor of each link that stays in the project."""
    for target in re.findall(r"\]\(([^):]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


class Docs(unittest.TestCase):
    def test_every_link_leads_somewhere(self):
        broken = [
            f"{page.name} -> {file.name}#{anchor}"
            for page in [README, *PAGES]
            for file, anchor in links(page)
            if not file.exists() or (anchor and anchor not in anchors(file))
        ]
        self.assertEqual(broken, [])

    def test_the_readme_lists_every_page(self):
        listed = {file for file, _ in links(README)}
        self.assertEqual([page.name for page in PAGES if page not in listed], [])

    def test_every_image_is_shown(self):
        shown = {file for page in [README, *PAGES] for file, _ in links(page)}
        images = (ROOT / "docs" / "images").glob("*.*")
        self.assertEqual([image.name for image in images if image not in shown], [])

    def test_every_flag_and_metric_is_named(self):
        record = ROOT / "tests" / "surface" / "record"
        flags = re.findall(r"--([\w-]+)", (record / "command-line.txt").read_text())
        metrics = re.findall(r"^(\w+) (?!by )", (record / "metrics.txt").read_text(), re.MULTILINE)
        named = set(re.findall(r"(?:`|--)(\w[\w-]*)", "".join(page.read_text() for page in PAGES)))
        self.assertEqual({*flags, *metrics} - named, set())
