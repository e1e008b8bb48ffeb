"""A command that writes over a file which someone may have edited keeps a copy first."""

import shutil
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp


def keep_replaced(root: Path, path: Path) -> None:
    """Copy a file or a folder to `replaced/<the time>/` in the course folder."""
    (root / "replaced").mkdir(exist_ok=True)
    place = Path(mkdtemp(prefix=f"{datetime.now():%Y-%m-%d_%H%M%S}_", dir=root / "replaced"))
    if path.is_dir():
        shutil.copytree(path, place / path.name)
    else:
        shutil.copy2(path, place)
