"""The Python client of Wardrank. Start with `Client`."""

from wardrank.client import Client
from wardrank.errors import Caution, Error, JobFailed, NeedsConfirmation, SilentTrial, Unavailable
from wardrank.replies import Dataset, Job, Json, Report

__all__ = [
    "Caution",
    "Client",
    "Dataset",
    "Error",
    "Job",
    "JobFailed",
    "Json",
    "NeedsConfirmation",
    "Report",
    "SilentTrial",
    "Unavailable",
]
