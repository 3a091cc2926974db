"""The tests of scripts/test-agents. Usage: main.py SCRATCH [claude|codex|gemini]..."""

import socket
import subprocess
import sys
from pathlib import Path

import as_host
import as_model


def main() -> None:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("error: the coding CLIs must run in a network namespace that has only loopback")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    scratch, clis = Path(sys.argv[1]), sys.argv[2:] or ["claude", "codex", "gemini"]
    for cli in clis:
        for test in as_model.tests(cli) + as_host.tests(cli):
            test(cli, scratch / f"{cli}-{test.__name__}")
            print(f"ok: {cli} {test.__name__.replace('_', ' ')}", flush=True)


if __name__ == "__main__":
    main()
