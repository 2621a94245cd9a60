import os

# numpy's own threads would not keep to the one core that a measure is given.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
