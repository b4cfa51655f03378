"""Prepare the built-in synthetic corpus.

python dataset_scripts/prepare_synthetic.py corpora/synthetic --language ko
"""

import sys

from signscribe.cli import main

if __name__ == "__main__":
    main(["prepare", "synthetic", *sys.argv[1:]])
