"""A proxy that adds 30 ms to each request and counts them, and a store in memory that is never the limit."""

import asyncio
import bisect
import contextlib
import multiprocessing
import os
import re
import socket
import tempfile
import urllib.parse
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

DELAY_SECONDS = 0.030
PAGE_KEYS = 1000
Handler = Callable[[asyncio.StreamReader, asyncio.StreamWriter], Awaitable[None]]


@contextlib.contextmanager
def served(handle: Handler) -> Iterator[str]:
    """Serves on loopback from a process of its own, so that it does not share a rival's interpreter."""

    async def handle_quietly(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.suppress(asyncio.IncompleteReadError, ConnectionError), contextlib.closing(writer):
            writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await handle(reader, writer)

    async def serve() -> None:
        await (await asyncio.start_server(handle_quietly, sock=listener, backlog=512)).serve_forever()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        process = multiprocessing.get_context("fork").Process(target=lambda: asyncio.run(serve()))
        process.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            process.kill()


async def pipe(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.suppress(ConnectionError), contextlib.closing(writer):
        while data := await reader.read(1 << 20):
            writer.write(data)
            await writer.drain()


@contextlib.contextmanager
def at_a_distance(endpoint: str) -> Iterator[Callable[[], list[str]]]:
    """Points AWS_ENDPOINT_URL at the proxy meanwhile. Yields a function that gives the requests since its last call."""
    store = urllib.parse.urlsplit(endpoint)

    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        replies, requests = await asyncio.open_connection(store.hostname, store.port, limit=1 << 20)
        answering = asyncio.create_task(pipe(replies, writer))
        with contextlib.closing(requests):
            while not answering.done():
                head = await reader.readuntil(b"\r\n\r\n")
                os.write(log.fileno(), head[: head.index(b" HTTP/")] + b"\n")
                await asyncio.sleep(DELAY_SECONDS)
                requests.write(head)
                if length := re.search(rb"\ncontent-length: *(\d+)", head, re.IGNORECASE):
                    requests.write(await reader.readexactly(int(length[1])))

    direct = os.environ["AWS_ENDPOINT_URL"]
    with tempfile.NamedTemporaryFile("a") as log, open(log.name) as seen, served(relay) as url:
        os.environ["AWS_ENDPOINT_URL"] = url
        try:
            yield lambda: seen.read().splitlines()
        finally:
            os.environ["AWS_ENDPOINT_URL"] = direct


class MemoryStore:
    """Answers S3's reads and listings for the files of a local folder, whose path is the bucket's."""

    def __init__(self, bucket: Path, folder: str) -> None:
        paths = (Path(parent, name) for parent, _, names in os.walk(bucket / folder) for name in names)
        self.files = {str(path.relative_to(bucket)): path.read_bytes() for path in paths}
        self.keys = sorted(self.files)
        self.entries = [
            f"<Contents><Key>{key}</Key><LastModified>2020-01-01T00:00:00.000Z</LastModified>"
            f"<ETag>&quot;{'0' * 32}&quot;</ETag><Size>{len(self.files[key])}</Size>"
            "<StorageClass>STANDARD</StorageClass></Contents>"
            for key in self.keys
        ]

    async def __call__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        while True:
            head = (await reader.readuntil(b"\r\n\r\n")).decode()
            method, target = head.split(" ", 2)[:2]
            url = urllib.parse.urlsplit(target)
            query = dict(urllib.parse.parse_qsl(url.query))
            key = urllib.parse.unquote(url.path[1:].partition("/")[2])
            status, headers, body = (200, "", self.listing(query)) if "list-type" in query else self.file(key, head)
            writer.write(f"HTTP/1.1 {status} OK\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode())
            writer.write(b"" if method == "HEAD" else body)

    def file(self, key: str, head: str) -> tuple[int, str, bytes]:
        if (content := self.files.get(key)) is None:
            return 404, "", b"<Error><Code>NoSuchKey</Code></Error>"
        headers = 'ETag: "0"\r\nLast-Modified: Wed, 01 Jan 2020 00:00:00 GMT\r\n'
        if not (span := re.search(r"\nrange: bytes=(\d*)-(\d*)", head, re.IGNORECASE)):
            return 200, headers, content
        first = int(span[1]) if span[1] else max(len(content) - int(span[2]), 0)
        part = content[first : int(span[2]) + 1 if span[1] and span[2] else None]
        return 206, f"{headers}Content-Range: bytes {first}-{first + len(part) - 1}/{len(content)}\r\n", part

    def listing(self, query: dict[str, str]) -> bytes:
        prefix = query.get("prefix", "")
        after = bisect.bisect_right(self.keys, query.get("start-after", ""))
        position = int(query.get("continuation-token", max(after, bisect.bisect_left(self.keys, prefix))))
        end = bisect.bisect_left(self.keys, prefix + "\U0010ffff")
        found: list[str] = []
        if "delimiter" not in query:
            found = self.entries[position : min(position + PAGE_KEYS, end)]
            position += len(found)
        while position < end and len(found) < PAGE_KEYS:
            folder = self.keys[position][: self.keys[position].find("/", len(prefix)) + 1]
            found.append(
                f"<CommonPrefixes><Prefix>{folder}</Prefix></CommonPrefixes>" if folder else self.entries[position]
            )
            position = bisect.bisect_left(self.keys, folder + "\U0010ffff") if folder else position + 1
        more = f"<IsTruncated>true</IsTruncated><NextContinuationToken>{position}</NextContinuationToken>"
        content = "".join(found) + (more if position < end else "")
        return f"<ListBucketResult><Name>b</Name>{content}</ListBucketResult>".encode()
