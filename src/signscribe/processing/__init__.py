"""The one path from an input to tensors, and from token ids to text."""

from signscribe.processing.collator import SignDataCollator
from signscribe.processing.examples import SignExamples
from signscribe.processing.processor import SignProcessor
from signscribe.processing.tokenizer import SignTokenizer

__all__ = ["SignDataCollator", "SignExamples", "SignProcessor", "SignTokenizer"]
