"""A reward for verl. For the defaults, no file is needed:

    reward.custom_reward_function.path=pkg://halubox.rewards

For the options below, give the path of this file instead.
"""

from halubox.rewards import Reward

compute_score = Reward("share", limits={"time": 2}).compute_score

if __name__ == "__main__":
    tests = '{"inputs": ["1 2", "2 2"], "outputs": ["3", "4"]}'
    print(compute_score(data_source="taco", solution_str="```python\nprint(4)\n```", ground_truth=tests))
