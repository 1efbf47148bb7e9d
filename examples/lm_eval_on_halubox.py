"""lm-evaluation-harness's own command, with halubox in place of the `code_eval` metric.

    pip install lm-eval
    python examples/lm_eval_on_halubox.py --model hf --model_args pretrained=MODEL \\
        --tasks humaneval --confirm_run_unsafe_code

It takes the arguments of `lm_eval`. The tasks humaneval and mbpp, and their variants, then run in cells.
"""

from lm_eval.__main__ import cli_evaluate

import evaluate
from halubox import code_eval

load_metric = evaluate.load


def load(path, *arguments, **options):
    return code_eval if path == "code_eval" else load_metric(path, *arguments, **options)


if __name__ == "__main__":
    evaluate.load = load  # A task loads its metric as it is imported.
    cli_evaluate()
