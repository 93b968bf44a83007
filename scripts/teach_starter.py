"""Teaches the starter's photo classes from the reference photos, through the command that IT uses.

python scripts/teach_starter.py FOLDER_OF_PHOTO_SETS
"""

import argparse
import subprocess
import sys
from pathlib import Path

from kg_snapshot.sources import STARTER

# In PlantDoc a class with no disease in its name is healthy.
_HEALTHY = "apple bell_pepper blueberry cherry grape peach raspberry strawberry tomato"
PLANTDOC_NAMES = {f"{crop}_leaf": f"{crop} healthy" for crop in _HEALTHY.split()} | {
    "soyabean_leaf": "soybean healthy",
    "apple_rust_leaf": "apple: cedar apple rust",
    "bell_pepper_leaf_spot": "pepper: bacterial spot",
    "corn_leaf_blight": "maize: northern leaf blight",
    "corn_rust_leaf": "maize: common rust",
    "tomato_leaf_yellow_virus": "tomato yellow leaf curl virus",
    "tomato_mold_leaf": "tomato: leaf mould",
}
SETS = {
    "plantdoc": [
        "--credit=PlantDoc, Singh et al. 2020, doi 10.1145/3371158.3371196, CC BY 4.0",
        *(f"--name={folder}={name}" for folder, name in PLANTDOC_NAMES.items()),
    ],
    "ibean": ["--credit=iBean, Makerere AI Lab and NaCRRI, MIT licence", "--crop=bean"],
    "blackgram": ["--credit=Talasila et al. 2022, doi 10.17632/zfcv9fmrgv.3, CC BY 4.0", "--crop=black gram"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path)
    photos = parser.parse_args().photos
    for name, options in SETS.items():
        arguments = ["snapshot", "teach", str(photos / name / "train"), f"--out={STARTER}/photos/{name}.photos"]
        subprocess.run([sys.executable, "-m", "fieldassist", *arguments, *options], check=True)


if __name__ == "__main__":
    main()
