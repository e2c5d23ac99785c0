import pytest

from core.risk.rules import Rule
from core.risk.spec import ColumnMeaning
from tests.core.risk.wards import simulate, train


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    return train(
        simulate(4000),
        tmp_path_factory.mktemp("trained"),
        extra_tasks=("stay",),
        low_risk_rate=0.03,
        subgroups=("ward", "age"),
        rules=(Rule("saturation", below=88), Rule("temp", above=40, name="Very high fever")),
        columns={
            "pulse": ColumnMeaning("Heart rate", "/min"),
            "temp": ColumnMeaning("Temperature", "°C"),
            "ward": ColumnMeaning("Ward", values={"icu": "Intensive care"}),
        },
    )


@pytest.fixture
def model(trained):
    return trained.model
