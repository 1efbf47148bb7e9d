"""Reward functions for TRL and verl: a reply's code is run against its problem's tests."""

# verl may run this file under a name of its own. Only what is defined elsewhere can then be pickled.
from halubox.rewards.reward import Reward, compute_score, trl_reward

__all__ = ["Reward", "compute_score", "trl_reward"]
