"""Refusing data that is not there, before torch is loaded."""

import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ferlab.parts import Spec


def refuse_missing_data(*datasets: "Spec") -> None:
    from ferlab.data.cache import open_manifest

    for spec in datasets:
        if not os.path.exists(str(spec.get("root", "."))):
            open_manifest(spec)  # the reader says where to get it
