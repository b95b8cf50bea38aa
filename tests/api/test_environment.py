"""Environment variables, `show_config`, and what importing costs."""

import json
from importlib.metadata import version

import pytest

import nearwood as nw
from api_support import run_python

LEVELS = ["portable", "avx2", "avx512"]


def config(**environment):
    return json.loads(
        run_python("import json, nearwood; print(json.dumps(nearwood.show_config(mode='dicts')))", **environment)
    )


def test_show_config(capsys):
    values = nw.show_config(mode="dicts")
    assert values.keys() == {"version", "threads", "simd"}
    assert values["version"] == nw.__version__ == version("nearwood")
    assert capsys.readouterr().out == ""

    assert nw.show_config() is None
    printed = capsys.readouterr().out
    assert all(str(value) in printed for value in values.values())


@pytest.mark.parametrize("cap", LEVELS)
def test_nearwood_simd_caps_the_instruction_set(cap):
    assert config(NEARWOOD_SIMD=cap)["simd"] == min(cap, config()["simd"], key=LEVELS.index)


def test_an_unknown_instruction_set_is_refused():
    code = """
        try:
            import nearwood
            nearwood.show_config()
        except ValueError as error:
            print(error)
    """
    assert "NEARWOOD_SIMD" in run_python(code, NEARWOOD_SIMD="mmx")


def test_every_instruction_set_gives_the_same_bits():
    code = """
        import hashlib
        import numpy as np
        import nearwood as nw

        X, Q = np.split(np.random.default_rng(0).normal(size=(3070, 19)), [3001])
        for metric, p in [("euclidean", None), ("manhattan", None), ("cosine", None), ("minkowski", 3)]:
            results = [nw.pairwise_distances(Q, X[:333], metric=metric, p=p)]
            for algorithm in ["brute", "kd_tree"]:
                results += nw.NeighborIndex(X, metric=metric, p=p, algorithm=algorithm).query(Q, 10)
            print(metric, hashlib.sha256(b"".join(result.tobytes() for result in results)).hexdigest())
    """
    portable, *others = (run_python(code, NEARWOOD_SIMD=level) for level in LEVELS)
    assert others == [portable, portable]


def test_omp_num_threads_only_caps_the_default():
    assert config(OMP_NUM_THREADS="1")["threads"] == 1
    assert config(OMP_NUM_THREADS="100000")["threads"] == config()["threads"]


def test_distances_and_search_import_no_heavy_library():
    code = """
        import sys
        import nearwood as nw

        nw.NeighborIndex([[0, "a"], [1, "b"]]).query([[0, "a"]], 1)
        nw.pairwise_distances([[0], [1]])
        print(sorted({"sklearn", "scipy", "pandas", "polars", "pyarrow"} & sys.modules.keys()))
    """
    assert run_python(code) == "[]"


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_one_frame_library_is_enough(library):
    code = f"""
        import sys
        from datetime import datetime

        sys.modules.update(dict.fromkeys({{"pandas", "polars", "pyarrow"}} - {{"{library}"}}))
        from {library} import DataFrame
        import nearwood as nw

        X = DataFrame({{"n": [1, None], "job": ["a", "b"], "flag": [True, None], "day": [datetime(2024, 1, 1), None]}})
        print(nw.KNNClassifier(1).fit(X, X["job"]).predict(X).tolist())
    """
    assert run_python(code) == "['a', 'b']"


def test_lazy_names_behave_like_ordinary_ones():
    assert "KNNClassifier" in dir(nw)
    assert all(hasattr(nw, name) for name in nw.__all__)
    assert not hasattr(nw, "KNNClasifier")
