"""Reads e-mail: one message in an .eml file, or many in an mbox."""

import codecs
import re
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from docclust.io.decoding import open_text
from docclust.io.listing import Listing
from docclust.io.options import ReadOptions, suffix_of

if TYPE_CHECKING:
    from email.message import EmailMessage, MIMEPart

# The line that opens each message of an mbox (RFC 4155): a sender and a time, over a header field.
# The mailbox module needs a file on disk, and cuts a message at any line that starts with "From ".
_SEPARATOR = re.compile(rb"^From .*\d:\d\d.*\n(?=[!-9;-~]+:)", re.MULTILINE)
# A file of another name is an mbox only if that time has the standard form.
_FIRST_SEPARATOR = re.compile(rb"From .* \w{3} \w{3} +\d+ +\d+:\d\d.*\n[!-9;-~]+:")
_ESCAPED_FROM = re.compile(rb"^>(>*From )", re.MULTILINE)


def is_mail(name: str, data: bytes) -> bool:
    return suffix_of(name) in (".eml", ".mbox") or _FIRST_SEPARATOR.match(data) is not None


def read_mail(name: str, data: bytes, listing: Listing, options: ReadOptions) -> list[dict[str, Any]]:
    """A record for each message. Its text is the subject and the body, and attachments are skipped."""
    import email.policy

    data = re.sub(rb"\r\n?", b"\n", data.removeprefix(codecs.BOM_UTF8))
    contents = [data]
    if suffix_of(name) != ".eml":
        contents = [_ESCAPED_FROM.sub(rb"\1", part) for part in _SEPARATOR.split(data) if part.strip()]
    records = []
    for content in contents:
        message = email.message_from_bytes(content, policy=email.policy.default)
        subject, sender, date = (_header(message, field) for field in ("Subject", "From", "Date"))
        body = message.get_body(("plain", "html"))
        if body is None and message.get_content_maintype() == "multipart" and not message.is_multipart():
            # It promises parts but has no boundary, so all of it is the body.
            body = message
        text = "" if body is None else _decode_body(body, options)
        text = "\n".join(filter(None, [subject, text.replace("\r\n", "\n").strip()]))
        records.append({"file": name, "sender": sender, "date": date, "subject": subject, "text": text})
        for part in message.iter_attachments():
            listing.skip(f"{name}: {part.get_filename() or part.get_content_type()}", "attached")
    return records


def _header(message: "EmailMessage", field: str) -> str:
    """The decoded value, with a date in ISO 8601. A value too malformed to parse is kept as it was sent."""
    try:
        value = message.get(field, "")
    except (ValueError, LookupError, AttributeError, TypeError, OverflowError):
        return next(raw for key, raw in message.raw_items() if key.lower() == field.lower())
    moment = getattr(value, "datetime", None)
    return moment.isoformat() if moment else str(value)


def _decode_body(body: "MIMEPart", options: ReadOptions) -> str:
    """A body that does not fit its charset, or UTF-8 if it names none, is read as any text file is."""
    data: Any = body.get_payload(decode=True)
    with suppress(LookupError, UnicodeError):
        return data.decode(body.get_content_charset("utf-8"), options.encoding_errors)
    with open_text(data, options) as file:
        return file.read()
