"""Run gallery scripts and save their pictures: `python examples/gallery/draw.py FOLDER [NAME]`."""

import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt

if __name__ == "__main__":
    folder, *names = sys.argv[1:]
    for script in sorted(Path(__file__).parent.glob("*.py")):
        if script.stem != "draw" and (script.stem in names or not names):
            runpy.run_path(str(script))
            plt.savefig(Path(folder, f"gallery_{script.stem}.png"), dpi=80)
            plt.close("all")
