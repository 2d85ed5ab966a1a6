"""A small S3 on 127.0.0.1 that checks signatures, and misbehaves as a test tells it to."""

import base64
import gzip
import hashlib
import hmac
import re
import ssl
import subprocess
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, quote_plus, unquote, urlsplit
from xml.sax.saxutils import escape

SECRET = "hush-secret"


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes

    @property
    def key(self):
        in_host = self.headers["host"].startswith("lake.")
        return unquote(self.path).removeprefix("" if in_host else "/lake").removeprefix("/")

    @property
    def kind(self):
        return "LIST" if "list-type" in self.query else self.method

    @property
    def scope(self):
        """The key's id, the date and the region; or nothing, if unsigned."""
        found = re.search(r"Credential=(.*?)/s3/", self.headers.get("authorization", ""))
        return found[1].split("/") if found else []

    def is_signed_with(self, secret):
        names = re.search(r"SignedHeaders=(.*?),", self.headers["authorization"])[1]
        query = "&".join(f"{k}={quote(v, safe='')}" for k, v in sorted(self.query.items()))
        lines = "".join(f"{name}:{self.headers[name]}\n" for name in names.split(";"))
        canonical = "\n".join([self.method, self.path, query, lines, names, sha256(self.body)])
        scope = [*self.scope[1:], "s3", "aws4_request"]
        text = ["AWS4-HMAC-SHA256", self.headers["x-amz-date"], "/".join(scope)]
        key = f"AWS4{secret}".encode()
        for part in [*scope, "\n".join([*text, sha256(canonical.encode())])]:
            key = hmac.digest(key, part.encode(), "sha256")
        return self.headers["authorization"].endswith(key.hex())


@dataclass
class Reply:
    status: int = 200
    body: bytes | str = b""
    headers: dict = field(default_factory=dict)
    cut_after: int | None = None  # Bytes of the body. At -1, not even the headers are sent.
    stalls: bool = False  # Where it is cut, it falls silent instead of hanging up.
    drips: bool = False  # After the cut, it sends a space every 50 ms for as long as it is heard.


def sha256(data):
    return hashlib.sha256(data).hexdigest()


def error(status, code, more=""):
    return Reply(status, f"<Error><Code>{code}</Code>{more}</Error>")


def self_signed(folder, address):
    """Returns a server's TLS context for an IP address, and the path of its certificate."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    names = ["-subj", "/CN=test", "-addext", f"subjectAltName=IP:{address}"]
    new_key = ["-newkey", "ed25519", "-nodes", "-keyout", key]
    command = ["openssl", "req", "-x509", *new_key, *names, "-out", certificate]
    subprocess.run(command, capture_output=True, check=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    return tls, certificate


class ScriptedS3:
    """Holds the bucket `lake`. `script` is given each request, and may answer in our place."""

    def __init__(self, tls=None):
        self.objects = {}
        self.metadata = {}
        self.requests = []
        self.connections = set()
        self.script = lambda request: None
        self.page_size = 1000
        self.if_none_match = "honoured"  # Or "ignored" as by Google, or "refused" as by Backblaze.
        self.unpacks = set()  # Keys that are unpacked unless a request accepts gzip, as by Google.
        self.closing = threading.Event()
        self.server = Server(("127.0.0.1", 0), Handler)
        self.server.s3 = self
        if tls:
            self.server.socket = tls.wrap_socket(self.server.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server.server_port}"
        self.anonymous = {"AWS_ENDPOINT_URL": self.url, "AWS_MAX_ATTEMPTS": "4"}
        self.signed = {**self.anonymous, "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": SECRET}

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()

    def upload(self, folder):
        for path in folder.rglob("*.*"):
            self.objects[str(path.relative_to(folder))] = path.read_bytes()

    def seen(self, kind):
        return [request for request in self.requests if request.kind == kind]

    def first(self, kind, *answers):
        """Has the next requests of a kind answered so: each by a Reply, or a function for one."""
        left = list(answers)

        def script(request):
            if request.kind == kind and left:
                answer = left.pop(0)
                return answer(request) if callable(answer) else answer
            return None

        self.script = script

    def answer(self, request):
        if request.scope and not request.is_signed_with(SECRET):
            return error(403, "SignatureDoesNotMatch")
        methods = {"LIST": self.list, "PUT": self.put, "DELETE": self.delete}
        return methods.get(request.kind, self.get)(request)

    def delete(self, request):
        self.objects.pop(request.key, None)
        return Reply(204)

    def list(self, request):
        prefix = request.query["prefix"]
        after = request.query.get("start-after", "")
        cut = re.compile("[^/]*/?" if "delimiter" in request.query else ".*")
        keys = [key.removeprefix(prefix) for key in list(self.objects) if key.startswith(prefix)]
        names = sorted({prefix + cut.match(key)[0] for key in keys if prefix + key > after})
        start = int(request.query.get("continuation-token", "0").removeprefix("a+b/%2B="))
        end = start + int(request.query.get("max-keys", self.page_size))
        xml = f"<EncodingType>url</EncodingType><IsTruncated>{str(end < len(names)).lower()}"
        xml += f"</IsTruncated><NextContinuationToken>a+b/%2B={end}</NextContinuationToken>"
        for name in names[start:end]:
            if name in self.objects:
                xml += f"<Contents><Key>{quote_plus(name)}</Key><Size>{len(self.objects[name])}"
                xml += f"</Size><ETag>{escape(self.etag(name))}</ETag>"
                xml += "<LastModified>2024-03-01T00:00:00.000Z</LastModified></Contents>"
            else:
                xml += f"<CommonPrefixes><Prefix>{quote_plus(name)}</Prefix></CommonPrefixes>"
        return Reply(200, f"<ListBucketResult>{xml}</ListBucketResult>")

    def etag(self, key):
        return f'"{sha256(self.objects[key])}"'

    def get(self, request):
        if request.key not in self.objects:
            return error(404, "NoSuchKey")
        body, etag = self.objects[request.key], self.etag(request.key)
        facts = {"ETag": etag, "Last-Modified": "Fri, 01 Mar 2024 00:00:00 GMT"}
        if request.key in self.unpacks and "gzip" not in request.headers["accept-encoding"]:
            return Reply(200, gzip.decompress(body), facts)
        if request.method == "HEAD":
            return Reply(200, body, facts | self.metadata.get(request.key, {}))
        if request.headers["if-match"] != etag:
            return error(412, "PreconditionFailed")
        first, last = map(int, request.headers["range"].removeprefix("bytes=").split("-"))
        # Every object claims to be gzipped, so each test shows that a false claim does no harm.
        headers = {"Content-Range": f"bytes {first}-{last}/{len(body)}", "Content-Encoding": "gzip"}
        return Reply(206, body[first : last + 1], headers)

    def put(self, request):
        md5 = base64.b64encode(hashlib.md5(request.body).digest()).decode()
        if request.headers["content-md5"] != md5:
            return error(400, "BadDigest")
        condition = self.if_none_match if request.headers["if-none-match"] == "*" else None
        if condition == "refused":
            return error(501, "NotImplemented")
        if condition == "honoured" and request.key in self.objects:
            return error(412, "PreconditionFailed")
        self.objects[request.key] = request.body
        self.metadata[request.key] = {k: v for k, v in request.headers.items() if "-meta-" in k}
        return Reply()


class Server(ThreadingHTTPServer):
    request_queue_size = 128


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        s3, url = self.server.s3, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(
            self.command, url.path, dict(parse_qsl(url.query, True)), self.headers, body
        )
        s3.requests.append(request)
        s3.connections.add(self.client_address)
        reply = s3.script(request) or s3.answer(request)

        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        if reply.cut_after != -1:
            self.send_response(reply.status)
            for name, value in {"Content-Length": len(body), **reply.headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else body[: reply.cut_after])
        with suppress(OSError):
            while reply.drips and not s3.closing.wait(0.05):
                self.wfile.write(b" ")
        if reply.stalls:
            s3.closing.wait()
        self.close_connection = reply.cut_after is not None

    do_CONNECT = do_DELETE = do_GET = do_HEAD = do_POST = do_PUT = serve

    def log_message(self, *_):
        pass
