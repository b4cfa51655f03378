"""Prepare SignJoey's feature files.

python dataset_scripts/prepare_signjoey.py data/phoenix14t.pami0 corpora/features
"""

import sys

from signscribe.cli import main

if __name__ == "__main__":
    main(["prepare", "signjoey", *sys.argv[1:]])
