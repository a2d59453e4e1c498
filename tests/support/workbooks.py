"""Write workbooks record by record, as no library would: in old formats, or with odd parts.

The binary formats take `cells` as (row, column, value), counted from 0 and in order. A float is a
number, and an int is an index into `texts`.
"""

import struct
import zipfile

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
OPEN_DOCUMENT = "urn:oasis:names:tc:opendocument:xmlns"
END_OF_CHAIN, FREE = 0xFFFFFFFE, 0xFFFFFFFF


def _zip(path, parts):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        for name, pieces in parts.items():
            with book.open(name, "w") as part:
                for piece in pieces:
                    part.write(piece.encode() if isinstance(piece, str) else piece)
    return path


def _relation(kind, target):
    return [
        '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'
        f'<Relationship Id="r1" Type="{RELATIONS}/{kind}" Target="{target}"/></Relationships>'
    ]


def xlsx(path, rows, texts=(), dimension="", prefix=""):
    """`rows` are pieces of XML."""

    def sheet():
        yield f'<{prefix}worksheet xmlns="{MAIN}" xmlns:x="{MAIN}">'
        yield f'<dimension ref="{dimension}"/>' if dimension else ""
        yield f"<{prefix}sheetData>"
        yield from rows
        yield f"</{prefix}sheetData></{prefix}worksheet>"

    listed = '<sheets><sheet name="Data" sheetId="1" r:id="r1"/></sheets>'
    items = (f"<si><t>{text}</t></si>" for text in texts)
    parts = {
        "_rels/.rels": _relation("officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": [f'<workbook xmlns="{MAIN}" xmlns:r="{RELATIONS}">{listed}</workbook>'],
        "xl/_rels/workbook.xml.rels": _relation("worksheet", "worksheets/sheet1.xml"),
        "xl/sharedStrings.xml": [f'<sst xmlns="{MAIN}">', *items, "</sst>"],
        "xl/worksheets/sheet1.xml": sheet(),
    }
    return _zip(path, parts)


def ods_cell(text="", times=1):
    repeated = f' table:number-columns-repeated="{times}"' if times > 1 else ""
    if not text:
        return f"<table:table-cell{repeated}/>"
    start = f'<table:table-cell{repeated} office:value-type="string">'
    return f"{start}<text:p>{text}</text:p></table:table-cell>"


def ods_row(*cells, times=1):
    repeated = f' table:number-rows-repeated="{times}"' if times > 1 else ""
    return f"<table:table-row{repeated}>{''.join(cells)}</table:table-row>"


def ods(path, rows):
    spaces = " ".join(f'xmlns:{n}="{OPEN_DOCUMENT}:{n}:1.0"' for n in ("office", "table", "text"))
    content = [
        f"<office:document-content {spaces}><office:body><office:spreadsheet>",
        '<table:table table:name="Data">',
        *rows,
        "</table:table></office:spreadsheet></office:body></office:document-content>",
    ]
    parts = {
        "mimetype": ["application/vnd.oasis.opendocument.spreadsheet"],
        "META-INF/manifest.xml": [f'<manifest:manifest xmlns:manifest="{OPEN_DOCUMENT}"/>'],
        "content.xml": content,
    }
    return _zip(path, parts)


def xlsb(path, cells, texts=()):
    def varint(number):
        low, high = number & 0x7F, number >> 7
        return bytes([low | 0x80]) + varint(high) if high else bytes([low])

    def record(kind, content=b""):
        return varint(kind) + varint(len(content)) + content

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = [record(129), record(148, bytes(16)), record(145)]
    for row, column, value in cells:
        kind, form = (5, "<IId") if isinstance(value, float) else (7, "<III")
        sheet.append(record(0, struct.pack("<I13x", row)))
        sheet.append(record(kind, struct.pack(form, column, 0, value)))
    listed = record(156, struct.pack("<II", 0, 1) + wide("r1") + wide("Data"))
    counts = record(159, struct.pack("<II", len(texts), len(texts)))
    parts = {
        "_rels/.rels": _relation("officeDocument", "xl/workbook.bin"),
        "xl/workbook.bin": [record(131), listed, record(144), record(157, bytes(26)), record(132)],
        "xl/_rels/workbook.bin.rels": _relation("worksheet", "worksheets/sheet1.bin"),
        "xl/sharedStrings.bin": [counts, *(record(19, b"\0" + wide(text)) for text in texts)],
        "xl/worksheets/sheet1.bin": [b"".join(sheet), record(146), record(130)],
    }
    return _zip(path, parts)


def xls(path, cells, texts=()):
    def record(kind, content=b""):
        return struct.pack("<HH", kind, len(content)) + content

    def start(kind):
        return record(0x809, struct.pack("<HH12x", 0x600, kind))

    shared = record(0xFC, struct.pack("<II", len(texts), len(texts)))
    for text in texts:  # A long text goes on in further records.
        for at in range(0, len(text), 4000):
            length = b"" if at else struct.pack("<H", len(text))
            shared += record(0x3C, length + b"\1" + text[at : at + 4000].encode("utf-16-le"))

    def opening(sheet_at):
        listed = record(0x85, struct.pack("<I2xBB", sheet_at, 4, 0) + b"Data")
        return start(5) + listed + shared + record(0x0A)

    sheet = b"".join(
        record(0x203, struct.pack("<HHHd", row, column, 0, value))
        if isinstance(value, float)
        else record(0xFD, struct.pack("<HHHI", row, column, 0, value))
        for row, column, value in cells
    )
    path.write_bytes(_compound_file(opening(len(opening(0))) + start(16) + sheet + record(0x0A)))
    return path


def _compound_file(stream):
    """The stream's sectors, then the directory's, then the allocation table's. Up to 7 MB."""
    stream += bytes(4096 - len(stream) % 4096)
    count = len(stream) // 512
    tables = range(count + 1, count + 2 + (count + 1) // 127)
    chains = [*range(1, count), END_OF_CHAIN, END_OF_CHAIN, *[0xFFFFFFFD] * len(tables)]

    def entry(name, kind, child, first, size):
        text = name.encode("utf-16-le")
        fields = (text, len(text) + 2, kind, 1, FREE, FREE, child, first, size)
        return struct.pack("<64sHBBIII36xIQ", *fields)

    def numbers(listed, places):
        return struct.pack(f"<{places}I", *listed, *[FREE] * (places - len(listed)))

    header = bytes.fromhex("d0cf11e0a1b11ae1") + struct.pack("<16x5H10x", 62, 3, 0xFFFE, 9, 6)
    header += numbers([len(tables), count, 0, 4096, END_OF_CHAIN, 0, END_OF_CHAIN, 0, *tables], 117)
    root = entry("Root Entry", 5, 1, END_OF_CHAIN, 0)
    directory = root + entry("Workbook", 2, FREE, 0, len(stream)) + entry("", 0, FREE, 0, 0) * 2
    return header + stream + directory + numbers(chains, 128 * len(tables))
