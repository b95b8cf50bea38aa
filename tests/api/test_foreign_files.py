"""A file that never was a model is not called damaged, and one that was is."""

import gzip
import json
import pickle
import tarfile
import zipfile

import joblib
import numpy as np
import pytest

import nearwood as nw
from model_file_support import assert_refused, pack

FOREIGN = "^(?!.*damaged).*not a nearwood model file"
CONTENTS = {
    "empty": b"",
    "csv": b"nearwood,job\n31,nurse\n",
    "json": json.dumps({"deps": {"nearwood": "0.1"}}, separators=(",", ":")).encode(),
    "right checksum by chance": bytes(4),
    "safetensors": pack({"metadata": {"format": "pt"}}),
    "safetensors without a checksum": len(b'{"__metadata__":{}}').to_bytes(8, "little") + b'{"__metadata__":{}}',
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.nearwood"


@pytest.fixture(params=[nw.TreeClassifier, nw.KNNClassifier])
def model(request):
    return request.param().fit(np.eye(6), [0, 1] * 3)


@pytest.mark.parametrize("content", CONTENTS.values(), ids=CONTENTS)
def test_other_formats(content, path):
    assert_refused(path, content, FOREIGN)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickled_model(model, protocol, path):
    assert_refused(path, pickle.dumps(model, protocol), FOREIGN)


@pytest.mark.parametrize("compress", [0, 3, "gzip", "bz2", "xz"])
def test_a_joblib_file(model, compress, path):
    joblib.dump(model, path, compress=compress)
    assert_refused(path, path.read_bytes(), FOREIGN)


def test_an_archive_of_a_model(model, path, tmp_path):
    model.save(path)
    with zipfile.ZipFile(tmp_path / "zip", "w") as zipped, tarfile.open(tmp_path / "tar", "w") as tar:
        zipped.write(path)
        tar.add(path)
    archives = [(tmp_path / "zip").read_bytes(), (tmp_path / "tar").read_bytes(), gzip.compress(path.read_bytes(), 0)]
    for content in archives:
        assert_refused(path, content, FOREIGN)


def test_a_model_that_is_cut_or_changed_is_damaged(model, path):
    model.save(path)
    content = path.read_bytes()
    # The first eight bytes are only a length.
    cut = [content[:size] for size in (*range(9, 60), len(content) // 2)]
    changed = [content[:at] + b"?" + content[at + 1 :] for at in range(60) if content[at] != ord("?")]
    for damaged in (*cut, *changed, bytes(40) + content[40:]):
        assert_refused(path, damaged, "^(?!.*not a nearwood).*file is damaged")
