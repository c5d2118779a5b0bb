import subprocess
import sys


def test_a_process_that_opens_the_store_knows_every_table():
    # In a process of its own, since other tests have imported them all by now.
    program = (
        "import core.store; from db.tables.base import Base; known = set(Base.metadata.tables);"
        "import db.tables; print(sorted(set(Base.metadata.tables) - known))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
