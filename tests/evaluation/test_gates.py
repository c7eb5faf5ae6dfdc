import numpy as np
import pytest

from ferlab.evaluation.gates import REGION_SIDE, covered_shares, face_means, gate_figures


def test_shares_agree_with_counting_pixels():
    rng = np.random.default_rng(0)
    covered, centres = rng.random((3, 40, 40)) < np.linspace(0, 1, 40), rng.random((3, 5, 2))
    y, x = (np.indices((40, 40)) + 0.5) / 40
    expected = [
        [mask[np.maximum(abs(x - across), abs(y - down)) <= REGION_SIDE / 2].mean() for across, down in spots]
        for mask, spots in zip(covered, centres, strict=True)
    ]
    assert covered_shares(covered, centres) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("effect", [0, -0.05])
def test_neither_a_regions_usual_gate_nor_a_fall_of_all_gates_passes_for_an_effect(effect):
    rng = np.random.default_rng(0)
    shares = np.tile(np.repeat([1, 0.3, 0], 8), (300, 1))
    shares[:20] = 0  # the occluder missed these faces
    clean = 0.8 - 0.4 * shares + rng.normal(0, 0.05, shares.shape)  # the covered regions are those that are always low
    occluded = clean - 0.1 + effect * shares + rng.normal(0, 0.02, shares.shape)
    figures = gate_figures([face_means(clean, occluded, shares).assign(kind="mask", id=range(300)).dropna()])
    assert effect - 0.003 < figures["mask/effect_low"] < effect < figures["mask/effect_high"] < effect + 0.003
    assert (figures["mask/covered_before"], figures["mask/visible"]) == pytest.approx((0.4, 0.7), abs=0.01)
    assert figures["mask/count"] == 280
