"""Keeps text from steering the terminal that shows it."""

import re

# All control characters but tab and line ends, and halves of characters that cannot be encoded.
_COMMANDS = r"\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ud800-\udfff"
# Legitimate in a file, but on a screen they overwrite or reorder their neighbours.
_REWRITERS = r"\r\u202a-\u202e\u2066-\u2069"

_UNSAFE_IN_A_FILE = re.compile(f"[{_COMMANDS}]")
_UNSAFE_ON_A_SCREEN = re.compile(f"[{_COMMANDS}{_REWRITERS}]")


def for_a_file(text: str) -> str:
    return _UNSAFE_IN_A_FILE.sub(_spelt_out, text)


def for_a_screen(text: str) -> str:
    return _UNSAFE_ON_A_SCREEN.sub(_spelt_out, text.replace("\r\n", "\n"))


def _spelt_out(character: re.Match[str]) -> str:
    return character[0].encode("unicode_escape").decode()
