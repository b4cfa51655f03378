"""Corpora: reading the annotations of each kind, and writing and opening our own format."""

from signscribe.corpora.corpus import Corpus
from signscribe.corpora.kinds import KINDS, prepare

__all__ = ["KINDS", "Corpus", "prepare"]
