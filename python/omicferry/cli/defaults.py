"""The defaults of the package's signatures, read from their source so that `--help` imports no NumPy."""

import ast
from functools import cache
from pathlib import Path
from typing import Any

import omicferry


@cache
def _statements(module: str) -> list[ast.stmt]:
    path = Path(omicferry.__file__).parents[1].joinpath(*module.split("."))
    source = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    return ast.parse(source.read_text("utf-8")).body


def _definition(module: str, name: str) -> tuple[str, Any]:
    """The module that defines `name`, and its function, class or assigned expression there."""
    for statement in _statements(module):
        match statement:
            case ast.FunctionDef(name=defined) | ast.ClassDef(name=defined) if defined == name:
                return module, statement
            case ast.Assign(targets=[ast.Name(id=defined)], value=value) if defined == name:
                return module, value
            case ast.ImportFrom(module=str(home), names=names) if name in [alias.name for alias in names]:
                return _definition(home, name)
    raise LookupError(f"{module} does not define {name}.")


def _value(module: str, expression: ast.expr) -> Any:
    if isinstance(expression, ast.Name):
        return _value(*_definition(module, expression.id))
    return ast.literal_eval(expression)


def _default_expressions(definition: ast.FunctionDef | ast.ClassDef, method: str) -> dict[str, Any]:
    """By parameter, for a function, a class with that `method`, or a dataclass."""
    if isinstance(definition, ast.FunctionDef):
        arguments = definition.args
        positional = zip(reversed(arguments.args), reversed(arguments.defaults), strict=False)
        by_keyword = zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        return {argument.arg: value for argument, value in [*positional, *by_keyword]}
    found = {}
    for statement in definition.body:
        match statement:
            case ast.FunctionDef(name=defined) if defined == method:
                return _default_expressions(statement, method)
            case ast.AnnAssign(target=ast.Name(id=name), value=value):
                found[name] = value
    return found


def default(function: str, parameter: str, method: str = "__init__") -> Any:
    """A default that is a literal or a named constant. `function` is public, or dotted within the package."""
    path = function if "." in function else f"{omicferry._HOMES[function]}.{function}"
    module, definition = _definition(*f"omicferry.{path}".rsplit(".", 1))
    return _value(module, _default_expressions(definition, method)[parameter])
