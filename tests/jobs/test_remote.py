import os
import time

import pytest

from ppc_widgets.jobs.remote import _watching_files


@pytest.mark.parametrize(("age", "is_rewritten"), [(0.015, True), (60, False)])
def test_a_programs_output_is_noticed_though_its_stamp_lags(tmp_path, age, is_rewritten):
    path = tmp_path / "output.txt"
    path.write_text("1")
    with _watching_files() as written:
        os.utime(path, (stamp := time.time() - age, stamp))
        path.read_text()
    assert written == [str(path)] * is_rewritten
