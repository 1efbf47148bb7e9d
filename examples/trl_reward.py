"""A reward for TRL: `GRPOTrainer(..., reward_funcs=trl_reward)`, on a data set with a column of tests."""

from halubox.rewards import Reward, trl_reward

tests = [{"input": "1 2", "output": "3"}, {"input": "2 2", "output": "4"}]
replies = [
    "```python\nprint(sum(map(int, input().split())))\n```",
    "```python\nprint(4)\n```",
    "```python\nimport fastsum\n```",
]
# As the trainer calls it: the completions, and a list for each column.
batch = {"prompts": ["Add two numbers."] * 3, "completions": replies, "tests": [tests] * 3}

print(trl_reward(**batch))  # [1.0, 0.0, 0.0]
print(Reward("share", weights={"naming": -0.5})(**batch))  # [1.0, 0.5, -0.5]
