#!/usr/bin/env python3
"""Times the language server from an edit of a long file to that edit's diagnostics."""

import argparse
import json
import statistics
import subprocess
import time
from typing import IO, Any

URI = "file:///long.riscal"

# Each copy has its number in place of `@`.
SECTION = """\
// The least element of a part of an array.
type Row@ = Array[N,ℕ[@]];
pred least@(a:Row@, n:ℕ[N], m:ℕ[@]) ⇔
  (∃i:Index with i < n. a[i] = m) ∧ ∀i:Index with i < n. m ≤ a[i];
proc minimum@(a:Row@):ℕ[@]
  ensures least@(a, N, result);
{
  var m:ℕ[@] ≔ a[0];
  for var i:ℕ[N] ≔ 1; i < N; i ≔ i+1 do
    invariant least@(a, i, m);
    decreases N-i;
    if a[i] < m then m ≔ a[i];
  return m;
}
shared system Lowering@
{
  var a:Row@ = Array[N,ℕ[@]](@);
  invariant minimum@(a) ∈ {a[i] | i:Index};
  action lower(i:Index) with a[i] > 0; { a[i] ≔ a[i]-1; }
}
"""


def specification(lines: int) -> str:
    copies = lines // SECTION.count("\n")
    return "val N:ℕ;\ntype Index = ℕ[N-1];\n" + "".join(SECTION.replace("@", str(copy)) for copy in range(copies))


def send(stream: IO[bytes], message: dict[str, Any]) -> None:
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    stream.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    stream.flush()


def receive(stream: IO[bytes]) -> Any:
    length = int(stream.readline().split(b":")[1])
    stream.readline()
    return json.loads(stream.read(length))


def latencies(program: str, text: str, edits: int) -> list[float]:
    """In milliseconds. The edits put a stray letter before `Index` near the top, and take it out again."""
    with subprocess.Popen([program, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        send(server.stdin, {"id": 1, "method": "initialize", "params": {"capabilities": {}}})
        receive(server.stdout)
        opened = {"uri": URI, "languageId": "riscal", "version": 0, "text": text}
        send(server.stdin, {"method": "textDocument/didOpen", "params": {"textDocument": opened}})
        assert receive(server.stdout)["params"]["diagnostics"] == []
        column = text.splitlines()[5].index("Index")
        times = []
        for version in range(1, edits + 1):
            breaks = version % 2 == 1
            start, end = ({"line": 5, "character": at} for at in (column, column + (not breaks)))
            change = {"range": {"start": start, "end": end}, "text": "x" if breaks else ""}
            params = {"textDocument": {"uri": URI, "version": version}, "contentChanges": [change]}
            began = time.perf_counter()
            send(server.stdin, {"method": "textDocument/didChange", "params": params})
            published = receive(server.stdout)["params"]
            times.append((time.perf_counter() - began) * 1000)
            assert published["version"] == version and bool(published["diagnostics"]) == breaks
        return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", default="target/release/riscal-rs")
    parser.add_argument("--lines", type=int, default=2000)
    parser.add_argument("--edits", type=int, default=200)
    arguments = parser.parse_args()
    text = specification(arguments.lines)
    times = sorted(latencies(arguments.bin, text, arguments.edits))
    print(f"{len(text.splitlines())} lines, {len(times)} edits")
    most = times[len(times) * 95 // 100]
    print(f"median {statistics.median(times):.1f} ms, 95% {most:.1f} ms, worst {times[-1]:.1f} ms")


if __name__ == "__main__":
    main()
