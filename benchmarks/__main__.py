"""`make bench`: one Markdown table of lmtl against its peers."""

import subprocess
import sys

AREAS = ("kernel", "ep", "batch", "proximal", "lifelong", "auto", "harness")

print("| Work | lmtl | Peer | Peer's time | Speed-up |\n|---|---:|---|---:|---:|", flush=True)
for area in sys.argv[1:] or AREAS:
    # A process each, so that one area's memory and threads cannot slow the next.
    # Printing a peer's deprecation warnings must not count as its time.
    command = [sys.executable, "-W", "ignore::FutureWarning", "-m", f"benchmarks.{area}"]
    subprocess.run(command, check=True)
