"""Files to frames, formulas to terms, and frames to matrices."""
