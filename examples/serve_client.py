"""Call both routes of a running `sandbox serve`, with the standard library alone.

python examples/serve_client.py http://127.0.0.1:8080
"""

import json
import os
import sys
import urllib.request


def post(url, body):
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get("HALUBOX_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    with urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)) as reply:
        return json.load(reply)


if len(sys.argv) != 2:
    sys.exit(__doc__)
server = sys.argv[1].rstrip("/")

job = {
    "language": "python",
    "source": "words = input().split()\nprint(int(words[0]) + int(words[1]))",
    "tests": [{"input": "1 2", "output": "3"}, {"input": "5", "output": "5"}],
}
result = post(f"{server}/v1/run", job)
print(result["verdict"], f"{result['passed']}/{result['total']}", result["hallucination"]["subcategory"])

response = post(
    f"{server}/run_code", {"language": "python", "code": "print(2 * int(input()))", "stdin": "21"}
)
print(response["status"], response["run_result"]["stdout"].strip())
