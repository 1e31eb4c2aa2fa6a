"""`trimtab fmc`."""

import inspect
from typing import Annotated, Any

import typer

from ..engine.errors import InputError, make_unknown_name_error, prefix_errors
from .output import AsJson, print_columns, print_json
lazy from ..game.rules import Rules
lazy from ..sim.fmc.calculators import Calculators, FmcCache
lazy from ..sim.fmc.computer import FlightManagementComputer
lazy from ..sim.fmc.static_fmc import make_static_fmc
lazy from ..worlds.world_file import load_world

_NIL_SPELLINGS = ("nil", "none", "null", "_")


def handle_fmc(
    method: Annotated[
        str | None, typer.Argument(help="Its Lua or Python name. Leave out to list them.")
    ] = None,
    arguments: Annotated[list[str] | None, typer.Argument(help="Numbers, or nil.")] = None,
    aircraft: Annotated[
        str | None, typer.Option(help="Whose FMC to ask. By default the trainer's.")
    ] = None,
    world: Annotated[str, typer.Option(help="A name or a file.")] = "overworld",
    throttle: Annotated[float, typer.Option(help="For the stress readings.")] = 0.0,
    propellers: Annotated[int, typer.Option(help="For getPropellerRPM.")] = 1,
    blades: Annotated[int | None, typer.Option(help="On each, for getPropellerRPM.")] = None,
    as_json: AsJson = False,
) -> None:
    """Ask the Flight Management Computer, as in: trimtab fmc solveMaxCruise 45.25 36 20 1 30 256"""
    methods = {
        name: function
        for name, function in inspect.getmembers(FlightManagementComputer, inspect.isfunction)
        if name.startswith(("get_", "solve_", "init_"))
    }
    if method is None:
        usage = {
            name: f"{name} {_format_usage(function)}".strip() for name, function in methods.items()
        }
        if as_json:
            print_json(
                {name: {"usage": usage[name], "help": methods[name].__doc__} for name in methods}
            )
        else:
            print("\n".join(f"{usage[name]}\n    {methods[name].__doc__}" for name in methods))
        return
    names_by_key = {name.replace("_", ""): name for name in methods}
    name = names_by_key.get(method.replace("_", "").replace("-", "").lower())
    if name is None:
        raise make_unknown_name_error("method", method, methods)
    with prefix_errors(name):
        values = [_parse_argument(text) for text in arguments or ()]
        try:
            inspect.signature(methods[name]).bind(None, *values)
        except TypeError:
            raise InputError(f"takes {_format_usage(methods[name]) or 'no arguments'}") from None
        if name == "get_propeller_rpm" and blades is None:
            raise InputError(
                "needs the propeller setup; add options such as --propellers 1 --blades 30"
            )
    world_file = load_world(world)
    if aircraft is None and hasattr(Calculators, name):
        computer = Calculators(cache := FmcCache())
        cache.load_constants(world_file, Rules(world_file.rules))
    else:
        computer = make_static_fmc(aircraft or "trainer", world_file, throttle)
    with prefix_errors(name):
        computer.init_propeller(propellers, blades or 0)
        result = getattr(computer, name)(*values)
    fields = result._asdict() if hasattr(result, "_asdict") else None
    if as_json:
        print_json({"method": name, "result": fields or result})
    elif fields:
        print_columns(((key, _format_result(value)) for key, value in fields.items()), indent="")
    else:
        print(_format_result(result))


def _format_usage(function: Any) -> str:
    _, *parameters = inspect.signature(function).parameters.values()
    return " ".join(
        parameter.name.upper()
        if parameter.default is parameter.empty
        else f"[{parameter.name.upper()}]"
        for parameter in parameters
    )


def _parse_argument(text: str) -> float | None:
    try:
        return None if text.lower() in _NIL_SPELLINGS else float(text)
    except ValueError:
        raise InputError(f"'{text:.40}' should be a number, such as 45.25, or nil") from None


def _format_result(value: float | bool | None) -> str:
    if value is None:
        return "nil"
    return str(value).lower() if isinstance(value, bool) else f"{value + 0.0:.10g}"
