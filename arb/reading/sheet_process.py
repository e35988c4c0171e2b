"""The program that opens a workbook, so that its failure is not arb's.

Calamine holds a sheet as one dense block. For a stray cell in a far corner it asks for hundreds of
gigabytes, and aborts the process when it is refused. This program reads a pickle of the workbook's
bytes and the places of the sheets wanted. It writes a pickle of the sheets' names, then one for
each sheet wanted, which lists its rows that are not blank, with their numbers.
"""

import contextlib
import io
import pickle
import sys

_MAX_MEMORY = 4 * 2**30  # ample for the largest spreadsheet that arb takes


def main() -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    with contextlib.suppress(ImportError, ValueError, OSError):  # not every system has limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_AS, (_MAX_MEMORY, _MAX_MEMORY))

    def send(value: object) -> None:
        sys.stdout.buffer.write(pickle.dumps(value))
        sys.stdout.buffer.flush()

    data, places = pickle.load(sys.stdin.buffer)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    except CalamineError as error:
        sys.exit(str(error))
    send(book.sheet_names)
    for place in places:
        sheet = book.get_sheet_by_index(place)
        first = sheet.start[0] + 1 if sheet.start else 1
        rows = enumerate(sheet.to_python(), first)
        send([(number, row) for number, row in rows if row.count("") < len(row)])


if __name__ == "__main__":
    main()
