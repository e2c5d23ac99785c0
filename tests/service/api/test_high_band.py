def test_a_share_and_a_probability_replace_each_other(service, copy_of_model):
    name = reference = copy_of_model()
    for changes, expected in [
        ({"high_risk_probability": 0.3}, (0, 0.3)),
        ({"low_risk_rate": 0.04}, (0, 0.3)),
        ({"high_risk_probability": None}, (0.1, None)),
        ({"high_risk_probability": 0.4, "high_risk_share": 0.05}, (0.05, 0.4)),
        ({"high_risk_share": 0.2}, (0.2, None)),
    ]:
        made = service.call("POST", f"/v1/models/{reference}/bands", json=changes)
        reference = f"{name}@{made['version']}"
        bands = service.call("GET", f"/v1/models/{reference}/schema")["bands"]
        assert (bands["high_risk_share"], bands["high_risk_probability"]) == expected
