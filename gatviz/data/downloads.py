"""The files of the public datasets: from GATVIZ_DATA, the user's cache or their origin."""

import hashlib
import os
from pathlib import Path

from gatviz.core.errors import InputError, Progress

_GITHUB = "https://raw.githubusercontent.com"
ORIGINS = {
    "planetoid": f"{_GITHUB}/kimiyoung/planetoid/af6abf468a772cc055bec88c52e4d6f51b7c37e3/data",
    "heterophilous": f"{_GITHUB}/yandex-research/heterophilous-graphs/"
    "a431395582e929d88271309716bea4fe24ce6318/data",
}
_LINES = Path(__file__).with_name("datasets.sha256").read_text(encoding="ascii").splitlines()
SHA256 = {path: digest for digest, path in map(str.split, _LINES)}
TIMEOUT = 10  # seconds of silence


def cache_folder() -> Path:
    import pooch

    return Path(pooch.os_cache("gatviz"))


def fetch(folder: str, names: list[str], progress: Progress) -> list[bytes]:
    """The contents of each file, checked against its SHA-256."""
    given = os.environ.get("GATVIZ_DATA")
    home = (Path(given).expanduser() if given else cache_folder()) / folder
    contents = {name: _verified(home, name) for name in names}
    lacking = [name for name in names if contents[name] is None]

    def advice(files: list[str]) -> str:
        return f"put {', '.join(files)} from {ORIGINS[folder]}/ into {home}"

    if lacking and given:
        fault = "a file that fails its SHA-256" if (home / lacking[0]).exists() else "files missing"
        fix = f"{advice(lacking)}, or unset it to download them"
        raise InputError(f"GATVIZ_DATA has {fault}: {fix}")
    for k, name in enumerate(lacking):
        progress(f"Downloading {name} ({k + 1} of {len(lacking)})")
        try:
            _download(home, name)
        except (OSError, ValueError) as error:  # the errors of `requests` are OSErrors
            fault = f"Cannot download {name} ({_cause(error)})"
            raise InputError(f"{fault}: {advice(lacking[k:])}") from error
        contents[name] = _verified(home, name)
    verified = [content for content in contents.values() if content is not None]
    if len(verified) < len(names):
        raise InputError(f"The files in {home} changed while they were read; try again")
    return verified


def _verified(home: Path, name: str) -> bytes | None:
    """The very bytes that were hashed, so that nothing can change between check and use."""
    try:
        content = (home / name).read_bytes()
    except OSError:
        return None
    return content if hashlib.sha256(content).hexdigest() == SHA256[f"{home.name}/{name}"] else None


def _download(home: Path, name: str) -> None:
    """pooch writes to a temporary file, and gives it its name only once the hash matches."""
    import pooch

    home.mkdir(parents=True, exist_ok=True)
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel("WARNING")  # progress goes through the caller
    try:
        pooch.retrieve(
            f"{ORIGINS[home.name]}/{name}",
            f"sha256:{SHA256[f'{home.name}/{name}']}",
            fname=name,
            path=home,
            # The files are small, and pooch leaves a streamed connection open when it fails.
            downloader=pooch.HTTPDownloader(timeout=TIMEOUT, stream=False),
        )
    finally:
        logger.setLevel(level)


def _cause(error: Exception) -> str:
    import requests

    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"the server answered {error.response.status_code}"
    if isinstance(error, requests.RequestException):
        return "no connection, or it was cut"
    if isinstance(error, OSError):
        return f"cannot write to the cache: {error.strerror or 'no permission'}"
    return "what arrived fails its SHA-256"
