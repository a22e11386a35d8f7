"""Lists the skipped tests in a JUnit report of CTest, one a line: the test, and then the reason.

CTest counts only the tests that skip as a whole. This also finds the skips inside a test that
passed: those of pytest, and of a GoogleTest program that runs under MPI or in the NFS lab.
"""

import re
import sys
from collections.abc import Iterator
from xml.etree import ElementTree

PYTEST = re.compile(r"^SKIPPED \[(\d+)\] \S+ (.*)$", re.MULTILINE)
# Only the line that ends a test has its time. The list at the end of the output repeats the names.
GOOGLETEST = re.compile(
    r"^\[ RUN      \] (\S+)\n((?:(?!\[ RUN ).*\n)*?)\[  SKIPPED \] \1\b.* \(\d+ ms\)$", re.MULTILINE
)
SCRIPT = re.compile(r"^skipped: (.*)$", re.MULTILINE)
TERMINAL_CODES = re.compile(r"\r|(\x1b|\[NON-XML-CHAR-0x1B\])\[[0-9;]*m")


def reasons_in(output: str) -> Iterator[str]:
    output = TERMINAL_CODES.sub("", output)
    for count, reason in PYTEST.findall(output):
        yield from [reason] * int(count)
    for name, printed in GOOGLETEST.findall(output):
        yield " ".join(printed.rpartition(": Skipped\n")[2].split()) or name
    yield from SCRIPT.findall(output)


def skips_in(report: str) -> Iterator[str]:
    for test in ElementTree.parse(report).iter("testcase"):
        reasons = list(reasons_in(test.findtext("system-out", "")))
        if not reasons and test.get("status") in ("notrun", "disabled"):
            reasons = ["it did not run"]
        for reason in reasons:
            yield f"{test.get('name')}: {reason}"


if __name__ == "__main__":
    for skip in skips_in(sys.argv[1]):
        print(skip)
