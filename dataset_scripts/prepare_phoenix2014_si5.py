"""Prepare the signer-independent split of RWTH-PHOENIX-Weather 2014.

python dataset_scripts/prepare_phoenix2014_si5.py phoenix2014-release/ corpora/si5
"""

import sys

from signscribe.cli import main

if __name__ == "__main__":
    main(["prepare", "phoenix2014-si5", *sys.argv[1:]])
