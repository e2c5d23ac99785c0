"""Checking a refusal."""


def refusal(reply, status, code=None):
    """The `detail` of a reply that must be this problem."""
    assert reply.status_code == status, reply.text
    assert reply.headers["content-type"] == "application/problem+json"
    problem = reply.json()
    assert problem["status"] == status
    assert code in (None, problem["code"]), problem
    return problem["detail"]
