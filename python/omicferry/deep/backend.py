"""Import TensorFlow on first use, quickly and without its start-up messages."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from typing import Any

from omicferry.core.errors import MissingExtra

STDERR = 2
KERAS_PRELOAD = "keras.src.optimizers"  # which TensorFlow imports if it can, for Keras's saved models


def has_tensorflow() -> bool:
    return find_spec("tensorflow") is not None


def require_tensorflow() -> None:
    if not has_tensorflow():
        raise MissingExtra("Training a network", "TensorFlow", "deep")


@contextmanager
def _silenced() -> Iterator[None]:
    """TensorFlow's C++ side writes some lines before it reads its log level."""
    sys.stderr.flush()
    screen = os.dup(STDERR)
    try:
        with open(os.devnull, "w") as nowhere:
            os.dup2(nowhere.fileno(), STDERR)
        yield
    finally:
        os.dup2(screen, STDERR)
        os.close(screen)


@contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """A quarter of the import's time would go on searching its objects, which all stay."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # thawed objects join the generation that is searched least often
            gc.freeze()
            gc.unfreeze()
        if was_enabled:
            gc.enable()


@contextmanager
def _without_keras() -> Iterator[None]:
    """Keras, with Matplotlib, is a third of the import and no part of training. It can still be imported later."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault(KERAS_PRELOAD, None)  # Python's mark of a module that is not to be found
    try:
        yield
    finally:
        if modules[KERAS_PRELOAD] is None:
            del modules[KERAS_PRELOAD]


@cache
def tensorflow() -> Any:
    require_tensorflow()
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    # Training uses no GPU, so must not reserve one.
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    with _silenced(), _without_garbage_collection(), _without_keras():
        import tensorflow as tf

        # A step is too small to share among threads: they double its time and quadruple its CPU time.
        threads = tf.config.threading
        if not (threads.get_intra_op_parallelism_threads() or "TF_NUM_INTRAOP_THREADS" in os.environ):
            with suppress(RuntimeError):  # too late, if the caller has already run TensorFlow
                threads.set_intra_op_parallelism_threads(1)
        tf.config.list_logical_devices()
    return tf
