"""Zhang, Gao and Qiao, "A novel occluded facial expression recognition framework with attention mechanism", 2023.

    F = trunk(x)                                    a map of 512x28x28
    v_i, A_i = unit_i(patch of F at region i)       i = 1..24, each with its own weights, and 0 < A_i < 1
    v_25, A_25 = unit_25(F)                         the global unit
    h = ReLU(FC(w_1·A_1·v_1, ..., w_25·A_25·v_25))
    p = softmax(FC(h)), or with LDA softmax(FC(LDA(h)))

This module trains it with w = 1. `runs.procedures.fer_am` then fits w by AMO, and the last line by LDA.

Departures: the regions, the layers' sizes and the optimizer, which the paper leaves out, are those of gACNN (Li et
al., TIP 2019), whose design it has. Its 128 px face cannot give its 28x28 map, so the trunk enlarges the face to 224.
It has AMO optimise A_i, but A_i differs for each face and a new face has no label, so AMO searches the shared w.
"""

from typing import Annotated, Any

from pydantic import Field, PositiveInt

from ferlab.methods.classifier import Classifier
from ferlab.solvers.migration import RING


class FerAm(Classifier):
    def __init__(
        self,
        *,
        amo: bool,
        lda: bool,
        population: Annotated[int, Field(ge=RING)],
        generations: PositiveInt,
        **parts: Any,
    ) -> None:
        """The settings are for the stages that follow this module's training."""
        super().__init__(**parts)
