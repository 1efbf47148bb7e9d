"""Plain data: jobs, limits, results, outcomes, the taxonomy and errors."""
