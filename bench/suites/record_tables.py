"""Conversions to and from record files, which no other tool reads."""

from harness import MIB, Contestant, Input, Row, generated


def rows(scale: float) -> list[Row]:
    size = int(512 * MIB * scale)
    csv = generated("csv", size)
    records = Input(f"csv-{size}.lmr", 'linemill --csv --to records "$IN"', csv)
    return [
        Row("csv-to-records", csv, [Contestant("linemill", 'linemill --csv --to records "$IN" -o out')]),
        Row("records-to-csv", records, [Contestant("linemill", 'linemill --to csv "$IN" -o out')]),
    ]
