"""Writing imputed values into a copy of the container that they are for, in its own types."""
