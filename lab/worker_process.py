"""Calls one function repeatedly in another Python process, which ends when its parent does.

The process is a fresh interpreter, as under multiprocessing's `spawn`, but it does not import the
caller's script again.
"""

import os
import pickle
import pkgutil
import signal
import subprocess
import sys
from contextlib import suppress
from typing import Any


class WorkerProcessError(RuntimeError):
    """The process ended before it returned a result: it was killed, or its function raised."""


class WorkerProcess:
    """`function_name` is `module:function`. The first call sends `bound_arguments`, only once."""

    def __init__(self, function_name: str, *bound_arguments: Any) -> None:
        self._function_name, self._unsent_messages = function_name, [bound_arguments]
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, function_name],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )

    def call(self, *arguments: Any) -> Any:
        """Return `function(*bound_arguments, *arguments)`. Only one thread may call at a time."""
        requests, responses = self._process.stdin, self._process.stdout
        assert requests and responses
        messages, self._unsent_messages = [*self._unsent_messages, arguments], []
        try:
            for message in messages:
                pickle.dump(message, requests)
            requests.flush()
            return pickle.load(responses)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise WorkerProcessError(f"the process for {self._function_name} ended") from error

    def close(self) -> None:
        """Kill the process. A `call` that another thread is in raises WorkerProcessError."""
        self._process.kill()
        with suppress(OSError), self._process:
            pass  # leaving the block closes the pipes and waits for the process


def _handle_calls(function_name: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    requests, responses = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # printed text would corrupt the responses
    function, bound_arguments = pkgutil.resolve_name(function_name), pickle.load(requests)
    while requests.peek(1):  # pyright: ignore[reportAttributeAccessIssue]
        pickle.dump(function(*bound_arguments, *pickle.load(requests)), responses)
        responses.flush()


if __name__ == "__main__":
    _handle_calls(sys.argv[1])
