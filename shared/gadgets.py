"""Two tools for the side trips that touch no account: a calculator and a clock."""

import ast
import math
import operator
from collections.abc import Callable
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from shared.base import trace
from shared.helpdesk.ticket import Ticket

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,  # On floats, so a huge power overflows at once and never fills memory.
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
LARGEST = 1e15  # Past this, floats stop counting exactly.


def calculate(ticket: Ticket, expression: str) -> str:
    """Work out a sum, written in numbers and operators only. Use it for all arithmetic."""
    try:
        if len(expression) > 200:
            raise ValueError
        result = f"{expression} = {_value(ast.parse(expression.strip(), mode='eval').body):.15g}"
    except OverflowError:
        result = "Error: that number is too large."
    except ZeroDivisionError:
        result = "Error: that divides by zero."
    except SyntaxError, ValueError:
        result = "Error: use up to 200 characters of numbers, brackets and + - * / % **."
    trace.emit("tool", f"calculate({expression!r})", [result])
    return result


def _value(node: ast.expr) -> float:
    """Walk the syntax tree, allowing only numbers and OPERATORS. `eval` would allow anything."""
    match node:
        case ast.Constant(int() | float() as number):
            value = float(number)
        case ast.BinOp(left, op, right) if type(op) in OPERATORS:
            value = OPERATORS[type(op)](_value(left), _value(right))
        case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
            value = OPERATORS[type(op)](_value(operand))
        case _:
            raise ValueError
    if abs(value) > LARGEST:
        raise OverflowError
    return value


def current_time(ticket: Ticket, time_zone: str) -> str:
    """Tell the time in the place asked about, given its IANA time zone as Area/City."""
    try:
        now = ticket.desk.now().astimezone(ZoneInfo(time_zone))
        clock = "" if ticket.desk.lasting else ", by the sandbox's fixed clock"
        result = f"It is {now:%H:%M on %Y-%m-%d} in {time_zone}{clock}."
    except ZoneInfoNotFoundError, ValueError, OSError:
        result = "Error: there is no such time zone. Write it like Europe/Paris."
    trace.emit("tool", f"current_time({time_zone!r})", [result])
    return result
