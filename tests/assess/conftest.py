from tests.methods.subsets.conftest import stopped_clock  # noqa: F401
