"""Judges real Python samples sealed and unsealed, and lists those whose verdicts or labels differ.

python bench/sealed_agreement.py [SAMPLES PROBLEMS]...    (MBXP's Python by default)
"""

import sys

from msgspec import structs

from halubox import Sandbox
from halubox.datasets import open_benchmark
from mbxp import DATA


def main():
    paths = sys.argv[1:] or [DATA / "mbpp_samples.jsonl", DATA / "mbpp_release_v1.jsonl"]
    with Sandbox() as box:
        for samples, problems in zip(paths[::2], paths[1::2], strict=True):
            jobs = [sample.job for sample in open_benchmark(samples, problems).samples()]
            jobs = [structs.replace(job, limits=structs.replace(job.limits, time=1)) for job in jobs]
            plain, sealed = (
                list(box.run_many(structs.replace(job, sealed=s) for job in jobs)) for s in (False, True)
            )
            for one, other in zip(plain, sealed, strict=True):
                if (one.verdict, one.hallucination) != (other.verdict, other.hallucination):
                    print(
                        one.id,
                        one.verdict,
                        other.verdict,
                        str(one.error)[:130],
                        str(other.error)[:130],
                        sep=" | ",
                    )
            agreed = sum(one.verdict == other.verdict for one, other in zip(plain, sealed, strict=True))
            apart = sum(bool(result.tests[0].sealed) for result in sealed)
            print(f"{samples}: {agreed} of {len(jobs)} verdicts agree, and {apart} ran sealed", flush=True)


if __name__ == "__main__":
    main()
