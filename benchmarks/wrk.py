"""Load from wrk, on loopback: one thread keeps each connection busy with varied requests."""

import json
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from benchmarks.servers import ADMIN_KEY

_SCRIPT = """
local requests, sent = {}, 0
function init(arguments)
  local json = {Host = wrk.host, ["Content-Type"] = "application/json"}
  json.Authorization = arguments[2]
  for line in io.lines(arguments[1]) do
    local path, body = line:match("^(%S+) (.+)$")
    local made = body and wrk.format("POST", path, json, body) or wrk.format("GET", line)
    requests[#requests + 1] = made
  end
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(summary, latency)
  local e = summary.errors
  print(string.format("[%f, %f, %f, %f, %d]", summary.requests * 1e6 / summary.duration,
    latency:percentile(50) / 1e3, latency:percentile(99) / 1e3,
    e.status / summary.requests, e.connect + e.read + e.write + e.timeout))
end
"""


class Load(NamedTuple):
    per_second: float
    p50_ms: float
    p99_ms: float
    refused: float
    """The share of replies that were errors."""

    def __str__(self) -> str:
        return f"p50 {self.p50_ms:.2f} ms, p99 {self.p99_ms:.2f} ms"


def load(
    url: str, paths: Sequence[str], seconds: int, connections: int = 16, *, shedding: bool = False
) -> Load:
    """Request the paths in turn. Unless the server is `shedding`, every reply must be a success.

    JSON after a path and a space is posted to it.
    """
    with tempfile.TemporaryDirectory() as folder:
        script, listed = Path(folder, "load.lua"), Path(folder, "paths")
        script.write_text(_SCRIPT)
        listed.write_text("\n".join(paths))
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", f"-s{script}"]
        key = f"Bearer {ADMIN_KEY}"
        output = subprocess.check_output(["wrk", *options, url, "--", str(listed), key])
    *figures, broken = json.loads(output.splitlines()[-1])
    measured = Load(*figures)
    if broken or (measured.refused and not shedding):
        raise RuntimeError(f"{url} broke {broken} connections and refused {measured.refused:.1%}")
    return measured
