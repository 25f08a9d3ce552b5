"""The list of files that a report wrote, which its page records for `overwrite=True`."""

import hashlib
import html
import json
import re
from pathlib import Path

_MANIFEST = re.compile(r'<meta name="bayeszoo-files" content="([^"]*)">')
_VERSION_0_2_MARKER = re.compile(r"<dt>versions</dt><dd>bayeszoo 0\.[12]\.")


def build_manifest(directory: Path) -> str:
    """Return a JSON object with the SHA-256 digest of each file in `directory`."""
    return json.dumps({path.name: _compute_digest(path) for path in sorted(directory.iterdir())})


def list_unmodified_files(page_path: Path) -> list[Path]:
    """Return the files that the report at `page_path` wrote and that are unchanged."""
    try:
        page = page_path.read_text(encoding="utf-8")
        paths = [p for p in page_path.parent.iterdir() if p.is_file() and not p.is_symlink()]
        if match := _MANIFEST.search(page):
            digests = dict(json.loads(html.unescape(match[1])))
            return [p for p in paths if p.name in digests and digests[p.name] == _compute_digest(p)]
        if _VERSION_0_2_MARKER.search(page):
            # These pages have no digests, but were written after the files that they name.
            page_time, names = page_path.stat().st_mtime_ns, _parse_captioned_names(page)
            return [p for p in paths if p.name in names and p.stat().st_mtime_ns <= page_time]
    except OSError, ValueError, TypeError:  # a missing or damaged page identifies no file
        pass
    return []


def _parse_captioned_names(page: str) -> set[str]:
    """The patterns are those of the pages of 0.2.0, and do not follow the current template."""
    patterns = (
        r"\(([^()<>]+\.(?:png|csv))\)\s*</figcaption>",
        r"This is part of ([^<>]+\.csv), which has [^<>]+</figcaption>",
        r'<pre>model, idata = bayeszoo\.load\("(fit\.nc)"\)</pre>',
    )
    return {html.unescape(name) for pattern in patterns for name in re.findall(pattern, page)}


def _compute_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
