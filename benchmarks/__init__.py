"""Speed and accuracy beside other libraries. Run `python -m benchmarks --help`."""
