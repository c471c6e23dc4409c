"""Runs the program that its arguments name, and prints its seconds, peak MiB and output as JSON."""

import json
import resource
import subprocess
import sys
import time

started = time.perf_counter()
output = subprocess.check_output(sys.argv[1:])
seconds = time.perf_counter() - started
peak_kib = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
json.dump([seconds, peak_kib / 1024, output.decode()], sys.stdout)
