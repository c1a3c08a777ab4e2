"""Types a line at an interactive bash, which must then exit. Usage: keys.py RC_FILE LINE"""

import contextlib
import os
import pty
import signal
import sys

PATIENCE_S = 60

rc_file, line = sys.argv[1:]
child, terminal = pty.fork()
if child == 0:
    environment = {**os.environ, "INPUTRC": "/dev/null", "HISTFILE": "/dev/null", "TERM": "dumb"}
    os.execvpe("bash", ["bash", "--rcfile", rc_file, "-i"], environment)

signal.alarm(PATIENCE_S)
shown = b""
while b"ready> " not in shown:
    shown += os.read(terminal, 4096)
os.write(terminal, f"{line}\n".encode())

# Reading fails once bash has closed the terminal.
with contextlib.suppress(OSError):
    while os.read(terminal, 4096):
        pass
os.waitpid(child, 0)
