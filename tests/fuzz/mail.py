"""Fuzzes the reader of .eml and mbox files: python -m tests.fuzz.mail SECONDS

A sound file must give back its subjects and bodies. A damaged one must be read, or refused with a message.
"""

import re
from email.message import EmailMessage

from tests.fuzz.driver import main
from tests.fuzz.files import damaged, read_back, sentence

SEPARATOR = b"From ann@example.org Mon Jan  1 09:30:00 2024\n"
BODY_LINES = ["\n", "\n\n", "\nFrom here on", "\n>From there", "\n--", "\nSubject: no", "=", "=20"]
SYNTAX = [
    b"=?utf-8?b?",
    b"=?x?q?=ff?=",
    b"?=",
    b"<",
    b"(",
    b"@",
    b"*0*=",
    b"; a*=",
    b"\n ",
    b"\n" + SEPARATOR,
]
SYNTAX += [
    b"\nContent-Type: multipart/mixed\n",
    b"\nContent-Type: multipart/related; boundary=part; start=x\n",
    b"\nContent-Type: message/rfc822\n",
    b"\nContent-Type: text/plain; charset=utf-16\n",
    b"\nContent-Type: text/plain; charset=hex\n",
    b"\nContent-Transfer-Encoding: base64\n",
    b"\nContent-Transfer-Encoding: x-uuencode\n",
    b"\nDate: 31 Feb 99999999999 25:61 +9999\n",
]


def message(rng):
    """Return (a message's bytes, the text that it should give)."""
    subject, body, mail = sentence(rng, marks=",;:"), sentence(rng, BODY_LINES), EmailMessage()
    mail["From"] = rng.choice(["ann@example.org", '"Müller, Ann" <ann@example.org>'])
    mail["Date"] = "Mon, 01 Jan 2024 09:30:00 +0100"
    mail["Subject"] = subject
    mail.set_content(body, cte=rng.choice(["8bit", "quoted-printable", "base64"]))
    # The boundaries are set, since the module would draw them without the seed.
    if rng.random() < 0.3:
        mail.add_alternative(f"<p>{body}</p>", subtype="html")
        mail.set_boundary("inner")
    if rng.random() < 0.3:
        mail.add_attachment(rng.randbytes(20), "application", "pdf", filename="résumé.pdf")
        mail.set_boundary("part")
    return mail.as_bytes(), f"{subject}\n{body}"


def case(rng):
    messages, texts = zip(*(message(rng) for _ in range(rng.randint(1, 4))), strict=True)
    if len(messages) == 1:
        name, data = "input.eml", messages[0]
    else:
        escaped = (re.sub(rb"(?m)^(>*From )", rb">\1", one) for one in messages)
        name, data = "input.mbox", b"".join(SEPARATOR + one + b"\n" for one in escaped)
    if rng.random() < 0.3:
        data = data.replace(b"\n", b"\r\n")
    if rng.random() < 0.3:
        rows, said = read_back(name, data, rng)
        assert rows is not None, f"a sound file is refused: {said}"
        # Python's own folding of an encoded subject may add or lose a space.
        found, expected = (
            [text.replace(" ", "") for text in some] for some in ([row["text"] for row in rows], texts)
        )
        assert found == expected, ascii((found, expected))
        return "sound"
    rows, _ = read_back(name, damaged(data, rng, SYNTAX), rng)
    return "refused" if rows is None else "read"


if __name__ == "__main__":
    main(case, __doc__)
