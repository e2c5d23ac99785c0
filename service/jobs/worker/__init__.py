"""The job engine: claim a job, supervise its subprocess, recover lost ones."""
