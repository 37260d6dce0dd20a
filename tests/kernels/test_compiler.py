import shutil
import subprocess
import sys
from pathlib import Path

import parsimon

SCRIPT = """
import numpy as np
from parsimon.kernels.outer import outer
print(outer(np.zeros(1)))
"""
INNER = """
from parsimon.kernels.compiler import routine
@routine
def inner(x):
    return x[0] + {}
"""
OUTER = """
from parsimon.kernels.compiler import kernel
from parsimon.kernels.inner import inner
@kernel
def outer(x):
    return inner(x)
"""


def test_a_cached_kernel_sees_a_change_to_a_file_that_it_imports(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__")
    package = shutil.copytree(Path(parsimon.__file__).parent, tmp_path / "parsimon", ignore=ignored)
    (package / "kernels" / "outer.py").write_text(OUTER)
    for value in (1.0, 20.0):
        (package / "kernels" / "inner.py").write_text(INNER.format(value))
        printed = subprocess.check_output([sys.executable, "-c", SCRIPT], cwd=tmp_path, text=True)
        assert float(printed) == value
