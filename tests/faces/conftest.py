import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from faces.miniatures import jpeg, write

from trainlets.faces.store.build import build_store


@pytest.fixture(scope="session")
def people(tmp_path_factory):
    """A folder of five photos of each of eight people."""
    files = {f"s{p}/{shot}.jpg": jpeg(p, shot) for p in range(11, 19) for shot in range(1, 6)}
    return write(tmp_path_factory.mktemp("people") / "photos", files)


@pytest.fixture(scope="session")
def store(people):
    return build_store([people], people.parent / "store").path


@pytest.fixture
def server():
    """Serves `.files` on loopback. Each number in `.cuts` breaks one reply after so many bytes.

    Each (status, headers, body) in `.mishaps` is sent once, in place of a proper reply.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if site.mishaps:
                status, headers, body = site.mishaps.pop(0)
                self.send_response(status)
                for header in headers.items():
                    self.send_header(*header)
                self.end_headers()
                return self.wfile.write(body)
            content = site.files.get(self.path)
            start = int(self.headers["Range"][6:-1]) if site.resumes else 0
            site.starts.append(start)
            if content is None or start >= len(content):
                return self.send_error(404 if content is None else 416)
            self.send_response(206 if site.resumes else 200)
            self.send_header("Content-Length", len(content) - start)
            self.end_headers()
            self.wfile.write(content[start:][: site.cuts.pop(0) if site.cuts else None])

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as site:
        site.files, site.cuts, site.starts, site.resumes = {}, [], [], True
        site.mishaps = []
        site.url = f"http://127.0.0.1:{site.server_port}"
        threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
        yield site
        site.shutdown()
