"""Finds and names the numeric literals in a Lua program, and replaces them in a copy."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from ...engine.errors import InputError, make_unknown_name_error
lazy from ...computer import Program

_TOKEN_PATTERN = re.compile(
    r"""(?P<comment>--\[(?P<level>=*)\[.*?(?:\](?P=level)\]|\Z)|--[^\n]*)
    |(?P<text>\[(?P<depth>=*)\[.*?(?:\](?P=depth)\]|\Z)
        |"(?:\\z\s*|\\\r\n|\\.|[^"\\\n])*+"?|'(?:\\z\s*|\\\r\n|\\.|[^'\\\n])*+'?)
    |(?P<number>0[xX][\da-fA-F]+(?:\.[\da-fA-F]*)?(?:[pP][-+]?\d{1,2})?
        |(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    |(?P<name>[A-Za-z_]\w*(?:[.:][A-Za-z_]\w*)*)
    |(?P<sign>\.\.\.?|[=~<>]=|[!-~])""",
    re.VERBOSE | re.DOTALL | re.ASCII,
)
_STATEMENT_KEYWORDS = {"local", "if", "elseif", "while", "until", "for", "return"}
_BLOCK_KEYWORDS = {"then", "else", "do", "end", "repeat", "break"}
_KEYWORDS = _STATEMENT_KEYWORDS | _BLOCK_KEYWORDS | {"and", "or", "not", "in", "function"}
_MAX_NAME_LENGTH = 120


@dataclass(frozen=True)
class LuaNumber:
    """A numeric literal and its location.

    `name` is like `KP`, `gains.pitch.p`, `hold.pid.new.2` (an argument) or `elevator#1` (in an
    expression).
    """

    name: str
    value: float
    file: str
    line: int
    start: int  # a byte offset in the file
    end: int


class _Token(NamedTuple):
    kind: str
    text: str
    start: int
    end: int

    @property
    def ends_value(self) -> bool:
        """Whether this token can be the last of an expression."""
        return self.text not in _KEYWORDS and (self.kind != "sign" or self.text in (")", "]", "}"))


_SENTINEL = _Token("sign", ";", 0, 0)


@dataclass
class _Scope:
    """The parser's state for the file, or for one pair of brackets."""

    bracket: str = ""
    owner: str = ""  # the name of the table or call that the brackets belong to
    root: str = ""  # the nearest assignment target outside the brackets
    targets: tuple[str, ...] = ()
    target_index: int = 0  # into `targets`
    position: int = 1  # from 1, among the arguments or a table's positional items

    def get_target_name(self) -> str:
        """Return the name of the variable or field being assigned, or ""."""
        if not self.targets:
            return ""
        target = self.targets[min(self.target_index, len(self.targets) - 1)]
        return _join_names(self.owner, target) if self.bracket == "{" else target

    def get_slot_name(self) -> str:
        """Return the assignment target's name, or else the owner's name with the position."""
        is_positional = self.owner and self.bracket in ("(", "{")
        return self.get_target_name() or (
            _join_names(self.owner, str(self.position)) if is_positional else ""
        )


def list_lua_numbers(programs: Mapping[str, Program]) -> dict[str, LuaNumber]:
    """Return the literals by name. `programs` is keyed by computer id, or "" for just one."""
    files = tuple(
        (f"{computer}/{name}".lstrip("/"), source)
        for computer, program in programs.items()
        for name, source in program.files.items()
        if name.lower().endswith(".lua") or name in ("startup", program.path.name)
    )
    return _assign_unique_names(files)


def find_number(programs: Mapping[str, Program], name: str) -> LuaNumber:
    """Return the literal called `name`. Case and `@line` are optional where that is unambiguous."""
    numbers = list_lua_numbers(programs)
    if name in numbers:
        return numbers[name]
    matches = [
        candidate
        for candidate in numbers
        if name.lower() in (candidate.lower(), candidate.lower().partition("@")[0])
    ]
    if len(matches) > 1:
        raise InputError(f"'{name}' is ambiguous; use one of: {', '.join(matches[:20])}")
    if not matches:
        raise make_unknown_name_error("Lua number", name, numbers)
    return numbers[matches[0]]


def patch_programs(
    programs: Mapping[str, Program], values: Mapping[str, Any]
) -> dict[str, Program]:
    """Return copies of `programs` with `values` assigned by name, and no other byte changed."""
    changes = {find_number(programs, name): value for name, value in values.items()}
    copies = {}
    for computer, program in programs.items():
        files = dict(program.files)
        for name in files:
            file_numbers = [
                candidate
                for candidate in changes
                if candidate.file == f"{computer}/{name}".lstrip("/")
            ]
            for number in sorted(file_numbers, key=lambda number: -number.start):
                files[name] = _replace_number(files[name], number, changes[number])
        copies[computer] = replace(program, files=files)
    return copies


def _replace_number(source: bytes, number: LuaNumber, value: Any) -> bytes:
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) < 1e300:
        raise InputError(f"lua.{number.name} should be a number, not {value!r:.40}")
    before, after, text = source[: number.start], source[number.end :], repr(value)
    # Two minus signs would start a comment, and ^ binds more tightly than unary minus.
    if text[0] == "-" and (before.endswith(b"-") or after.lstrip().startswith(b"^")):
        text = f"({text})"
    return before + b" " * before[-1:].isalnum() + text.encode() + after


@lru_cache(maxsize=8)
def _assign_unique_names(files: tuple[tuple[str, bytes], ...]) -> dict[str, LuaNumber]:
    numbers = [
        number for name, source in files for number in _scan_numbers(name, source.decode("latin-1"))
    ]
    name_counts, seen_counts = Counter(number.name for number in numbers), Counter[str]()
    numbers_by_name = {}
    for number in numbers:
        name = number.name
        if name.endswith("#"):
            seen_counts[name] += 1
            name += str(seen_counts[name])
        elif name_counts[name] > 1:
            file = re.sub(r"[^\w/.-]", "_", number.file) + ":" if len(files) > 1 else ""
            seen_counts[name := f"{name}@{file}{number.line}"] += 1
            name += f"#{seen_counts[name]}" if seen_counts[name] > 1 else ""
        numbers_by_name[name] = replace(number, name=name)
    return numbers_by_name


def _scan_numbers(file: str, source: str) -> Iterator[LuaNumber]:
    tokens = [_SENTINEL, _SENTINEL]
    for match in _TOKEN_PATTERN.finditer(source):
        if match.lastgroup != "comment":
            tokens.append(_Token(match.lastgroup or "", match[0], *match.span()))
    tokens.append(_SENTINEL)
    scopes, line, counted_offset = [_Scope()], 1, 0
    for index, token in enumerate(tokens[2:-1], 2):
        scope, previous_token, next_token = scopes[-1], tokens[index - 1], tokens[index + 1]
        if token.kind == "number":
            is_negative = (
                previous_token.text == "-"
                and not tokens[index - 2].ends_value
                and next_token.text != "^"
            )
            first_index = index - is_negative
            is_whole_value = tokens[first_index - 1].text in ("=", ",", "(", "{") and (
                next_token.text in (",", ";", ")", "}")
                or (next_token.kind == "name" and next_token.text not in ("and", "or"))
            )
            name = (
                is_whole_value and scope.get_slot_name()
            ) or f"{scope.get_target_name() or scope.root or 'number'}#"
            value = (float.fromhex if "x" in token.text.lower() else float)(token.text[:200])
            line = line + source.count("\n", counted_offset, token.start)
            counted_offset = token.start
            if math.isfinite(value):
                value = -value if is_negative else value
                yield LuaNumber(name, value, file, line, tokens[first_index].start, token.end)
        elif token.text in ("(", "{", "["):
            callee = (
                previous_token.text
                if previous_token.kind == "name" and previous_token.ends_value
                else ""
            )
            root = scope.get_target_name() or scope.root
            if token.text == "{":
                owner = scope.get_slot_name() or callee
            else:
                owner = callee and _join_names(root, callee.replace(":", "."))
            scopes.append(_Scope(token.text, owner, root or owner))
        elif token.text in (")", "}", "]"):
            del scopes[max(len(scopes) - 1, 1) :]
        elif token.text == "=":
            scope.targets = _parse_targets(tokens, index, scope.bracket == "{")
            scope.target_index = 0
        elif token.text in (",", ";"):
            scope.target_index = scope.target_index + 1
            scope.position = scope.position + (not scope.targets)
            if scope.bracket == "{" or token.text == ";":
                scope.targets = ()
        elif token.text in _STATEMENT_KEYWORDS - {"local", "for"}:
            scope.targets = (token.text,)
        elif token.kind == "name" and previous_token.ends_value and token.text not in ("and", "or"):
            scope.targets = ()  # two consecutive values: a new statement has begun


def _parse_targets(tokens: list[_Token], equals_index: int, in_table: bool) -> tuple[str, ...]:
    index = equals_index - 1
    if tokens[index].text == "]" and tokens[index - 2].text == "[":
        key, table = re.sub(r"\W", "", tokens[index - 1].text, flags=re.ASCII), tokens[index - 3]
        return (_join_names(table.text if table.kind == "name" else "", key),)
    names = []
    while tokens[index].kind == "name":
        names.append(tokens[index].text)
        if in_table or tokens[index - 1].text != ",":
            break
        index -= 2
    return tuple(reversed(names))


def _join_names(outer: str, inner: str) -> str:
    return f"{outer}.{inner}"[-_MAX_NAME_LENGTH:].strip(".")
