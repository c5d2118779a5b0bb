"""How much a source may hand over. docs/import.md states the same figures."""

MESSAGE_CHARACTERS = 1_000_000  # Reddit's longest are about 430,000
NAME_CHARACTERS = 255
URL_CHARACTERS = 2_000
LINE_CHARACTERS = 64_000_000  # also a whole JSON or XML document
MARKUP_DEPTH = 1_000
TEXT_DEPTH = 50  # of a text that comes in nested pieces
SHEET_ROWS = 1_048_576  # as in Excel
UPLOAD_BYTES = 200 * 1024 * 1024
REQUEST_BYTES = 16 * 1024 * 1024

# Forum text packs about tenfold. Small files are exempt, as repetition packs far better.
UNPACKING_RATIO = 250
UNPACKING_EXEMPT_BYTES = 32 * 1024 * 1024
# Blank lines pack best of all, and each takes as long to read as a hundred letters.
LINES_PER_PACKED_BYTE = 10
UNPACKING_EXEMPT_LINES = SHEET_ROWS + 1
