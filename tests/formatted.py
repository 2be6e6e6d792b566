"""Small formatted documents that hold what real ones do."""

import io
import zipfile

from shiftalign.formats.records import InputFile
from shiftalign.formats.table import formatted_type

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
SPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    f'xmlns:m="{OFFICE}/math" xmlns:r="{OFFICE}/relationships" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006" '
    'xmlns:wp="http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing"'
)
PACKAGE = "http://schemas.openxmlformats.org/package/2006"
WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"


def parse(name, data):
    data = data.encode() if isinstance(data, str) else data
    return formatted_type(name).parse(data, InputFile(name))


def texts(name, data):
    return [block.segment.text for block in parse(name, data).blocks]


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            stored = zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED
            archive.writestr(zipfile.ZipInfo(name), content, stored)
    return file.getvalue()


def members(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def relationships(targets):
    entries = "".join(
        f'<Relationship Id="{kind}" Type="{OFFICE}/relationships/{kind}" Target="{target}"'
        + (' TargetMode="External"/>' if kind == "hyperlink" else "/>")
        for kind, target in targets.items()
    )
    return f'<Relationships xmlns="{PACKAGE}/relationships">{entries}</Relationships>'


def docx(body, **parts):
    """A whole package. Each keyword, such as `styles`, is the content of one more part."""
    types = {"document": "document.main", **{name: name for name in parts}}
    overrides = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="{WORD_TYPE}.{kind}+xml"/>'
        for name, kind in types.items()
    )
    related = {"hyperlink": "https://example.org/", **{name: f"{name}.xml" for name in parts}}
    roots = {name: "hdr" if name == "header" else name for name in parts}
    return zipped(
        {
            "[Content_Types].xml": (
                f'<Types xmlns="{PACKAGE}/content-types"><Default Extension="rels" ContentType='
                f'"application/vnd.openxmlformats-package.relationships+xml"/>{overrides}</Types>'
            ),
            "_rels/.rels": relationships({"officeDocument": "word/document.xml"}),
            "word/_rels/document.xml.rels": relationships(related),
            "word/document.xml": f"<w:document {SPACES}><w:body>{body}</w:body></w:document>",
            **{
                f"word/{name}.xml": f"<w:{root} {SPACES}>{parts[name]}</w:{root}>"
                for name, root in roots.items()
            },
        }
    )


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*contents, properties=""):
    runs = (content if content.startswith("<") else run(content) for content in contents)
    return f"<w:p><w:pPr>{properties}</w:pPr>{''.join(runs)}</w:p>"


def field(instruction, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{mark}"/></w:r>' for mark in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(text)}</w:tc>" for text in row) for row in rows)
    grid = '<w:gridCol w:w="3000"/>' * len(rows[0])
    body = "".join(f"<w:tr>{row}</w:tr>" for row in cells)
    return f"<w:tbl><w:tblPr/><w:tblGrid>{grid}</w:tblGrid>{body}</w:tbl>"


def text_box(text):
    box = f"<w:txbxContent>{paragraph(text)}</w:txbxContent>"
    return (
        f'<w:r><mc:AlternateContent><mc:Choice Requires="wps"><w:drawing>{box}</w:drawing>'
        f"</mc:Choice><mc:Fallback><w:pict>{box}</w:pict></mc:Fallback></mc:AlternateContent></w:r>"
    )


def epub(*chapters, extra=None):
    """A book whose chapters are (heading, body), and whose manifest lists them backwards."""

    def page(title, body):
        return (
            '<?xml version="1.0" encoding="utf-8"?>\n<html xmlns="http://www.w3.org/1999/xhtml" '
            'xmlns:epub="http://www.idpf.org/2007/ops" xml:lang="en">'
            f"<head><title>{title}</title></head><body>{body}</body></html>"
        )

    numbers = range(len(chapters))
    items = "".join(
        f'<item id="c{n}" href="part%20{n}.xhtml" media-type="application/xhtml+xml"/>'
        for n in reversed(numbers)
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in numbers)
    links = "".join(f'<li><a href="part%20{n}.xhtml">{chapters[n][0]}</a></li>' for n in numbers)
    labels = "".join(f"<navLabel><text>{heading}</text></navLabel>" for heading, _ in chapters)
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="a/book.opf"/></container>',
            "a/book.opf": (
                '<package version="3.0" xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata>'
                f"<dc:title>{chapters[0][0]}</dc:title><dc:language>en</dc:language></metadata>"
                f'<manifest>{items}<item id="ncx" href="toc.ncx" media-type="application/x-dtbncx'
                '+xml"/><item id="nav" href="nav.xhtml" media-type="application/xhtml+xml" '
                f'properties="nav"/></manifest><spine>{spine}</spine></package>'
            ),
            "a/nav.xhtml": page("", f'<nav epub:type="toc"><ol>{links}</ol></nav>'),
            "a/toc.ncx": f"<ncx>{labels}</ncx>",
            **{
                f"a/part {n}.xhtml": page(heading, f"<h1>{heading}</h1>\n{body}")
                for n, (heading, body) in enumerate(chapters)
            },
            **(extra or {}),
        }
    )


BOLD, RAISED = "<w:b/>", '<w:vertAlign w:val="superscript"/>'
HEADING, NUMBERED = '<w:pStyle w:val="H"/>', '<w:numPr><w:numId w:val="1"/></w:numPr>'
NOTE_REFERENCE = '<w:r><w:footnoteReference w:id="2"/></w:r>'
NOTE_MARK = "<w:r><w:footnoteRef/></w:r>"
PICTURE = '<wp:inline><wp:docPr descr="A red car"/></wp:inline>'
WORD_PARTS = {
    "styles": (
        '<w:style w:type="paragraph" w:styleId="H"><w:name w:val="heading 1"/>'
        '<w:rPr><w:b/><w:sz w:val="32"/></w:rPr></w:style>'
        '<w:style w:type="character" w:styleId="Unseen"><w:rPr><w:vanish/></w:rPr></w:style>'
    ),
    "numbering": (
        '<w:abstractNum w:abstractNumId="0"><w:lvl w:ilvl="0"><w:start w:val="1"/>'
        '<w:numFmt w:val="decimal"/><w:lvlText w:val="3.%1"/></w:lvl></w:abstractNum>'
        '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
    ),
}

PAGE_BODY = """<p class="lead">Read <a href="/faq?a=1&amp;b=2" title="Questions">our <b>best</b>
answers</a> &amp; call <code>open()</code>.<sup><a href="#fn1">1</a></sup><br/>Then stop.</p>
<ol start="3"><li>Click <img src="a.png" alt="A red car"/> twice.<ul><li>10<sup>6</sup> cells\
</li></ul></li></ol>
<table><tr><th>Name</th><td><em>Value</em> here</td></tr></table>
<pre><code>if a &lt; b:
    <span>stop</span>()</code></pre>
<p>The area is <math><mi>π</mi><mi>r</mi></math> now.<!-- no --><span hidden="">No.</span></p>
<aside epub:type="footnote" id="fn1"><p>Ibid.</p></aside>"""

DOCUMENTS = {
    "a.html": (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8"><title>A page</title></head>'
        f"<body><h1>A page</h1>\n{PAGE_BODY}</body></html>\n"
    ).encode(),
    "a.epub": epub(("One", PAGE_BODY), ("Two", "<p>The <i>end</i>.</p>")),
    "a.md": b"""---
title: 'A page'
lang: en
---
# A *page* ##

See [the end](#the-end), [the docs][d], [d] and <https://example.org/a_b>.[^1] It has **bold
and _nested_ text**, `code`, ~~old~~ words and $x_1$.\\
Then <kbd>Ctrl</kbd> stops.

> 1. An item with ![A red car](a.png "Its title") in it,
>    which is wrapped.
> 1. [ ] A task

| Name | `a\\|b` |
|---|--:|
| Name | *x* y |

```sh
  ls -l  # list
```

::: tip
<div align="center">Raw <b>HTML</b></div>

:::

The end
=======

[d]: https://example.org/docs
[^1]: Ibid.
""",
    "a.docx": docx(
        paragraph('<w:bookmarkStart w:id="1" w:name="a"/>', "A page", properties=HEADING)
        + paragraph(
            '<w:bookmarkEnd w:id="1"/>',
            "Re",
            "ad ",
            f'<w:hyperlink r:id="hyperlink">{run("our ")}{run("best", BOLD)}</w:hyperlink>',
            run(" ans", BOLD),
            '<w:proofErr w:type="spellEnd"/>',
            run("wers", f'{BOLD}<w:lang w:val="en-GB"/>'),
            '<w:del w:id="5" w:author="A"><w:r><w:delText> soon</w:delText></w:r></w:del>',
            f'<w:ins w:id="6" w:author="A">{run(" now")}</w:ins>',
            ".",
            NOTE_REFERENCE,
        )
        + paragraph("Figure ", field("SEQ Figure", "7"), ": 10", run("6", RAISED), " cells")
        + paragraph("Stop", "<w:r><w:tab/></w:r>", "here", properties=NUMBERED)
        + paragraph(
            f"<w:sdt><w:sdtPr><w:dataBinding/></w:sdtPr><w:sdtContent>{run('Title')}"
            "</w:sdtContent></w:sdt>",
            " is ",
            "<m:oMath><m:r><m:t>πr</m:t></m:r></m:oMath>",
            text_box("In a box."),
            f"<w:r><w:drawing>{PICTURE}</w:drawing></w:r>",
        )
        + table(["Name", "Value"])
        + "<w:sectPr><w:titlePg/><w:docGrid/></w:sectPr>",
        footnotes=f'<w:footnote w:id="2">{paragraph(NOTE_MARK, " Ibid.")}</w:footnote>',
        header=paragraph("Page ", field("PAGE", "1")),
        **WORD_PARTS,
    ),
}
