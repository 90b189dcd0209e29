"""ZeroNL2SQL's sketches: the sketch model's input, its ranked guesses, and their use as SQL."""
