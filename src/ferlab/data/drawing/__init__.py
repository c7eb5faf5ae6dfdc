"""Synthetic faces, drawn from a subject's number and a mixture of emotions, with their true landmarks."""

from ferlab.data.drawing.painting import draw_face, draw_faces
from ferlab.data.drawing.traits import DRAWN_EMOTIONS

__all__ = ["DRAWN_EMOTIONS", "draw_face", "draw_faces"]
