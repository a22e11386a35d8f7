"""Numba's own tests pass while served, on an empty cache and on the one that they filled.

The short form takes a fixed sample. KERNKEEP_TEST_NUMBA_SHARE=N takes at least one test in N.
"""

import json
import os

import pytest
from conftest import FULL

# With the share of each that the short form runs.
SUITES = {
    "test_dispatcher": 8,
    "test_extending": 10,
    "npyufunc.test_gufunc": 20,
    "npyufunc.test_ufuncbuilding": 12,
    "npyufunc.test_vectorize_decor": 19,
    "npyufunc.test_dufunc": 40,
    "test_parfors": 150,
}

RUNNER = """
    import json, re, unittest, zlib
    # These test the files of Numba's cache, run the rest again, and search the private list of the
    # modules that LLVM has compiled in this process.
    LEFT_OUT = re.compile(r"[cC]ach(e|ing)|TestParforsRunner|fastmath_check_works")

    def flatten(suite):
        for test in suite:
            yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]

    if __name__ == "__main__":
        tests = [
            test
            for test in flatten(unittest.defaultTestLoader.loadTestsFromName(sys.argv[1]))
            if zlib.crc32(test.id().encode()) % int(sys.argv[2]) == 0
            and not LEFT_OUT.search(test.id())
        ]
        result = unittest.TestSuite(tests).run(unittest.TestResult())
        failed = {test.id(): trace for test, trace in result.errors + result.failures}
        print("\\n" + json.dumps([result.testsRun - len(result.skipped), failed]))
"""


@pytest.mark.parametrize("suite", SUITES)
def test_numbas_own_tests_pass_cold_and_warm(project, suite):
    project.write(RUNNER)
    asked = int(os.environ.get("KERNKEEP_TEST_NUMBA_SHARE", 1 if FULL else SUITES[suite]))
    share = str(min(asked, SUITES[suite]))  # A smaller sample may store nothing.

    def run(**env):
        output = project.fresh(f"numba.tests.{suite}", share, SUBPROC_TEST="1", **env)
        return json.loads(output.splitlines()[-1])

    count, cold = run()
    stored = {event["key"] for event in project.events() if event["event"] == "compile"}
    _, warm = run()
    hits = {event["key"] for event in project.events() if event["event"] == "hit"}
    print(f"{count} tests stored {len(stored)} entries, and then used {len(hits)}")
    assert count > 0
    assert stored & hits
    if cold or warm:  # Some fail on this machine, or with this NumPy, whoever keeps the cache.
        _, unserved = run(KERNKEEP_SERVE="")
        assert not "\n".join(trace for name, trace in (cold | warm).items() if name not in unserved)
