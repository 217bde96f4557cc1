import numpy as np
import pytest
from scipy import stats

from ppc_widgets.refinement.proposals import Proposal


@pytest.mark.parametrize("ndim", [1, 3])
def test_a_proposal_is_a_mixture_of_student_kernels(ndim):
    rng = np.random.default_rng(ndim)
    proposal = Proposal.around(rng.normal(size=(200, ndim)) @ rng.normal(size=(ndim, ndim)), np.ones(200), rng)
    points = proposal.draw(20_000, rng)
    kernels = [stats.multivariate_t(centre, root @ root.T, 5) for centre, root in zip(proposal.centres, proposal.roots)]
    expected = np.mean([kernel.pdf(points[:50]) for kernel in kernels], axis=0)
    np.testing.assert_allclose(np.exp(proposal.log_density(points[:50])), expected)
    others = np.vstack([kernel.rvs(1000, rng).reshape(1000, ndim) for kernel in kernels])
    assert stats.ks_2samp(points[:, -1], others[:, -1]).pvalue > 0.001
