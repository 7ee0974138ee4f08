"""The benchmark data: found in a folder or the cache, or downloaded, and always checked."""

import os
from hashlib import file_digest
from pathlib import Path
from typing import NamedTuple

from equipoise.errors import InputError

_TIMEOUT_SECONDS = 5


class Dataset(NamedTuple):
    title: str
    file: str
    folder_url: str
    sha256: str
    header_rows: int


DATASETS = {
    "twins": Dataset(
        "Twins",
        "Twin_data.csv.gz",
        "https://raw.githubusercontent.com/jsyoon0823/GANITE/"
        "e2997317d5e8699d6fd56e704cae35890f5599c8/data",
        "0128e5dfdeb468e85fd2818330beff49d4d433b7f7d56d3eb678f87ab15b00a9",
        1,
    ),
    "ihdp": Dataset(
        "IHDP",
        "ihdp_npci_1.csv",
        "https://raw.githubusercontent.com/AMLab-Amsterdam/CEVAE/"
        "9081f863e24ce21bd34c8d6a41bf0edc7d1b65dd/datasets/IHDP/csv",
        "2bdc8b94fdf2f669b1d3d49325fd9359d88418566545003867841312a1653411",
        0,
    ),
}


class UnavailableError(InputError):
    """There is neither a copy nor a network."""


def obtain(dataset: Dataset) -> Path:
    """A checked copy, from EQUIPOISE_DATA, the cache, or the source (or EQUIPOISE_MIRROR)."""
    folder = os.environ.get("EQUIPOISE_DATA")
    if folder and (supplied := Path(folder).expanduser() / dataset.file).exists():
        return _checked(supplied, dataset)
    import pooch

    cache = Path(pooch.os_cache("equipoise"))
    if (cache / dataset.file).exists():
        return _checked(cache / dataset.file, dataset)
    url = f"{os.environ.get('EQUIPOISE_MIRROR', dataset.folder_url).rstrip('/')}/{dataset.file}"
    pooch.get_logger().setLevel("WARNING")
    try:
        downloader = pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS)
        return Path(pooch.retrieve(url, dataset.sha256, dataset.file, cache, downloader=downloader))
    except OSError:
        raise UnavailableError(
            f"{dataset.title} was not run: {dataset.file} could not be downloaded. Get it from "
            f"{dataset.folder_url}/{dataset.file} and set EQUIPOISE_DATA to its folder."
        ) from None
    except ValueError:
        raise InputError(
            f"{url} has the wrong hash; its SHA-256 should be {dataset.sha256}"
        ) from None


def _checked(path: Path, dataset: Dataset) -> Path:
    with path.open("rb") as file:
        found = file_digest(file, "sha256").hexdigest()
    if found != dataset.sha256:
        raise InputError(
            f"{path} has the wrong hash: its SHA-256 is {found}, not {dataset.sha256}; "
            "delete it or replace it"
        )
    return path
