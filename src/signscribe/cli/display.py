"""Results on the terminal. Users' text is never read as markup."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from signscribe.corpora.summary import summary_remarks, summary_rows
from signscribe.corpora.writing import describe_skipped

_SIGNER_COLUMNS = {"text": ("accuracy", "bleu4", "chrf", "wer"), "gloss": ("accuracy", "wer")}


def print_json(value: Any) -> None:
    print(json.dumps(value, ensure_ascii=False))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, title in enumerate(rows[0]):
        table.add_column(Text(title), justify="right" if index else "left", overflow="fold")
    for row in rows[1:]:
        table.add_row(*map(Text, row))
    Console().print(table)


def print_summary(summary: Mapping[str, Any] | None, output: Path, as_json: bool = False) -> None:
    if as_json:
        print_json(summary or {"finished": False})
    elif summary is None:
        print(f"This shard is done. {output} is there once all of them are.")
    else:
        print_table(summary_rows(summary))
        for line in (*summary_remarks(summary), *(f"  {describe_skipped(clip)}" for clip in summary["skipped"])):
            print(line)
        print(f"Wrote {output}.")


def print_scores(report: Mapping[str, Any]) -> None:
    origin = " of a synthetic corpus" if report.get("synthetic") else ""
    print(f"{report['clips']:,} clips{origin}, {report['target']}, protocol {report['protocol']}")
    if "absent_hypotheses" in report:
        print(f"The CTM has no line for {report['absent_hypotheses']} of them, which are scored as empty.")
    rows = [["", "score", "95% interval"]]
    rows += [
        [key, f"{report[key]:.2f}", f"{low:.2f} to {high:.2f}"] for key, (low, high) in report["intervals"].items()
    ]
    if "comparison" in report:
        rows[0] += ["minus baseline", "p"]
        for row, test in zip(rows[1:], report["comparison"].values(), strict=True):
            row += [f"{test['difference']:+.2f}", f"{test['p_value']:.3f}"]
    print_table(rows)
    if "signers" in report:
        keys = _SIGNER_COLUMNS[report["target"]]
        signers = [[name, str(s["clips"]), *(f"{s[key]:.2f}" for key in keys)] for name, s in report["signers"].items()]
        print_table([["signer", "clips", *keys], *signers])
