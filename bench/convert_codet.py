"""Turn CodeT's CodeGen-16B samples into HumanEval samples.

python bench/convert_codet.py OUT [--data FOLDER]
sandbox eval OUT --problems FOLDER/HumanEval_for_code_generation.jsonl --k 1,10,100 --out RUN
"""

import argparse
import json
import re
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data" / "codet"
PROBLEMS = "HumanEval_for_code_generation.jsonl"
SOLUTIONS = "HumanEval_codegen16B_temp0.8_topp0.95_num100_max300_code_solution.jsonl"
# The model wrote on past the function's end. CodeT cuts its samples at the same words.
STOP = re.compile(r"\n(?:class|def|#|if|print)")


def read_rows(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def codet_samples(folder=DATA):
    """Yield `{task_id, completion}`. The samples name their problem only by its prompt."""
    task_ids = {row["prompt"]: row["task_id"] for row in read_rows(folder / PROBLEMS)}
    for row in read_rows(folder / SOLUTIONS):
        for sample in row["samples"]:
            yield {"task_id": task_ids[row["prompt"]], "completion": STOP.split(sample, maxsplit=1)[0]}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    lines = [json.dumps(sample) + "\n" for sample in codet_samples(options.data)]
    options.out.write_text("".join(lines))
    print(f"{len(lines)} samples in {options.out}")


if __name__ == "__main__":
    main()
