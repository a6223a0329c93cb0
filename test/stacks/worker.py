"""Stands for a job's program: saves its environment and libfabric's first NIC."""
import json
import os
import re
import subprocess

listing = subprocess.check_output(["fi_info", "-p", "verbs"], text=True)
with open(f"worker-{os.getpid()}.json", "w") as file:
    json.dump({"variables": dict(os.environ), "first_nic": re.search(r"domain: (\w+)", listing)[1]},
              file)
