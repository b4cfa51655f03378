"""Prepare KETI, from its workbooks and its videos or OpenPose folders.

python dataset_scripts/prepare_keti.py KETI/ corpora/keti --items sentences --views front
"""

import sys

from signscribe.cli import main

if __name__ == "__main__":
    main(["prepare", "keti", *sys.argv[1:]])
