"""Gives the methods of an estimator to what lacks them, and the peers the encoders that frames need."""

from pathlib import Path
from typing import Any, Self

import numpy as np

from comparison.peers import import_faiss
from comparison.workload import THREADS

K = 5


def one_hot(numbers: list[str], text: list[str]) -> Any:
    """For distances and linear models."""
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    return make_column_transformer(
        (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), numbers),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), text),
    )


def codes(numbers: list[str], text: list[str], *, fill_gaps: bool = False) -> Any:
    """The cheapest encoding that a tree can use."""
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.preprocessing import OrdinalEncoder

    return make_column_transformer(
        (SimpleImputer(strategy="median") if fill_gaps else "passthrough", numbers),
        (OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1), text),
    )


def filled_codes(numbers: list[str], text: list[str]) -> Any:
    return codes(numbers, text, fill_gaps=True)


class NearwoodIndex:
    def fit(self, X: Any, y: Any) -> Self:
        from nearwood import NeighborIndex

        self.index = NeighborIndex(X, n_jobs=THREADS)
        return self

    def kneighbors(self, X: Any) -> Any:
        return self.index.query(X, k=K)

    def radius_neighbors(self, X: Any, radius: float) -> Any:
        return self.index.query_radius(X, radius)

    def save(self, path: Path) -> None:
        self.index.save(path)


class FaissIndex:
    def __init__(self) -> None:
        self.faiss = import_faiss()

    def fit(self, X: Any, y: Any) -> Self:
        self.index = self.faiss.IndexFlatL2(X.shape[1])
        self.index.add(X)
        return self

    def kneighbors(self, X: Any) -> Any:
        return self.index.search(X, K)


class OnnxRuntime:
    """Runs a scikit-learn estimator, on arrays."""

    def __init__(self, estimator: Any) -> None:
        import onnxruntime
        import skl2onnx

        self.estimator, self.runtime, self.convert = estimator, onnxruntime, skl2onnx.to_onnx

    def fit(self, X: Any, y: Any) -> Self:
        self.estimator.fit(X, y)
        # ZipMap would build a dict of probabilities for each row.
        graph_options = {"zipmap": False} if hasattr(self.estimator, "classes_") else None
        graph = self.convert(self.estimator, X[:1].astype(np.float32), options=graph_options)
        options = self.runtime.SessionOptions()
        options.intra_op_num_threads = THREADS
        self.session = self.runtime.InferenceSession(graph.SerializeToString(), options)
        self.outputs = [output.name for output in self.session.get_outputs()]
        return self

    def predict(self, X: Any) -> Any:
        return self.session.run(self.outputs[:1], {"X": X.astype(np.float32)})[0]

    def predict_proba(self, X: Any) -> Any:
        return self.session.run(self.outputs[1:], {"X": X.astype(np.float32)})[0]


class Shap:
    """Explains a scikit-learn tree or forest."""

    def __init__(self, estimator: Any) -> None:
        from shap import TreeExplainer

        self.estimator, self.make_explainer = estimator, TreeExplainer

    def fit(self, X: Any, y: Any) -> Self:
        self.explainer = self.make_explainer(self.estimator.fit(X, y), feature_perturbation="tree_path_dependent")
        return self

    def contributions(self, X: Any) -> Any:
        return self.explainer.shap_values(X, check_additivity=False)

    explain = contributions
