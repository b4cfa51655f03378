"""What batching and bfloat16 do to a model's validation score.

scripts/run python scripts/benchmarks/precision.py MODEL CORPUS METRIC [PROTOCOL]
"""

import sys

import signscribe
from signscribe.pipelines import load_pipeline

model, corpus, metric, *protocol = sys.argv[1:]
rows = signscribe.Corpus(corpus).split("validation")
for dtype, batch_size in (("float32", 32), ("float32", 1), ("bfloat16", 32)):
    translate = load_pipeline(model, dtype=dtype)
    texts = [result["text"] for result in translate(rows, batch_size=batch_size, segment=False)]
    score = signscribe.Scorer(texts, rows[translate.processor.target][:], *protocol).scores()[metric]
    print(f"{dtype}, batches of {batch_size}: {metric} {score:.2f}", flush=True)
