"""Prepare RWTH-PHOENIX-Weather 2014T, from the unpacked archive.

python dataset_scripts/prepare_phoenix2014t.py PHOENIX-2014-T-release-v3/ corpora/phoenix2014t
"""

import sys

from signscribe.cli import main

if __name__ == "__main__":
    main(["prepare", "phoenix2014t", *sys.argv[1:]])
