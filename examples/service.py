"""A WSGI service: POST one JSON record, and get its label and probabilities, or a regressor's value.

NEARWOOD_MODEL=credit.nearwood gunicorn --preload --workers 2 --chdir examples service:app
curl --data '{"age": 61, "job": null}' http://127.0.0.1:8000
"""

import json
import os
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

import nearwood as nw

MAX_BODY_BYTES = 64 * 1024

# Loaded on import, so a bad file stops the server from starting and preloaded workers share one copy.
scorer = nw.Scorer.load(os.environ["NEARWOOD_MODEL"])
CLASSES = None if scorer.classes_ is None else [str(label) for label in scorer.classes_.tolist()]


def app(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    status, reply = respond(environ)
    # JSON has no type for some labels, such as dates.
    body = json.dumps(reply, default=str).encode()
    headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body))), ("Allow", "POST")]
    start_response(f"{status.value} {status.phrase}", headers)
    return [body]


def respond(environ: WSGIEnvironment) -> tuple[HTTPStatus, dict[str, Any]]:
    if environ["REQUEST_METHOD"] != "POST":
        return HTTPStatus.METHOD_NOT_ALLOWED, {"error": "POST one JSON record"}
    length = environ.get("CONTENT_LENGTH", "")
    if not length.isdecimal():
        return HTTPStatus.LENGTH_REQUIRED, {"error": "the request needs a Content-Length"}
    if int(length) > MAX_BODY_BYTES:
        return HTTPStatus.REQUEST_ENTITY_TOO_LARGE, {"error": f"a record can take at most {MAX_BODY_BYTES} bytes"}
    try:
        return HTTPStatus.OK, score(json.loads(environ["wsgi.input"].read(int(length))))
    # Deeply nested JSON is a RecursionError.
    except (ValueError, TypeError, RecursionError) as error:
        return HTTPStatus.BAD_REQUEST, {"error": str(error)}


def score(record: Any) -> dict[str, Any]:
    if not isinstance(record, dict):
        raise TypeError("the body must be one JSON object")
    if CLASSES is None:
        return {"value": scorer.predict_one(record)}
    probabilities = scorer.predict_proba_one(record).tolist()
    return {"label": scorer.predict_one(record), "probabilities": dict(zip(CLASSES, probabilities, strict=True))}
