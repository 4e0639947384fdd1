"""The comparison of a surface with its record."""

import tempfile
import unittest
from pathlib import Path

from surface import compare


class Record(unittest.TestCase):
    def setUp(self):
        self.record = Path(self.enterContext(tempfile.TemporaryDirectory())) / "part.txt"
        self.record.write_text("a = 1\nb = 2\n")

    def test_an_addition_fails_until_it_is_recorded(self):
        facts = {"a = 1", "b = 2", "c = 3"}
        (fault,) = compare(self.record, facts, may_add=False)
        self.assertRegex(fault, r"\./dev surface.*\n    c = 3$")
        self.assertEqual(compare(self.record, facts, may_add=True), [])
        self.assertEqual(compare(self.record, facts, may_add=False), [])

    def test_recording_does_not_excuse_a_change(self):
        for may_add in True, False:
            (fault,) = compare(self.record, {"a = 1", "b = 3"}, may_add)
            self.assertRegex(fault, r"removed or changed.*\n    b = 2$")
