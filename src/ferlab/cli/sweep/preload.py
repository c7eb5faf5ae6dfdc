"""What the fork server imports, once, so that no job has to. Nothing here may touch a GPU: CUDA cannot be forked."""

import atexit
import gc
import importlib
import os
import signal

signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C during the imports ends the server without a traceback
os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # in case a library asks, as it loads, whether there is a GPU
for module in ("ferlab.runs.run", "ferlab.cli.sweep.planning", "ferlab.cli.sweep.node", "torch._dynamo"):
    importlib.import_module(module)
importlib.import_module("ferlab.runs.identity").pin_code()
gc.freeze()  # else each job's collector would walk, and so copy, the pages that they all share
atexit.register(os._exit, 0)  # unloading torch would outlast the sweep by a second
