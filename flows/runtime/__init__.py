"""How the flows run on Prefect: what it is told, which server they report to, and where its defaults do not suit."""

import os

# For a server that we start, which otherwise records task runs too slowly to have them all at exit.
os.environ.setdefault("PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE", "500")
os.environ.setdefault("PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_READ_BATCH_SIZE", "500")
# Prefect rounds this down to whole seconds, and at 0 its server spins a core.
os.environ.setdefault("PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL", "1")
