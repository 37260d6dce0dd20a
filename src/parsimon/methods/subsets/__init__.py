"""Methods that choose some of the terms and fit them without shrinkage."""
