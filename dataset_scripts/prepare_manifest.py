"""Prepare your own clips, listed in a table.

python dataset_scripts/prepare_manifest.py clips.csv corpora/mine --layout hands
"""

import sys

from signscribe.cli import main

if __name__ == "__main__":
    main(["prepare", "manifest", *sys.argv[1:]])
