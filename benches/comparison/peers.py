"""Keeps peers from silently running below their best."""

import logging
import os
from logging.handlers import BufferingHandler
from typing import Any

from . import machine
from .workload import Run


def import_faiss() -> Any:
    """FAISS bundles an old OpenBLAS that takes newer CPUs for SSE ones, at a fifth of the speed."""
    flags = machine.cpu_flags()
    if "avx2" in flags:
        os.environ["OPENBLAS_CORETYPE"] = "SkylakeX" if "avx512vl" in flags else "Haswell"
    import faiss

    return faiss


def without_fallback(run: Run) -> Run:
    """scikit-learn-intelex hands what it cannot do to scikit-learn, and says so only in its log."""
    log = BufferingHandler(capacity=10_000)
    logger = logging.getLogger("sklearnex")
    logger.handlers = [log]
    logger.setLevel(logging.INFO)

    def checked() -> Any:
        log.flush()
        answer = run()
        messages = [record.getMessage() for record in log.buffer]
        if not messages or not all("running accelerated" in message for message in messages):
            raise RuntimeError(f"oneDAL did not do all the work: {messages}")
        return answer

    return checked
