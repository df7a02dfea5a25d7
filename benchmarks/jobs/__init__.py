"""Each module here has `jobs(scale)`, which yields `benchmarks.job.Job`s."""
