"""Small PDFs, written by hand."""


def pdf(*pages, turn=0):
    """A page is a list of (x, y, size, words). Words that begin with $ are set in Courier."""
    fonts = "".join(f"/{name}<</Type/Font/Subtype/Type1/BaseFont/{name}>>" for name in ("Helvetica", "Courier"))
    kids = " ".join(f"{3 + 2 * n} 0 R" for n in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    for lines in pages:
        text = "".join(
            f"BT /{'Courier' if words[0] == '$' else 'Helvetica'} {size} Tf {x} {y} Td ({words.lstrip('$')}) Tj ET\n"
            for x, y, size, words in lines
        )
        page = f"/MediaBox[0 0 600 800]/Rotate {turn}/Contents {len(objects) + 2} 0 R/Resources<</Font<<{fonts}>>>>"
        objects += [f"<</Type/Page/Parent 2 0 R{page}>>", f"<</Length {len(text)}>>stream\n{text}endstream"]
    body = "".join(f"{number} 0 obj\n{value}\nendobj\n" for number, value in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()
