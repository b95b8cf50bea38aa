"""The example service, under a real preforking server."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import pytest

import nearwood as nw
from api_support import records

pytestmark = pytest.mark.skipif(os.name != "posix", reason="gunicorn needs fork")

EXAMPLES = Path(__file__).parents[2] / "examples"
LOANS = {"age": list(range(20, 80)), "job": ["nurse", "clerk", "judge", None] * 15}
LABELS = ["yes" if row["age"] > 60 or row["job"] == "judge" else "no" for row in records(LOANS)]
ALWAYS = {"threshold": 0, "positive": "yes"}


# A threshold of 0 overrules the more probable class in every row that is "no".
@pytest.fixture(scope="module", params=[nw.TreeClassifier(), nw.KNNClassifier(), nw.TreeClassifier(decision=ALWAYS)])
def model(request):
    return request.param.fit(LOANS, LABELS)


@pytest.fixture(scope="module")
def port(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("service")
    model.save(folder / "credit.nearwood")
    # Listening before the server starts leaves no race for the port, and no need to poll.
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = ["--preload", "--workers", "2", "--bind", f"fd://{listener.fileno()}", "--chdir", EXAMPLES]
        # Newer versions of gunicorn put a control socket in the user's folders.
        folders = dict.fromkeys(["HOME", "XDG_RUNTIME_DIR"], str(folder))
        server = subprocess.Popen(
            [sys.executable, "-m", "gunicorn", *options, "service:app"],
            env=os.environ | folders | {"NEARWOOD_MODEL": str(folder / "credit.nearwood")},
            cwd=folder,
            pass_fds=[listener.fileno()],
        )
        number = listener.getsockname()[1]
    try:
        yield number
    finally:
        server.terminate()
        server.wait(timeout=60)


def send(port, body, method="POST", headers=()):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request(method, "/", body, dict(headers))
        response = connection.getresponse()
        assert response.getheader("Content-Type") == "application/json"
        return response.status, json.load(response)


def test_concurrent_clients_get_the_models_answers(model, port):
    rows = records(LOANS) * 4
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda row: send(port, json.dumps(row)), rows))
    assert replies == [
        (200, {"label": label, "probabilities": {"no": no, "yes": yes}})
        for label, (no, yes) in zip(model.predict(rows), model.predict_proba(rows), strict=True)
    ]


BAD_BODIES = {
    "absent-key": ('{"age": 61}', "job"),
    "text-for-number": ('{"age": "old", "job": null}', "age"),
    "infinity": ('{"age": 1e999, "job": null}', "age"),
    "huge-integer": (f'{{"age": {10**400}, "job": null}}', "age"),
    "nested-cell": ('{"age": 61, "job": {}}', "job"),
    "no-object": ("[61, null]", "object"),
    "cut-short": ('{"age": ', "Expecting value"),
    "empty": ("", "Expecting value"),
    "not-utf-8": (b'{"job": "\xff"}', "utf-8"),
}


@pytest.mark.parametrize(("body", "mention"), BAD_BODIES.values(), ids=BAD_BODIES)
def test_bad_input_is_a_400_with_the_reason(port, body, mention):
    status, reply = send(port, body)
    assert status == 400
    assert mention in reply["error"]


def test_deep_nesting_is_a_400(port):
    assert send(port, "[" * 50_000)[0] == 400


def test_a_large_body_is_refused_unread(port):
    assert send(port, None, headers={"Content-Length": str(2**30)})[0] == 413


def test_a_body_of_unknown_length_is_refused(port):
    assert send(port, None, headers={"Transfer-Encoding": "chunked"})[0] == 411


def test_only_post_is_served(port):
    assert send(port, None, method="GET")[0] == 405
