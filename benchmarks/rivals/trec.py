"""pytrec_eval reading and scoring the same runs, with no statistics and no page."""

import sys
from pathlib import Path

import pytrec_eval

folder = Path(sys.argv[1])
measures = {
    "map",
    "recip_rank",
    "ndcg",
    "Rprec",
    *(f"{name}.5,10,100" for name in ("P", "recall", "ndcg_cut", "success")),
}
with (folder / "qrels.txt").open() as lines:
    evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(lines), measures)
for path in sorted(folder.glob("run*")):
    with path.open() as lines:
        evaluator.evaluate(pytrec_eval.parse_run(lines))
