"""Saved models: versioned JSON that holds no training rows and runs no code.

`document` is the file with its version and checksum, `records` the model's fields, `packing` the
arrays among them, and `checks` what must hold between those. See docs/saved-models.md.
"""

from parsimon.storage.document import load_model, save_model

__all__ = ["load_model", "save_model"]
