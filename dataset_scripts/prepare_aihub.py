"""Prepare AI Hub's Korean corpus of keypoints.

python dataset_scripts/prepare_aihub.py aihub/ corpora/aihub --views front
"""

import sys

from signscribe.cli import main

if __name__ == "__main__":
    main(["prepare", "aihub", *sys.argv[1:]])
