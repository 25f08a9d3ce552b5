"""Decompression, decoding and normalization of a file into lines of text."""

import gzip
import math
import re
import unicodedata
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from bayeszoo.core.errors import InputError
from bayeszoo.data.tabular.excel import Sheet, convert_sheet_to_csv, is_workbook

_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
QUOTED_CELL = re.compile(r'(?<![^,;|\t\n ])"(?![,;|\t\n])[^"]*(?:""[^"]*)*"')
_THOUSANDS_SPACE = re.compile(r"(?<=\d)[\xa0\u202f\u2009](?=\d{3}\b)")


def read_lines(path: Path, sheet: Sheet) -> list[str]:
    """Return one line per row. A line break inside quotes becomes a space."""
    content = _read_bytes(path)
    if is_workbook(content):
        text = convert_sheet_to_csv(path, content, sheet)
    elif sheet is not None:
        raise InputError(f"{path} is not an .xlsx workbook, so it has no sheet {sheet!r}.")
    else:
        text = _decode_text(path, content)
    text = text.strip("\ufeff\x1a").replace("\u2212", "-")
    if "\r" in text:
        text = re.sub(r"\r\r?\n|\r", "\n", text)
    if '"' in text:
        text = QUOTED_CELL.sub(lambda cell: cell[0].replace("\n", " "), text)
    if not text.isascii():  # NFC makes composed and decomposed accents compare equal
        text = unicodedata.normalize("NFC", _THOUSANDS_SPACE.sub("", text))
    return text.split("\n")


def _read_bytes(path: Path) -> bytes:
    try:
        content = path.read_bytes()
        return gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from None


def _decode_text(path: Path, content: bytes) -> str:
    # charset_normalizer scores samples by their similarity to prose, and so misdetects UTF-8 cells
    # such as "≥5" as Windows-1252. With a one-byte sample, it only tests what decodes the file.
    best_match = from_bytes(
        content,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        cp_isolation=_ENCODINGS,
        preemptive_behaviour=False,
    ).best()
    if best_match is None or "\0" in (text := str(best_match)):
        raise InputError(
            f"{path} is not text in UTF-8, Windows-1252 or UTF-16 with a byte-order mark. Save it "
            "as UTF-8 CSV or as .xlsx."
        )
    return text
