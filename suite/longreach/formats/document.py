"""A YAML 1.2 file as plain data, with the line of every value."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, SequenceNode

from longreach.core import limits
from longreach.core.task import Keys, Template
from longreach.errors import InvalidFileError, Problem

# Narrower than YAML's own numbers: 007 and 0x1F stay text.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9_]{0,30})")
_DECIMAL = re.compile(r"[-+]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][-+]?\d{1,2})?")
_BLOCK = -1  # marks, in `places`, the line before a | block's first
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
# A space that only looks like one, in a line's indentation or beside its dash or its key's colon.
_ODD = r"\xa0\u2000-\u200b\u202f\u3000"
_ODD_SPACE = re.compile(rf"[ -]*(?:[\w.-]+ *(?:: *|(?=[{_ODD}]+(?::|$))))?([{_ODD}])")


@dataclass
class Document:
    file: str
    data: Any = None
    places: dict[Keys, tuple[str, int]] = field(default_factory=dict)
    typed: dict[Keys, str] = field(default_factory=dict)  # numbers and booleans as written
    odd_spaces: list[Problem] = field(default_factory=list)  # likely causes, if it has faults

    def problem(self, keys: Keys, cause: str, line: int = 1) -> Problem:
        """A fault at the given value (and line of it), or at the nearest value that holds it."""
        if block := self.places.get((*keys, _BLOCK)):
            return Problem(block[0], block[1] + line, cause)
        while keys and keys not in self.places:
            keys = keys[:-1]
        return Problem(*self.places.get(keys, (self.file, 1)), cause)

    def at(self, keys: Keys) -> Any:
        value = self.data
        for key in keys:
            value = value[key]
        return value

    def template(self, keys: Keys) -> Template:
        """The value at `keys`, with its file and line."""
        place = self.problem(keys, "")
        return Template(self.at(keys), keys, place.file, place.line)

    def keep_as_text(self, keys: Keys) -> None:
        """Put back what was typed, where a number or boolean stands in the place of text."""
        self.at(keys[:-1])[keys[-1]] = self.typed.pop(keys)


def load_document(path: Path) -> Document:
    """Read a YAML file, or raise `InvalidFileError`."""

    def refuse(cause: str, line: int | None = None) -> InvalidFileError:
        return InvalidFileError([Problem(str(path), line, cause)])

    try:
        if path.stat().st_size > limits.YAML_BYTES:
            raise refuse(
                f"the file is over the limit of {limits.YAML_BYTES:,} bytes. "
                "Move its data to a file beside it."
            )
        root = _compose(text := path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise refuse(f"cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise refuse("is not UTF-8 text. Save it as UTF-8.") from error
    except RecursionError as error:
        raise refuse(_TOO_DEEP) from error
    except MarkedYAMLError as error:
        cause = ", ".join(filter(None, [error.context, error.problem]))
        hint = "Indent with spaces." if "\\t" in cause else _QUOTE
        line = error.problem_mark.line + 1
        problem = Problem(str(path), line, f"not valid YAML: {cause}. {hint}")
        raise InvalidFileError([problem, *_odd_space_near(path, text, line)]) from error
    except YAMLError as error:
        raise refuse(f"not valid YAML: {str(error).splitlines()[0]}.") from error
    if root is None:
        raise refuse("the file is empty.")
    reader = _Reader(Document(str(path)))
    reader.document.data = reader.read(root, ())
    if reader.problems:
        raise InvalidFileError(reader.problems)
    return reader.document


@lru_cache(maxsize=256)
def _compose(text: str) -> Node | None:
    """Parsing is slow, and a suite's files are read several times. The nodes must stay as is."""
    root: Node | None = YAML(typ="safe", pure=True).compose(text)
    return root


def _odd_space_near(path: Path, text: str, line: int) -> list[Problem]:
    """The parser stops at the line of such a space, or at the next one that has content."""
    lines = enumerate(text.split("\n")[:line], 1)
    near = [(n, each) for n, each in lines if each.lstrip(" ")[:1] not in ("", "#")][-2:]
    return [Problem(str(path), n, odd) for n, each in near if (odd := _odd_space(each))][-1:]


def _odd_space(text: str) -> str | None:
    """What to say of a line, key or value in which such a space stands for an ordinary one."""
    if not (found := _ODD_SPACE.match(text)):
        return None
    name = f"{unicodedata.name(found[1]).lower()} (U+{ord(found[1]):04X})"
    return f"this line has the character {name}, which YAML reads as text. Type a plain space."


_TOO_DEEP = f"values are nested deeper than the limit of {limits.YAML_NESTING}."
_QUOTE = "Check the indentation, and quote text that starts with {{ or holds ': '."


class _Reader:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.problems: list[Problem] = []
        self.values = 0
        self.characters = 0

    def fault(self, node: Node, cause: str) -> Problem:
        return Problem(self.document.file, node.start_mark.line + 1, cause)

    def note_odd_space(self, node: Any) -> None:
        if not node.style and (odd := _odd_space(node.value)):
            self.document.odd_spaces.append(self.fault(node, odd))

    def read(self, node: Node, keys: Keys) -> Any:
        self.values += 1
        self.characters += len(node.value)
        if self.values > limits.YAML_VALUES or self.characters > 16 * limits.YAML_BYTES:
            cause = f"aliases expand past the limit of {limits.YAML_VALUES:,} values or 16 MB."
            raise InvalidFileError([self.fault(node, cause)])
        if len(keys) > limits.YAML_NESTING:
            raise InvalidFileError([self.fault(node, _TOO_DEEP)])
        self.document.places.setdefault(keys, (self.document.file, node.start_mark.line + 1))
        if isinstance(node, MappingNode):
            return self.mapping(node, keys)
        if isinstance(node, SequenceNode):
            return [self.read(entry, (*keys, n)) for n, entry in enumerate(node.value)]
        return self.scalar(node, keys)

    def mapping(self, node: Node, keys: Keys) -> Any:
        result: dict[str, Any] = {}
        for key_node, value in self.entries(node, 0):
            key = key_node.value
            if not isinstance(key, str):
                self.problems.append(self.fault(node, "put quotes round text that starts with {{."))
                return ""
            self.note_odd_space(key_node)
            self.document.places[*keys, key] = (self.document.file, key_node.start_mark.line + 1)
            result[key] = self.read(value, (*keys, key))
        return result

    def entries(self, node: Node, merges: int) -> list[tuple[Node, Node]]:
        """A mapping's own entries, after those that `<<` brings in."""
        self.values += 1
        if merges > limits.YAML_NESTING or self.values > limits.YAML_VALUES:
            raise InvalidFileError([self.fault(node, "merge keys (<<) expand past the limit.")])
        merged: dict[str, tuple[Node, Node]] = {}
        own: dict[str, tuple[Node, Node]] = {}
        for key, value in node.value:
            if key.value == "<<" and isinstance(value, MappingNode | SequenceNode):
                for other in reversed(value.value) if isinstance(value, SequenceNode) else [value]:
                    if isinstance(other, MappingNode):
                        merged |= {str(k.value): (k, v) for k, v in self.entries(other, merges + 1)}
            elif not isinstance(key.value, str):
                return [(key, value)]
            elif key.value in own:
                self.problems.append(self.fault(key, f"'{key.value}' is given twice. Keep one."))
            else:
                own[key.value] = (key, value)
        return list((merged | own).values())

    def scalar(self, node: Any, keys: Keys) -> Any:
        text: str = node.value
        self.note_odd_space(node)
        if node.style == "|":
            self.document.places[*keys, _BLOCK] = (self.document.file, node.start_mark.line + 1)
        if node.style or str(node.tag).endswith(":str"):
            # "\ud83d\ude00", as JSON writers spell an emoji, arrives in two halves.
            return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        value: Any = text
        if text.lower() in _WORDS:
            value = _WORDS[text.lower()]
        elif _INTEGER.fullmatch(text):
            value = int(text.replace("_", ""))
        elif _DECIMAL.fullmatch(text):
            value = float(text)
        if text and not isinstance(value, str):
            self.document.typed[keys] = text
        return value
