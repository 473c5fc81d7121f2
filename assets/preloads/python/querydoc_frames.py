"""The lines of the repository behind a statement, as `file:line`."""

import os
import sys
from contextvars import ContextVar
from functools import lru_cache

ROOT = os.environ.get("QUERYDOC_CHECKOUT", "") + "/"
TAG = "\n/*querydoc:"
MAX_FRAMES = 10
MAX_STEPS = 20
STEP_DEPTH = 12

# The lines that built the query which is being sent.
steps = ContextVar("querydoc_steps", default=())


@lru_cache(maxsize=None)
def name_of(filename):
    path = os.path.abspath(filename)
    if filename.startswith("<") or not path.startswith(ROOT) or "/site-packages/" in path:
        return None
    # Drivers read % as a placeholder, so the few characters that would need it cost the file its lines.
    return None if any(char in path[len(ROOT) :] for char in "%*,;:") else path[len(ROOT) :]


def frames(count, depth):
    """Up to `count` of the repository's frames among the last `depth` calls, the innermost first."""
    found = []
    frame = sys._getframe(2)
    while frame is not None and depth and len(found) < count:
        name = name_of(frame.f_code.co_filename)
        if name:
            found.append(f"{name}:{frame.f_lineno}")
        frame, depth = frame.f_back, depth - 1
    return found


def with_step(earlier):
    """`earlier`, after the line that is now adding to a query."""
    here = frames(1, STEP_DEPTH)
    return earlier if not here or here[0] in earlier else (here[0], *earlier[: MAX_STEPS - 1])


def under(lines, work, *args, **options):
    token = steps.set(lines)
    try:
        return work(*args, **options)
    finally:
        steps.reset(token)


def tagged(query):
    """A statement, in any form that a driver takes, with the comment at its end."""
    tag = f"{TAG}{','.join(steps.get())};{','.join(frames(MAX_FRAMES, 300))}*/"
    if isinstance(query, str):
        return query if TAG in query or not query else query + tag
    if isinstance(query, bytes):
        return query if TAG.encode() in query else query + tag.encode()
    composing = getattr(sys.modules.get(type(query).__module__), "SQL", None)
    return query + composing(tag) if composing else query
