"""Prepare ELAN files with their recordings.

python dataset_scripts/prepare_elan.py recordings/ corpora/mine --tier Translation
"""

import sys

from signscribe.cli import main

if __name__ == "__main__":
    main(["prepare", "elan", *sys.argv[1:]])
