"""Reads e-mail: one message in a file, as in a Maildir, or many in an mbox."""

import codecs
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any

from docclust.io.content import BLOCK_BYTES, Content
from docclust.io.decoding import read_text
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
# The header of a message (RFC 5322): fields, which may be folded, down to a blank line.
_HEADER = re.compile(rb"(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*+)++(?=\n|\Z)")
# Only mail programs write these fields. A memo may begin with "From:" and "Subject:" too.
_MAILER_FIELD = re.compile(
    rb"^(?:message-id|mime-version|received|return-path):", re.MULTILINE | re.IGNORECASE
)
# In a Maildir, which keeps its messages in the folders cur and new, these will do.
_AUTHOR_FIELD = re.compile(rb"^(?:from|subject):", re.MULTILINE | re.IGNORECASE)
# A Maildir's messages are named by their time of delivery, and may end in flags.
_MAILDIR_MESSAGE = re.compile(r"(.*/|)(?:cur|new)/(?:\d{9,}\.[^/]+|[^/]+[:;!]2,[A-Za-z]*)")
# A file is known as mail by this many of its first bytes.
_OPENING_BYTES = 1 << 16


def is_mail(name: str, content: Content) -> bool:
    opening = content.read(0, _OPENING_BYTES)
    if suffix_of(name) == ".eml" or _is_mbox(name, opening):
        return True
    field = _AUTHOR_FIELD if PurePosixPath(name).parent.name in ("cur", "new") else _MAILER_FIELD
    header = _HEADER.match(_with_line_feeds(opening))
    return header is not None and field.search(header[0]) is not None


def maildir_housekeeping(names: Collection[str]) -> set[str]:
    """Return the files of Maildirs that are no messages: a server's indexes, and unfinished deliveries."""
    roots = {PurePosixPath(found[1]) for name in names if (found := _MAILDIR_MESSAGE.fullmatch(name))}
    folders = roots | {root / "tmp" for root in roots}
    return {name for name in names if folders and PurePosixPath(name).parent in folders}


def read_mail(
    name: str, content: Content, listing: Listing, options: ReadOptions
) -> Iterator[dict[str, Any]]:
    """A record for each message. Its text is the subject and the body, and attachments are skipped."""
    import email.policy

    policy = email.policy.default.clone(header_factory=_parse_header)
    for number, data in enumerate(_messages(name, content), 1):
        message = email.message_from_bytes(data, policy=policy)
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
        yield {"file": name, "sender": sender, "date": date, "subject": subject, "text": text}
        for part in message.walk():
            if not part.is_multipart() and part not in bodies:
                listing.skip(f"{name}: {part.get_filename() or part.get_content_type()}", "attached")


def _messages(name: str, content: Content) -> Iterator[bytes]:
    """Yield each message, with line feeds for its line ends. An mbox is read a chunk at a time."""
    if content.starts_with(codecs.BOM_UTF8):
        content = content.part(len(codecs.BOM_UTF8))
    chunks = map(_with_line_feeds, content.line_chunks(BLOCK_BYTES))
    if not _is_mbox(name, content.read(0, _OPENING_BYTES)):
        yield b"".join(chunks)
        return
    for message in _split_mbox(chunks):
        if message.strip():
            yield _ESCAPED_FROM.sub(rb"\1", message)


def _split_mbox(chunks: Iterator[bytes]) -> Iterator[bytes]:
    last = b""
    for chunk in chunks:
        *complete, last = _SEPARATOR.split(last + chunk)
        yield from complete
    yield last


def _is_mbox(name: str, opening: bytes) -> bool:
    suffix = suffix_of(name)
    return suffix == ".mbox" or (suffix != ".eml" and _FIRST_SEPARATOR.match(opening) is not None)


def _with_line_feeds(data: bytes) -> bytes:
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")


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
    return read_text(Content.of_bytes(data), options)
