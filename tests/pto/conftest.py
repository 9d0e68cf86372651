import pytest

from tests.pto.projects import STANDIN


@pytest.fixture(scope="module", autouse=True)
def standin_headers():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PTO_LIB_PATH", str(STANDIN))
        patch.delenv("ASCEND_HOME_PATH", raising=False)
        yield
