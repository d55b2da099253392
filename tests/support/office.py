"""Small Office files and e-books, written by hand."""

import io
import zipfile
from html import escape

OOXML = "http://schemas.openxmlformats.org"
WORD = f'xmlns:w="{OOXML}/wordprocessingml/2006/main" xmlns:m="{OOXML}/officeDocument/2006/math"'
RELATION = f"{OOXML}/officeDocument/2006/relationships"
HEADINGS = "".join(
    f'<w:style w:type="paragraph" w:styleId="Heading{n}"><w:name w:val="heading {n}"/></w:style>' for n in (1, 2, 3)
)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def relations(*pairs):
    entries = (
        f'<Relationship Id="r{n}" Type="{RELATION}/{kind}" Target="{to}"/>' for n, (kind, to) in enumerate(pairs)
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{"".join(entries)}</Relationships>'


def run(text, style=""):
    return f'<w:r><w:rPr>{style}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def paragraph(*runs, style="", level=None):
    named = f'<w:pStyle w:val="{style}"/>' if style else ""
    numbered = "" if level is None else f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'
    return f"<w:p><w:pPr>{named}{numbered}</w:pPr>{''.join(runs)}</w:p>"


def table(rows):
    """Each cell is its runs."""
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return "<w:tbl>" + "".join(f"<w:tr>{row}</w:tr>" for row in cells) + "</w:tbl>"


def numbering(*levels):
    """Each level is its format and its label, such as ("decimal", "%1.%2")."""
    body = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for n, (kind, label) in enumerate(levels)
    )
    used = '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    return f'<w:abstractNum w:abstractNumId="0">{body}</w:abstractNum>{used}'


def docx(*body, styles="", **parts):
    """`parts` are such as `footnotes` and `numbering`."""
    parts |= {"styles": HEADINGS + styles}
    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", "word/document.xml")),
            "word/document.xml": f"<w:document {WORD}><w:body>{''.join(body)}</w:body></w:document>",
            "word/_rels/document.xml.rels": relations(*((name, f"{name}.xml") for name in parts)),
        }
        | {f"word/{name}.xml": f"<w:{name} {WORD}>{content}</w:{name}>" for name, content in parts.items()}
    )


def odt(body, styles=""):
    names = {"office": "office", "text": "text", "style": "style", "fo": "xsl-fo-compatible"}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in names.items())
    content = (
        f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body></office:document-content>"
    )
    return zipped({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})


def pptx(*slides, shapes="", parts=None):
    """Each slide is its attributes and its runs. All have `shapes` too, and are linked to `parts` as r0, r1 and on."""
    spaces = f'xmlns:p="{OOXML}/presentationml/2006/main" xmlns:a="{OOXML}/drawingml/2006/main" xmlns:r="{RELATION}"'
    ids = "".join(f'<p:sldId id="{256 + n}" r:id="r{n}"/>' for n in range(len(slides)))
    files = {
        "_rels/.rels": relations(("officeDocument", "ppt/presentation.xml")),
        "ppt/presentation.xml": f"<p:presentation {spaces}><p:sldIdLst>{ids}</p:sldIdLst></p:presentation>",
        "ppt/_rels/presentation.xml.rels": relations(*(("slide", f"slides/slide{n}.xml") for n in range(len(slides)))),
    }
    for n, (attributes, runs) in enumerate(slides):
        shape = f"<p:cSld><p:spTree><p:sp><p:txBody><a:p>{runs}</a:p></p:txBody></p:sp>{shapes}</p:spTree></p:cSld>"
        files[f"ppt/slides/slide{n}.xml"] = f"<p:sld {spaces} {attributes}>{shape}</p:sld>"
        files[f"ppt/slides/_rels/slide{n}.xml.rels"] = relations(*(("diagramData", f"/{name}") for name in parts or ()))
    return zipped(files | (parts or {}))


def xlsx(rows, styles="", name="Tolls", merged="", parts=None):
    """`rows` is the XML of the one sheet's data, and `merged` is such as "A1:B1 C1:C2"."""
    merges = "".join(f'<mergeCell ref="{cells}"/>' for cells in merged.split())
    space = f'xmlns="{OOXML}/spreadsheetml/2006/main" xmlns:r="{RELATION}"'
    return zipped(
        {
            "_rels/.rels": relations(("officeDocument", "xl/workbook.xml")),
            "xl/workbook.xml": f'<workbook {space}><sheets><sheet name="{name}" r:id="r0"/></sheets></workbook>',
            "xl/_rels/workbook.xml.rels": relations(("worksheet", "worksheets/sheet1.xml"), ("styles", "styles.xml")),
            "xl/worksheets/sheet1.xml": f"<worksheet {space}><sheetData>{rows}</sheetData>"
            f"<mergeCells>{merges}</mergeCells></worksheet>",
            "xl/styles.xml": f"<styleSheet {space}>{styles}</styleSheet>",
        }
        | (parts or {})
    )


def epub(title, **chapters):
    items = "".join(f'<item id="{name}" href="text/{name}.xhtml"/>' for name in sorted(chapters))
    spine = "".join(f'<itemref idref="{name}"/>' for name in chapters)
    package = f"<metadata><title>{title}</title></metadata><manifest>{items}</manifest><spine>{spine}</spine>"
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/index.opf"/></container>',
            "book/index.opf": f"<package>{package}</package>",
        }
        | {
            f"book/text/{name}.xhtml": f"<html><head><title/></head><body>{b}</body></html>"
            for name, b in chapters.items()
        }
    )
