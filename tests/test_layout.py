"""What import-linter cannot see: a cycle through a package's own `__init__`, and loose protocols."""

import graphlib
import inspect
import typing

import grimp

from sarsa_agent import parts
from sarsa_agent.sb3 import trainer


def test_no_module_is_in_an_import_cycle():
    graph = grimp.build_graph("sarsa_agent", "sarsa_envs", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) == len(imports) > 100


def test_no_argument_of_a_protocol_is_any():
    classes = [*vars(parts).values(), *vars(trainer).values()]
    protocols = [kind for kind in classes if getattr(kind, "_is_protocol", False)]
    methods = [
        each
        for kind in protocols
        for name, each in vars(kind).items()
        if inspect.isfunction(each) and name[0] != "_"
    ]
    assert len(methods) > 10
    for method in methods:
        hints = typing.get_type_hints(method)
        for name in list(inspect.signature(method).parameters)[1:]:
            assert hints[name] is not typing.Any
