"""An e-mail's body, under its subject."""

import email
import email.policy
from email.message import MIMEPart

from sdgq.files.text import decode
from sdgq.producer.documents.html import read_html
from sdgq.producer.documents.markdown import plain_to_html
from sdgq.text.blocks import Block, Document, Skipped


def read_mail(data: bytes) -> Document:
    message = email.message_from_bytes(data, policy=email.policy.default)
    blocks: list[Block] = []
    if body := message.get_body(("html", "plain")):  # Only the HTML shows what was struck out.
        text = _text(body)
        blocks += read_html(text if body.get_content_subtype() == "html" else plain_to_html(text)).blocks
    for part in message.iter_attachments():
        blocks.append(Skipped(part.get_filename() or part.get_content_type(), "attachment"))
    headers = " ".join(f"{name}: {message[name]}" for name in ("From", "To", "Cc", "Date") if name in message)
    return Document([*blocks, *([Skipped(headers, "mail header")] if headers else [])], str(message["Subject"] or ""))


def _text(body: MIMEPart) -> str:
    payload = body.get_payload(decode=True)
    assert isinstance(payload, bytes)
    return str(body.get_content()).replace("\r\n", "\n") if body.get_content_charset() else decode(payload, "")
