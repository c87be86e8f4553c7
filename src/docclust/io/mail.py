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
    policy = email.policy.default.clone(header_factory=_parse_header)
    records = []
    for number, content in enumerate(contents, 1):
        message = email.message_from_bytes(content, policy=policy)
        subject, sender, date = (_header(message, field) for field in ("Subject", "From", "Date"))
        bodies = [body for kind in ("plain", "html") if (body := message.get_body((kind,))) is not None]
        if message.get_content_maintype() == "multipart" and not message.is_multipart():
            # It promises parts but has no boundary, so all of it is the body.
            bodies = [message]
        try:
            text = next(filter(None, (_decode_body(body, options).strip() for body in bodies)), "")
        except ValueError as error:
            raise ValueError(f"the body of message {number:,}: {error}") from error
        text = "\n".join(filter(None, [subject, text.replace("\r\n", "\n")]))
        records.append({"file": name, "sender": sender, "date": date, "subject": subject, "text": text})
        for part in message.walk():
            if not part.is_multipart() and part not in bodies:
                listing.skip(f"{name}: {part.get_filename() or part.get_content_type()}", "attached")
    return records


def _parse_header(field: str, value: str) -> Any:
    """A MIME field too malformed to parse loses its parameters, and any other is kept as it was sent."""
    import email.policy

    parse = email.policy.default.header_factory
    try:
        return parse(field, value)
    except (ValueError, LookupError, AttributeError, TypeError, OverflowError):
        return parse(field, re.split(r"[^\w/-]", value)[0]) if field.lower().startswith("content-") else value


def _header(message: "EmailMessage", field: str) -> str:
    """The decoded value, with a date in ISO 8601."""
    value = message.get(field, "")
    moment = getattr(value, "datetime", None)
    return moment.isoformat() if moment else str(value)


def _decode_body(body: "MIMEPart", options: ReadOptions) -> str:
    """A body that does not fit its charset, or UTF-8 if it names none, is read as any text file is."""
    data: Any = body.get_payload(decode=True)
    charset = body.get_content_charset("utf-8")
    with suppress(LookupError, UnicodeError):
        # Mail programs send Windows' quotes and dashes under the name of ISO 8859-1.
        return data.decode("cp1252" if charset == "iso-8859-1" else charset, options.encoding_errors)
    with open_text(data, options) as file:
        return file.read()
