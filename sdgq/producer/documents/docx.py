"""Word documents, as HTML."""

import io
import zipfile

from sdgq.errors import InputError
from sdgq.files.text import MB

MAX_EXPANDED_BYTES = 500 * MB
_STYLES = "p[style-name='Title'] => title:fresh\np[style-name='Code'] => pre:separator('\\n')"


def docx_to_html(data: bytes) -> str:
    import mammoth

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            expanded = sum(member.file_size for member in archive.infolist())
        if expanded <= MAX_EXPANDED_BYTES:
            result = mammoth.convert_to_html(io.BytesIO(data), style_map=_STYLES, convert_image=lambda image: [])
            return str(result.value)
    # A damaged file can fail anywhere in the zip, XML and Word layers, each with errors of its own.
    except Exception as error:
        raise InputError("is damaged, or is not a Word document. Open it and save it again as .docx.") from error
    raise InputError(f"expands to more than the limit of {MAX_EXPANDED_BYTES // MB} MB. Split the document.")
