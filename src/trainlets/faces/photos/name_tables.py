"""Reading the names in `imdb.mat` or `wiki.mat`."""

import io
import json
import subprocess
import sys

from trainlets.faces.photos.people import identify


def read_names(table: bytes) -> dict[str, str]:
    """Map a table's people to their names, which the two collections share.

    A damaged table can crash SciPy's reader, so that runs in a process of its own.
    """
    done = subprocess.run([sys.executable, "-P", "-m", __name__], input=table, capture_output=True)
    if done.returncode:
        cause = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise ValueError(f"not a table of names: {cause or 'it crashes the reader'}")
    return json.loads(done.stdout)


def _parse(table: bytes) -> dict[str, str]:
    from scipy.io import loadmat

    content = loadmat(io.BytesIO(table), variable_names=["imdb", "wiki"])
    photos = content["imdb" if "imdb" in content else "wiki"][0, 0]
    return {
        identify(str(path[0]))[0]: str(name[0])
        for path, name in zip(photos["full_path"].ravel(), photos["name"].ravel(), strict=True)
        if name.size
    }


if __name__ == "__main__":
    json.dump(_parse(sys.stdin.buffer.read()), sys.stdout)
