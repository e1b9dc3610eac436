"""Types into psql on a terminal, and prints what the Tab key makes of each line."""
import os
import pty
import re
import sys

LINES = ["SELECT * FROM sal\to\t", "\\d not\t", "SELECT * FROM sales.orders WHERE amo\t", "SET statement_ti\t", "\\c lakeh\t", "\\dn sal\t"]

pid, terminal = pty.fork()
if pid == 0:
    os.execve(sys.argv[1], [sys.argv[1], "-X", "-v", "HISTFILE=/dev/null", sys.argv[2]], {"TERM": "dumb"})


def read_until(pattern):
    seen = ""
    while not (match := re.search(pattern, seen)):
        seen += os.read(terminal, 4096).decode()
    return match


read_until("=#")
for line in LINES:
    # Control-A goes to the start of the line, to make an \echo of it.
    os.write(terminal, (line + "'\x01\\echo RESULT: '\n").encode())
    print(read_until(r"\n(?:\x1b\S*\r)?RESULT: (.*)\r\n").group(1))
os.write(terminal, b"\\q\n")
os.waitpid(pid, 0)
