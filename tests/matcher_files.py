"""The matcher's models in a folder that a test may damage."""

import shutil

from tmgrade.grading.matching.known.pinned import FILES


def copy_models(folder):
    for file in FILES:
        file.path(folder).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file.path(None), file.path(folder))
    return folder
