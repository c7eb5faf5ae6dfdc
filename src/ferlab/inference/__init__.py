"""Using a trained model: on photos and video, and as an ONNX file. Only a checkpoint or an export loads torch."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # onnxruntime reads it when it is imported, and is on by default
