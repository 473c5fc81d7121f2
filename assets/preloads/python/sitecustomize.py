"""Found through PYTHONPATH. It ends each statement with a comment that names the lines behind it."""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

from querydoc_libraries import PATCHES


class PatchingFinder:
    """Patches a library's module as soon as it has been imported."""

    @staticmethod
    def find_spec(name, path=None, target=None):
        spec = PathFinder.find_spec(name, path, target) if name in PATCHES else None
        if spec is None or spec.loader is None:
            return None
        execute = spec.loader.exec_module

        def exec_module(module):
            execute(module)
            try:
                PATCHES[name](module)
            except AttributeError:
                # Another version of a library costs its lines, and must not break the application.
                pass

        spec.loader.exec_module = exec_module
        return spec


def run_hidden_sitecustomize():
    here = os.path.dirname(__file__)
    spec = PathFinder.find_spec("sitecustomize", [folder for folder in sys.path if folder != here])
    if spec is not None:
        spec.loader.exec_module(module_from_spec(spec))


sys.meta_path.insert(0, PatchingFinder)
run_hidden_sitecustomize()
