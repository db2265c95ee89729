import json
import subprocess
import sys

from leopold_hooks.parsing.quick_json import loads


def test_reads_what_json_reads():
    text = '\r\n {"a": [1, -2.5e3, true, null, Infinity], "é": "\\ud83d\\ude00\\n\\ud800"} \n'
    for data in (text.encode(), text.encode("utf-8-sig"), b"0"):
        assert loads(data) == json.loads(data)


def test_refuses_what_json_refuses_in_a_process_that_has_not_loaded_it():
    broken = [b"", b"{", b'{"a" 1}', b'"\\x"', b'"\n"', b"[1,]", b"{} {}", b"\xff"]
    script = f"""
from leopold_hooks.parsing.quick_json import loads
for data in {broken}:
    try:
        loads(data)
    except ValueError:
        print("refused")
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["refused"] * len(broken)
