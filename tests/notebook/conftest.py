import pytest

from tests.notebook.browser import browser_page, server
from tests.notebook.live_kernel import LINE_FIT, LiveKernel


@pytest.fixture(scope="module")
def shared_kernel(tmp_path_factory):
    made = LiveKernel(tmp_path_factory.mktemp("kernel"))
    assert made.run(LINE_FIT).text == ""
    yield made
    made.close()


@pytest.fixture
def kernel(shared_kernel):
    yield shared_kernel
    shared_kernel.run("from ppc_widgets.notebook.panel import close_all_panels; close_all_panels()")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with server("lab", folder) as address:
        yield folder, f"{address}/lab/tree"


@pytest.fixture
def page():
    with browser_page() as made:
        yield made
