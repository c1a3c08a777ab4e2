"""Feeds a pipe that stays open. Usage: live.py CHECK"""

import os
import signal
import subprocess
import sys

signal.alarm(60)  # if a row never comes


def start(filter_options):
    """The three programs, in a process group of their own."""
    commands = ["telemetry2msgpack"], ["leakdetect", *filter_options]
    programs, source = [], subprocess.PIPE
    for command in *commands, ["report-csv", "--columns", "series,verdict"]:
        group = programs[0].pid if programs else 0
        program = subprocess.Popen(
            command, stdin=source, stdout=subprocess.PIPE, text=True, process_group=group
        )
        if programs:
            source.close()
        programs.append(program)
        source = program.stdout
    print("time_s,gpu,used_mib", file=programs[0].stdin)
    return programs


def feed(programs, seconds, level):
    for second in seconds:
        print(second, 0, level(second), sep=",", file=programs[0].stdin, flush=True)


def follow():
    programs = start(["--follow", "--fail-on", "leak"])
    rows = programs[-1].stdout
    feed(programs, range(100), lambda second: 1000 + second % 5)
    assert [rows.readline(), rows.readline()] == ["series,verdict\n", "GPU:0,no_leak\n"]
    feed(programs, range(100, 200), lambda second: 10 * second)
    assert rows.readline() == "GPU:0,leak\n"
    feed(programs, range(200, 600), lambda second: 1000)
    assert rows.readline() == "GPU:0,no_leak\n"
    programs[0].stdin.close()
    assert rows.read() == ""
    assert [program.wait() for program in programs] == [0, 0, 0], "the leak was withdrawn"


def interrupt():
    for number in signal.SIGINT, signal.SIGTERM:
        programs = start(["--follow", "--fail-on", "leak"])
        rows = programs[-1].stdout
        feed(programs, range(100), lambda second: 1000 + 10 * second)
        assert [rows.readline(), rows.readline()] == ["series,verdict\n", "GPU:0,leak\n"]
        os.killpg(programs[0].pid, number)
        assert [program.wait() for program in programs] == [0, 0, 3]


signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may have had it ignored
globals()[sys.argv[1]]()
