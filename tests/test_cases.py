"""The model-labelled cases in ../shared/cases."""

import pytest

from shared_data import shared_rows


@pytest.mark.parametrize("language", ["python", "cpp", "java", "js", "perl"])
@pytest.mark.parametrize("name", ["labels", "grader-bugs"])
def test_rows_get_their_verdict_and_label(box, name, language):
    rows = [row for row in shared_rows(f"cases/{name}.jsonl") if row["job"]["language"] == language]
    assert rows
    wrong = []
    for row, result in zip(rows, box.run_many(row["job"] for row in rows), strict=True):
        label = result.hallucination and result.hallucination.subcategory
        if result.verdict not in row["verdicts"] or label != row.get("subcategory", label):
            wrong.append((result.id, result.verdict, label, result.error))
    assert not wrong
