"""Time zones as strings. The syntax extends `str(zone)`, which is what format 1 stored."""

import ast
import datetime
import re
import zoneinfo
from pathlib import Path

from dateutil import tz

from bayeszoo.core.errors import InputError

_FIXED_OFFSET = re.compile(r"UTC(?:([+-][\d:.]+)(?: (.*))?)?", re.DOTALL)
_CONSTRUCTOR = re.compile(r"(tzutc|tzlocal|tzoffset|tzstr|tzfile|pytz\.FixedOffset)\((.*)\)")


def format_time_zone(zone: datetime.tzinfo) -> str:
    """Raise InputError unless `parse_time_zone` returns an equivalent zone."""
    if isinstance(zone, datetime.timezone):
        unnamed = str(datetime.timezone(zone.utcoffset(None)))
        if str(zone) == unnamed:
            return unnamed
        return f"{'UTC+00:00' if unnamed == 'UTC' else unnamed} {zone}"
    description = str(zone)
    if isinstance(zone, tz.tzfile) and (path := Path(zone._filename)).is_absolute():
        # The path may be a link, such as /etc/localtime, whose target has the IANA key.
        description = f"tzfile({str(path if 'zoneinfo' in path.parts else path.resolve())!r})"
    if isinstance(zone, zoneinfo.ZoneInfo) and description == "UTC":
        return "ZoneInfo:UTC"
    if parse_time_zone(description) is None:
        raise InputError(
            f"The time zone {zone!r} has no IANA key or fixed offset. Use tz_convert('UTC')."
        )
    return description


def parse_time_zone(description: str) -> datetime.tzinfo | None:
    """Return None if `description` identifies no zone on this machine."""
    try:
        if match := _FIXED_OFFSET.fullmatch(description):
            offset, name = match.groups()
            delta = datetime.datetime.strptime(offset or "Z", "%z").utcoffset()
            assert delta is not None
            return datetime.timezone(delta) if name is None else datetime.timezone(delta, name)
        if not (match := _CONSTRUCTOR.fullmatch(description)):
            return zoneinfo.ZoneInfo(description.removeprefix("ZoneInfo:"))
        constructor, arguments = match[1], ast.literal_eval(f"[{match[2]}]")
        if constructor == "tzfile":
            key = arguments[0].replace("\\", "/").rpartition("zoneinfo/")[2]
            return tz.gettz(key) if re.fullmatch(r"\w[\w+/-]*", key) else None
        if constructor == "pytz.FixedOffset":
            return datetime.timezone(datetime.timedelta(minutes=arguments[0]))
        return getattr(tz, constructor)(*arguments)
    except KeyError, ValueError, SyntaxError, OSError:
        return None
