"""From a recognizer to one ONNX file that has been checked against it."""
