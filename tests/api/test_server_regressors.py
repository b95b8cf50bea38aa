"""The example service, with a regressor."""

import io
import json
import runpy
from pathlib import Path

import pytest

import nearwood as nw

SERVICE = Path(__file__).parents[2] / "examples" / "service.py"


@pytest.mark.parametrize("regressor", [nw.KNNRegressor, nw.TreeRegressor, nw.ForestRegressor])
def test_the_reply_is_the_model_s_value(regressor, tmp_path, monkeypatch):
    model = regressor().fit({"age": list(range(20, 80))}, [-age / 7 for age in range(20, 80)])
    model.save(tmp_path / "model.nearwood")
    monkeypatch.setenv("NEARWOOD_MODEL", str(tmp_path / "model.nearwood"))
    body, statuses = b'{"age": 61}', []
    request = {"REQUEST_METHOD": "POST", "CONTENT_LENGTH": str(len(body)), "wsgi.input": io.BytesIO(body)}
    (reply,) = runpy.run_path(str(SERVICE))["app"](request, lambda status, _: statuses.append(status))
    assert (statuses, json.loads(reply)) == (["200 OK"], {"value": model.predict({"age": [61]})[0]})
