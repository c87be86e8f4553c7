"""Reads files that are documents: plain text, e-mail, PDF and Word."""

import io
import logging
import mimetypes
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from docclust._base.extras import import_extra
from docclust.io.archives import decompress
from docclust.io.content import AccessError, Content, Spool
from docclust.io.decoding import NotTextError, read_text
from docclust.io.listing import Listing
from docclust.io.mail import is_mail, maildir_housekeeping, read_mail
from docclust.io.options import ReadOptions, format_of, suffix_of
from docclust.io.source import Source

# Word stores a text box twice, once as a fallback for old programs.
_WORD_PARAGRAPHS = ".//w:p[not(ancestor::*[local-name() = 'Fallback'])]"
# python-docx's own `text` leaves out tracked insertions, fields and form controls.
_WORD_RUNS = "w:r | *[not(self::w:del or self::w:moveFrom)]/w:r | w:sdt/w:sdtContent/w:r"


def is_document(name: str, content: Content) -> bool:
    """Whether a file given by itself holds documents, and not rows or lines."""
    return suffix_of(name) in _EXTRACTORS or is_mail(name, content)


def read_documents(listing: Listing, options: ReadOptions, spool: Spool) -> Source:
    """A row for each file or message. Whatever gives none is added to the listing's skipped files."""
    is_all_mail = True

    def records() -> Iterator[dict[str, Any]]:
        nonlocal is_all_mail
        for record in _read_files(listing, options):
            is_all_mail = is_all_mail and "subject" in record
            yield record

    source = Source.from_records(records(), spool)
    if len(source) and is_all_mail:
        return replace(source, notes=["a text per message"], title="subject")
    return replace(source, notes=["a text per file"], title="file")


def _read_files(listing: Listing, options: ReadOptions) -> Iterator[dict[str, Any]]:
    housekeeping = maildir_housekeeping(listing.files)
    for name, fetch in listing.files.items():
        if name in housekeeping:
            listing.skip(name, "beside the mail")
            continue
        if format_of(name):
            listing.skip(name, "with a table, see --format")
            continue
        try:
            spool = Spool()
            yield from _read_file(name, decompress(fetch(spool), spool), listing, options)
        except NotTextError:
            listing.skip(name, "without text")
        except AccessError:
            raise
        except OSError:
            listing.skip(name, "unreadable")
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error


def _read_file(
    name: str, content: Content, listing: Listing, options: ReadOptions
) -> Iterable[dict[str, Any]]:
    if is_mail(name, content):
        return read_mail(name, content, listing, options)
    if extract := _EXTRACTORS.get(suffix_of(name)):
        data = content.read()
        try:
            text = extract(data)
        except (ImportError, MemoryError):
            raise
        except Exception:
            # On a damaged file, these readers raise errors of many types.
            listing.skip(name, "damaged or locked")
            return []
        if not text.strip():
            raise NotTextError
    elif (mimetypes.guess_type(name)[0] or "").startswith(("image/", "audio/", "font/")):
        raise NotTextError
    else:
        text = read_text(content, options)
    return [{"file": name, "text": text}]


def _pdf_text(data: bytes) -> str:
    pypdf = import_extra("pypdf", "documents")
    # Without a handler, pypdf's remarks on each flaw that it mends go to standard error.
    logger = logging.getLogger("pypdf")
    if not logger.handlers:
        logger.addHandler(logging.NullHandler())
    return "\n".join(page.extract_text() for page in pypdf.PdfReader(io.BytesIO(data)).pages)


def _word_text(data: bytes) -> str:
    body = import_extra("docx", "documents").Document(io.BytesIO(data)).element.body
    paragraphs = body.xpath(_WORD_PARAGRAPHS)
    return "\n".join("".join(run.text for run in paragraph.xpath(_WORD_RUNS)) for paragraph in paragraphs)


_EXTRACTORS = {".pdf": _pdf_text, ".docx": _word_text}
