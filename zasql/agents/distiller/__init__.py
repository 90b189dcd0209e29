"""The Distiller: turns logged failures into reports, patterns, and rules that pass a trial."""
