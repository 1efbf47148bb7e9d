"""Turn the stdin rows of MapCoder's GPT-4 APPS samples into jobs for `sandbox eval`.

python bench/convert_apps.py OUT [--data FILE] [--compare]
"""

import argparse
import json
from pathlib import Path

from halubox import Sandbox
from halubox.extraction import extract_code

DATA = Path(__file__).resolve().parents[2] / "shared/data/apps/GPT4-Turbo-Direct-APPS-Python3-0-1.jsonl"


def stdin_rows(path=DATA):
    """Rows with starter code are call problems whose arguments were flattened into text."""
    with path.open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines if line.strip()]
    return [row for row in rows if not row["starter_code"]]


def apps_job(row):
    # `output` lists the accepted answers, and always has one.
    tests = [{"input": test["input"], "output": test["output"][0]} for test in row["test_list"]]
    source = extract_code(row["responses"][0], "python")
    return {"id": str(row["id"]), "language": "python", "source": source, "tests": tests, "fail_fast": True}


def compare(rows):
    agreed = 0
    with Sandbox() as box:
        for row, result in zip(rows, box.run_many(map(apps_job, rows)), strict=True):
            if (result.verdict == "passed") == row["is_solved"]:
                agreed += 1
            else:
                tests = f"{result.passed} of {result.total} tests"
                print(f"{row['id']}: is_solved {row['is_solved']}, here {result.verdict} ({tests})")
    print(f"{agreed} of {len(rows)} agree with is_solved; {sum(row['is_solved'] for row in rows)} are solved")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument(
        "--compare", action="store_true", help="also judge the jobs and compare with is_solved"
    )
    options = parser.parse_args()
    rows = stdin_rows(options.data)
    options.out.write_text("".join(json.dumps(apps_job(row)) + "\n" for row in rows))
    print(f"{len(rows)} jobs in {options.out}")
    if options.compare:
        compare(rows)


if __name__ == "__main__":
    main()
