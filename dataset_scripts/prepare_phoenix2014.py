"""Prepare RWTH-PHOENIX-Weather 2014, from the unpacked archive.

python dataset_scripts/prepare_phoenix2014.py phoenix2014-release/ corpora/phoenix2014
"""

import sys

from signscribe.cli import main

if __name__ == "__main__":
    main(["prepare", "phoenix2014", *sys.argv[1:]])
