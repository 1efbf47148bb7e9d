"""The engine: queues jobs on warm cells, builds, runs and judges them."""
