"""The two consoles. Text from users, data and models is never read as markup or escapes."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")

stdout: "Console"
stderr: "Console"


@cache
def __getattr__(name: str) -> "Console":
    """Makes a console when it is first imported, so that a command without one starts sooner."""
    if name not in ("stdout", "stderr"):
        raise AttributeError(name)
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False, stderr=name == "stderr")


def printable(text: str) -> str:
    """Spell out the control characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)
