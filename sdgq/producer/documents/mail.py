"""An e-mail's body, under its subject."""

import codecs
import email
import email.policy
from contextlib import suppress
from email.message import MIMEPart

from sdgq.files.text import decode, doubt_about, encoding_of
from sdgq.producer.documents.html import read_html
from sdgq.producer.documents.markdown import plain_to_html
from sdgq.text.blocks import BlockNode, Document, Skipped


def read_mail(data: bytes) -> Document:
    # Python's decoder takes a space after a line's "=" for text, and loses the rest if the line ends in a bare CR.
    lines = b"\n".join(line.rstrip(b" \t") for line in data.splitlines())
    message = email.message_from_bytes(lines, policy=email.policy.default)
    blocks: list[BlockNode] = []
    doubt = ""
    if body := message.get_body(("html", "plain")):  # Only the HTML shows what was struck out.
        text, doubt = _text(body)
        blocks += read_html(text if body.get_content_subtype() == "html" else plain_to_html(text)).blocks
    for part in message.iter_attachments():
        blocks.append(Skipped(part.get_filename() or part.get_content_type(), "attachment"))
    headers = " ".join(f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Date") if name in message)
    blocks += [Skipped(headers, "mail header")] if headers else []
    return Document(blocks, str(message["Subject"] or ""), doubt)


def _text(body: MIMEPart) -> tuple[str, str]:
    """With a warning if its encoding is a guess: a relay writes `unknown-8bit`, and many mailers `us-ascii` for any."""
    payload = body.get_payload(decode=True)
    assert isinstance(payload, bytes)
    with suppress(LookupError):
        if (charset := codecs.lookup(body.get_content_charset("ascii")).name) != "ascii":
            return decode(payload, "", charset), ""
    guess = encoding_of(payload, "")
    return decode(payload, "", guess), doubt_about(guess)
