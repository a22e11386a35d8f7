"""KERNKEEP_SERVE and kernkeep.serve."""

import os
import shutil
import sys

import kernkeep as kk
import pytest

LOADED = "print(sorted(set(sys.modules) & {'_kernkeep_serve', 'kernkeep', 'numpy', 'numba'}))"


def test_starting_python_imports_nothing_or_only_the_hook(project):
    project.write(f"import sys; {LOADED}", prelude="")
    assert project.fresh(KERNKEEP_SERVE="") == "[]"
    assert project.fresh(KERNKEEP_SERVE="all") == "['_kernkeep_serve']"


def test_a_program_is_served_unchanged_and_imports_no_more_for_it(project):
    project.write("""
        print(njit(lambda x: x + 1)(1), type(numba.__loader__).__name__)
        print(set(sys.modules) & {"dask", "xarray", "pandas", "triton", "kernkeep._dask"})
    """)
    assert project.fresh() == project.fresh() == "2 SourceFileLoader\nset()"
    assert [event["event"] for event in project.events()] == ["compile", "hit"]


@pytest.mark.parametrize("value", ["Numba", " 'numba' ", "numba,", "numba, all", '"ALL"\r'])
def test_the_variable_is_read_as_people_type_it(value, monkeypatch):
    import _kernkeep_serve

    monkeypatch.setenv("KERNKEEP_SERVE", value)
    assert "numba" in _kernkeep_serve.named_in_environment()


def test_a_wrong_name_is_an_error_where_a_jit_is_imported(project):
    project.write("print('started'); import numba", prelude="")
    done = project.call(sys.executable, "main.py", KERNKEEP_SERVE="nmuba")
    assert done.stdout == "started\n"
    assert "ValueError: KERNKEEP_SERVE names 'nmuba'" in done.stderr.splitlines()[-1]
    with pytest.raises(ValueError, match="'cython'"):
        kk.serve("cython")
    assert "KERNKEEP_SERVE" not in os.environ


def test_serve_reaches_child_processes(project):
    project.write("""
        import kernkeep
        kernkeep.serve("numba")
        print(njit(lambda: 1)(), os.environ["KERNKEEP_SERVE"])
    """)
    assert project.run(KERNKEEP_SERVE="") == "1 numba"
    assert project.compiled() == ["<lambda>"]


def test_a_library_serves_only_its_own_functions(project):
    project.write(
        """
        import lib, library
        @njit(cache=True)
        def users(x): return lib.ours(x) + 1
        print(users(1), library.theirs(), len(users.stats.cache_hits), os.environ["KERNKEEP_SERVE"])
        """,
        lib="""
        import kernkeep
        kernkeep.serve("numba", packages=["lib"])
        @njit(cache=True)
        def ours(x): return 2 * x
        """,
        library="@njit\ndef theirs(): return 5",
    )
    assert project.run(KERNKEEP_SERVE="") == "3 5 0"
    assert project.compiled() == ["ours"]
    assert project.run(KERNKEEP_SERVE="") == "3 5 1"


def test_code_from_before_serving_or_from_numbas_cache_is_not_stored_in_a_caller(project):
    project.write(
        """
        import kernkeep, other
        K = 1
        @njit
        def early(): return K
        early()
        K = 2
        kernkeep.serve("numba", packages=["__main__"])
        @njit
        def caller(): return early()
        late = njit(cache=True)(other.late)
        @njit
        def of_cached(): return late()
        print(caller(), of_cached())
        """,
        other="def late(): return 7",
    )
    assert project.run(KERNKEEP_SERVE="") == "1 7"
    assert list(project.uncached()) == ["caller"]
    shutil.rmtree(project.cache)
    assert project.run(KERNKEEP_SERVE="") == "1 7"
    reasons = {event["reason"] for event in project.uncached().values()}
    assert reasons == {"uses code that kernkeep did not see compiled"}
    assert not list(project.cache.glob("*/of_cached*"))


def test_it_steps_aside_from_a_numba_whose_hooks_differ(project):
    project.write("""
        import kernkeep, warnings
        from numba.core import base, dispatcher
        lower = base.BaseContext.get_getattr
        base.BaseContext.get_getattr = lambda self, typ, name: lower(self, typ, name)
        before = dict(vars(dispatcher._FunctionCompiler))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            kernkeep.serve("numba")
            kernkeep.serve("numba")
        assert dict(vars(dispatcher._FunctionCompiler)) == before
        print(njit(lambda x: x.real)(2), *[warning.message for warning in caught], sep="\\n")
    """)
    result, warning = project.run(KERNKEEP_SERVE="").splitlines()
    assert result == "2"
    assert "cannot serve numba" in warning
    assert "get_getattr" in warning
    assert not project.events()
